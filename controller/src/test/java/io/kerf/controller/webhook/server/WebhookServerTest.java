package io.kerf.controller.webhook.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.kerf.controller.admission.AdmissionResponse;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.KeyStore;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class WebhookServerTest {
    private static final String REVIEW = "{\"request\": {\"uid\": \"7\", \"namespace\": \"team\", \"object\": %s}}";

    private final AtomicReference<ServingCertificate> identity =
            new AtomicReference<>(ServingCertificate.issue("localhost", Instant.now()));
    private final WebhookServer server;

    WebhookServerTest() throws Exception {
        server = new WebhookServer(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                identity::get,
                Map.of(
                        "/deny", review -> new AdmissionResponse.Denied("not in " + review.namespace()),
                        "/patch",
                                review -> new AdmissionResponse.Allowed(
                                        List.of("mind"),
                                        List.of(new AdmissionResponse.PatchOperation("/a", review.object())))),
                Optional.empty());
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void aVerdictBecomesAnAdmissionResponse() throws Exception {
        JsonNode denied = response(post("/deny", REVIEW.formatted("{}"), identity.get()));
        assertThat(denied.path("uid").asString()).isEqualTo("7");
        assertThat(denied.path("allowed").asBoolean()).isFalse();
        assertThat(denied.at("/status/message").asString()).isEqualTo("not in team");

        JsonNode patched = response(post("/patch", REVIEW.formatted("{\"b\":1}"), identity.get()));
        assertThat(patched.at("/warnings/0").asString()).isEqualTo("mind");
        assertThat(patched.path("patch").binaryValue())
                .asString()
                .isEqualTo("[{\"op\":\"add\",\"path\":\"/a\",\"value\":{\"b\":1}}]");
    }

    @Test
    void aFollowerBelievesOnlyAPatchFromAServerWithItsOwnCertificate() throws Exception {
        Optional<String> loopback = Optional.of(InetAddress.getLoopbackAddress().getHostAddress());
        JsonNode object = JsonMapper.shared().createObjectNode();
        var review = new AdmissionRequest("team", "", false, object, object);
        var leader = new LeaderClient(() -> loopback, server.port(), identity::get);
        ServingCertificate another = ServingCertificate.issue("localhost", Instant.now());

        assertThat(leader.patches("/patch", review)).isTrue();
        assertThat(leader.patches("/deny", review)).isFalse();
        assertThat(leader.patches("/of-a-later-release", review)).isFalse();
        assertThat(new LeaderClient(() -> loopback, server.port(), () -> another).patches("/patch", review))
                .isFalse();
        assertThat(new LeaderClient(Optional::empty, server.port(), identity::get).patches("/patch", review))
                .isFalse();
    }

    @Test
    void whatIsTooLargeTooDeepOrNoReviewIsRefusedWithTheLimit() throws Exception {
        String deep = REVIEW.formatted("{\"a\":" + "[".repeat(100_000) + "]".repeat(100_000) + "}");

        assertThat(post("/deny", " ".repeat(ReviewHandler.MAX_BYTES + 1), identity.get())
                        .body())
                .contains("at most 7340032 bytes");
        assertThat(post("/deny", deep, identity.get()).body()).contains("nested at most 200 deep");
        assertThat(post("/deny", "", identity.get()).statusCode()).isEqualTo(400);
    }

    @Test
    void aNewCertificateIsServedWithoutARestart() throws Exception {
        ServingCertificate old = identity.getAndSet(ServingCertificate.issue("localhost", Instant.now()));

        assertThat(post("/deny", REVIEW.formatted("{}"), identity.get()).statusCode())
                .isEqualTo(200);
        assertThatIOException().isThrownBy(() -> post("/deny", REVIEW.formatted("{}"), old));
    }

    @ParameterizedTest
    @ValueSource(strings = {"RSA", "EC", "Ed25519"})
    void aChainIsServedWholeToAClientThatTrustsOnlyItsRoot(String algorithm) throws Exception {
        Issued root = Issued.root();
        Issued intermediate = root.intermediate();
        Issued own = intermediate.server(algorithm, "localhost");
        identity.set(Pem.read(own.pkcs8(), own.certificatePem() + intermediate.certificatePem()));

        assertThat(post("/deny", REVIEW.formatted("{}"), Pem.read(root.pkcs8(), root.certificatePem()))
                        .statusCode())
                .isEqualTo(200);
    }

    @Test
    void aStoredCertificateIsKeptUntilAThirdOfItsLifeIsLeft() {
        ServingCertificate stored = ServingCertificate.fromPem(
                        identity.get().keyPem(), identity.get().certificatePem())
                .orElseThrow();

        assertThat(stored).isEqualTo(identity.get());
        assertThat(stored.isGoodFor("localhost", Instant.now().plus(ServingCertificate.LIFETIME.dividedBy(2))))
                .isTrue();
        assertThat(stored.isGoodFor("localhost", Instant.now().plus(ServingCertificate.LIFETIME.minusDays(30))))
                .isFalse();
        assertThat(stored.isGoodFor("elsewhere", Instant.now())).isFalse();
        assertThat(ServingCertificate.fromPem("", "damaged")).isEmpty();
    }

    private static JsonNode response(HttpResponse<String> answer) {
        return JsonMapper.shared().readTree(answer.body()).path("response");
    }

    private HttpResponse<String> post(String path, String body, ServingCertificate trusted) throws Exception {
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        store.setCertificateEntry("webhook", trusted.certificate());
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(null, trust.getTrustManagers(), null);
        try (HttpClient client = HttpClient.newBuilder().sslContext(tls).build()) {
            var request = HttpRequest.newBuilder(URI.create("https://localhost:" + server.port() + path))
                    .POST(HttpRequest.BodyPublishers.ofString(body))
                    .build();
            return client.send(request, HttpResponse.BodyHandlers.ofString());
        }
    }
}

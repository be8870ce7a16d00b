package io.kerf.controller.webhook.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.api.model.APIServiceBuilder;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingWebhookConfigurationBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.NonDeletingOperation;
import io.kerf.controller.MockServers;
import io.kerf.controller.webhook.server.CertificateReconciler.Caller;
import io.kerf.mockapi.MockApiServer;
import java.time.Duration;
import java.util.Base64;
import java.util.EnumSet;
import java.util.concurrent.CompletableFuture;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SuppliedCertificateTest {
    private static final String NAME = "kerf-webhook.gpus.svc";

    private final MockApiServer server = MockServers.start();
    private final KubernetesClient client = server.client();
    private final SuppliedCertificate supplied;
    private final Issued root;

    SuppliedCertificateTest() throws Exception {
        root = Issued.root();
        supplied = new SuppliedCertificate(client, "gpus", "mine", EnumSet.allOf(Caller.class));
    }

    @AfterEach
    void stop() {
        supplied.close();
        server.close();
    }

    @Test
    void itWaitsForTheSecretAndThenKeepsTheLastGoodCertificate() throws Exception {
        var started = CompletableFuture.runAsync(supplied::start);
        awaitProblem("it does not exist");
        assertThat(started).isNotDone();

        Issued good = store(root.server("EC", NAME));
        eventually(() -> assertThat(started).isCompleted());

        store(root.server("EC", "kerf-webhook.kerf.svc"));
        awaitProblem("are [kerf-webhook.kerf.svc], and must include " + NAME);
        store(root.client(NAME));
        awaitProblem("lacks serverAuth");
        store(root.expired(NAME));
        awaitProblem("valid only from 1970-01-01T00:00:00Z to 1970-01-01T00:01:00Z");
        client.secrets().inNamespace("gpus").withName("mine").delete();
        awaitProblem("it does not exist");
        assertThat(supplied.get().certificate()).isEqualTo(good.certificate());

        Issued renewed = store(root.server("EC", "*.GPUs.svc"));
        eventually(() -> assertThat(supplied.problem()).isEmpty());
        assertThat(supplied.get().certificate()).isEqualTo(renewed.certificate());
    }

    @Test
    void anExpiredCertificateDoesNotKeepTheControllerFromStarting() throws Exception {
        Issued expired = store(root.expired(NAME));

        assertThat(supplied.start().get().certificate()).isEqualTo(expired.certificate());
        awaitProblem("valid only");
    }

    @Test
    void aCertificateOfAnotherAuthorityIsServedOnlyOnceTheBundleHasThat() throws Exception {
        trust(root);
        Issued good = store(root.server("EC", NAME));
        supplied.start();

        Issued other = Issued.root();
        Issued intermediate = other.intermediate();
        Issued next = store(intermediate.server("EC", NAME), intermediate);
        awaitProblem("its issuer is CN=intermediate, and no chain leads from that to the webhooks' caBundle");
        assertThat(supplied.get().certificate()).isEqualTo(good.certificate());

        trust(root, other);
        eventually(() -> assertThat(supplied.problem()).isEmpty());
        assertThat(supplied.get().certificate()).isEqualTo(next.certificate());
    }

    @Test
    void aWrongBundleIsReportedFromTheStartAndOneThatHoldsTheCertificateItselfIsRight() throws Exception {
        trust(Issued.root());
        Issued own = store(root.server("EC", NAME));

        assertThat(supplied.start().get().certificate()).isEqualTo(own.certificate());
        awaitProblem("put its authority in webhook.caBundle");

        trust(own);
        eventually(() -> assertThat(supplied.problem()).isEmpty());
    }

    /** Device Plugin mode has no webhook. */
    @Test
    void theBundleOfTheApiServiceCountsToo() throws Exception {
        client.resource(new APIServiceBuilder()
                        .withNewMetadata()
                        .withName(CertificateReconciler.API_SERVICE)
                        .endMetadata()
                        .withNewSpec()
                        .withCaBundle(
                                Base64.getEncoder().encodeToString(pem(root).getBytes(UTF_8)))
                        .endSpec()
                        .build())
                .create();
        Issued good = store(root.server("EC", NAME));
        supplied.start();

        store(Issued.root().server("EC", NAME));

        awaitProblem("no chain leads");
        assertThat(supplied.get().certificate()).isEqualTo(good.certificate());
    }

    private void trust(Issued... authorities) throws Exception {
        client.resource(new ValidatingWebhookConfigurationBuilder()
                        .withNewMetadata()
                        .withName("kerf-webhook")
                        .endMetadata()
                        .addNewWebhook()
                        .withNewClientConfig()
                        .withCaBundle(Base64.getEncoder()
                                .encodeToString(pem(authorities).getBytes(UTF_8)))
                        .endClientConfig()
                        .endWebhook()
                        .build())
                .createOr(NonDeletingOperation::update);
    }

    private static String pem(Issued... certificates) throws Exception {
        var text = new StringBuilder();
        for (Issued each : certificates) {
            text.append(each.certificatePem());
        }
        return text.toString();
    }

    private Issued store(Issued issued, Issued... chain) throws Exception {
        Base64.Encoder base64 = Base64.getEncoder();
        client.resource(new SecretBuilder()
                        .withNewMetadata()
                        .withNamespace("gpus")
                        .withName("mine")
                        .endMetadata()
                        .addToData(
                                "tls.key", base64.encodeToString(issued.pkcs8().getBytes(UTF_8)))
                        .addToData("tls.crt", base64.encodeToString((pem(issued) + pem(chain)).getBytes(UTF_8)))
                        .build())
                .createOr(NonDeletingOperation::update);
        return issued;
    }

    private void awaitProblem(String words) {
        eventually(() -> assertThat(supplied.problem()).contains(words));
    }

    private static void eventually(ThrowingRunnable assertion) {
        await().atMost(Duration.ofSeconds(30)).untilAsserted(assertion);
    }
}

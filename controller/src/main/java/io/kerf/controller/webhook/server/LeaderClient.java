package io.kerf.controller.webhook.server;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Passes a review on to the leader's webhook server, since the API server calls any replica. */
public final class LeaderClient {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderClient.class);

    /** What each review loses where a NetworkPolicy drops the packets. */
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(1);

    /** That of the webhook in the chart. */
    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    private final Supplier<Optional<String>> leaderIp;
    private final int port;
    private final HttpClient http;

    public LeaderClient(Supplier<Optional<String>> leaderIp, int port, Supplier<ServingCertificate> certificate)
            throws GeneralSecurityException {
        this.leaderIp = leaderIp;
        this.port = port;
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(null, new TrustManager[] {new ReplicaTrustManager(certificate)}, null);
        http = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .executor(Executors.newVirtualThreadPerTaskExecutor())
                .sslContext(tls)
                .connectTimeout(CONNECT_TIMEOUT)
                .build();
    }

    /** Whether the leader's webhook at this path patches the object. False if there is no leader, or no answer. */
    public boolean patches(String path, AdmissionRequest request) {
        Optional<String> ip = leaderIp.get();
        if (ip.isEmpty()) {
            return false;
        }
        ObjectNode review = JsonMapper.shared().createObjectNode();
        review.putObject("request")
                .put("uid", "forwarded")
                .put("namespace", request.namespace())
                .put("dryRun", request.dryRun())
                .set("object", request.object());
        try {
            HttpResponse<String> response = http.send(
                    HttpRequest.newBuilder(new URI("https", null, ip.get(), port, path, null, null))
                            .timeout(TIMEOUT)
                            .POST(BodyPublishers.ofString(review.toString()))
                            .build(),
                    BodyHandlers.ofString());
            return response.statusCode() == HttpURLConnection.HTTP_OK
                    && JsonMapper.shared()
                            .readTree(response.body())
                            .path("response")
                            .has("patch");
        } catch (IOException | URISyntaxException e) {
            LOG.warn(
                    "The leader does not answer at {}, port {}; a NetworkPolicy must let the replicas reach each other: {}",
                    ip.get(),
                    port,
                    e.toString());
            return false;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}

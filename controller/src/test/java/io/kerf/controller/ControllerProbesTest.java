package io.kerf.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import io.kerf.kube.runtime.Informers;
import io.kerf.kube.runtime.WorkQueue;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The probes see the whole process, with what other tests have left. So each test looks for its own fault. */
class ControllerProbesTest {
    private volatile Instant now = Instant.EPOCH;
    private volatile boolean reachesApiServer = true;
    private HttpServer probes;

    @AutoClose
    private final HttpClient kubelet = HttpClient.newHttpClient();

    @BeforeEach
    void serve() throws IOException {
        probes = new ControllerProbes(() -> now, () -> reachesApiServer)
                .serve(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    }

    @AfterEach
    void stop() {
        probes.stop(0);
    }

    @Test
    void aRunThatDoesNotEndFailsLivenessUnlessTheApiServerIsAway() throws Exception {
        var begun = new CompletableFuture<Void>();
        var release = new CompletableFuture<Void>();
        try (var queue = new WorkQueue("stuck", 1, _ -> {
            begun.complete(null);
            release.join();
        })) {
            queue.add("node-1");
            begun.join();
            assertThat(faults("/healthz")).doesNotContain("stuck");

            reachesApiServer = false;
            pass(ControllerProbes.UNTIL_NOT_LIVE);
            assertThat(faults("/healthz")).isEmpty();

            reachesApiServer = true;
            assertThat(faults("/healthz")).isEmpty();
            pass(ControllerProbes.UNTIL_NOT_LIVE);
            assertThat(faults("/healthz")).contains("the queue stuck has been at node-1");

            release.complete(null);
            await().untilAsserted(() -> assertThat(faults("/healthz")).doesNotContain("stuck"));
        }
    }

    @Test
    void aWatchThatIsDownFailsReadinessAndThenLiveness() throws Exception {
        try (var server = MockServers.start(new KubernetesCrudDispatcher() {
                    @Override
                    public MockResponse dispatch(RecordedRequest request) {
                        return request.getPath().contains("/dead/")
                                ? new MockResponse().setResponseCode(403)
                                : super.dispatch(request);
                    }
                });
                var dead = Informers.of(server.client().pods().inNamespace("dead"));
                var _ = Informers.of(server.client().pods().inNamespace("unstarted"));
                var _ = Informers.of(server.client().pods().inNamespace("sound"))
                        .run()) {
            Informers.of(server.client().pods().inNamespace("closed")).run().close();
            assertThatThrownBy(dead::run).isInstanceOf(KubernetesClientException.class);
            await().until(dead.stopped().toCompletableFuture()::isDone);
            assertThat(faults("/readyz")).isEmpty();

            pass(ControllerProbes.UNTIL_NOT_READY);
            assertThat(faults("/readyz")).contains("no watch on v1/namespaces/dead/pods");
            assertThat(faults("/healthz")).isEmpty();

            pass(ControllerProbes.UNTIL_NOT_LIVE);
            assertThat(faults("/healthz")).contains("dead").doesNotContain("unstarted", "sound", "closed");
        }
    }

    private void pass(Duration time) {
        Instant later = now.plus(time);
        now = later;
    }

    /** Empty if the probe passes. */
    private String faults(String path) throws IOException, InterruptedException {
        var address = URI.create("http://127.0.0.1:" + probes.getAddress().getPort() + path);
        var answer = kubelet.send(HttpRequest.newBuilder(address).build(), HttpResponse.BodyHandlers.ofString());
        return answer.statusCode() == 200 ? "" : answer.body();
    }
}

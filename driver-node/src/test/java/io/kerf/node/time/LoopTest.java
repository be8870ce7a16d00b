package io.kerf.node.time;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.kerf.node.ProbeServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** A stalled loop fails the probe of every agent in the process. */
@Isolated
class LoopTest {
    private static final Duration PERIOD = Duration.ofMillis(10);

    @Test
    void anErrorFailsLivenessUntilALaterStepGetsThrough() throws IOException {
        var broken = new AtomicBoolean(true);
        try (var loop = new Loop("report GPU 1", PERIOD, Duration.ZERO, () -> {
            if (broken.get()) {
                throw new NoClassDefFoundError("Sensors");
            }
        })) {
            loop.start();
            awaitLiveness("503 cannot report GPU 1");

            broken.set(false);
            awaitLiveness("200");
        }
    }

    @Test
    void aStepThatHangsFailsLivenessUntilItEnds() throws IOException {
        var release = new CompletableFuture<Void>();
        try (var loop = new Loop("report GPU 2", Duration.ofHours(1), Duration.ZERO, release::join)) {
            loop.start();
            awaitLiveness("503 cannot report GPU 2");

            release.completeExceptionally(new IOException("an ordinary failure"));
            awaitLiveness("200");
        }
    }

    @Test
    void aNudgeEndsARest() {
        var steps = new AtomicInteger();
        var self = new AtomicReference<Loop>();
        try (var loop = new Loop("report GPU 3", Duration.ofHours(1), () -> {
            self.get().rest();
            steps.incrementAndGet();
        })) {
            self.set(loop);
            loop.start();
            await().until(() -> steps.get() == 1);

            loop.nudge();
            await().until(() -> steps.get() == 2);
        }
    }

    private static void awaitLiveness(String expected) throws IOException {
        var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        try (var probes = new ProbeServer(address, Optional::empty, Optional::empty);
                var kubelet = HttpClient.newHttpClient()) {
            var request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + probes.port() + "/healthz"))
                    .build();
            await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
                var answer = kubelet.send(request, HttpResponse.BodyHandlers.ofString());
                assertThat(answer.statusCode() + " " + answer.body()).startsWith(expected);
            });
        }
    }
}

package io.kerf.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import io.kerf.mockapi.MockApiServer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LeadershipTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final CompletableFuture<Void> lost = new CompletableFuture<>();
    private final CompletableFuture<Void> started = new CompletableFuture<>();
    private final CompletableFuture<Void> testEnded = new CompletableFuture<>();
    private volatile boolean hangs;

    private final MockApiServer server = MockServers.start(new KubernetesCrudDispatcher() {
        @Override
        public MockResponse dispatch(RecordedRequest request) {
            if (hangs) {
                testEnded.join();
            }
            return super.dispatch(request);
        }
    });

    private final Resource<Lease> lease =
            server.client().leases().inNamespace("kerf").withName("kerf-controller");

    @AfterEach
    void stop() {
        testEnded.complete(null);
        server.close();
    }

    @Test
    void aLeaseThatIsTakenIsNoticedWhileTheWritersStillStart() {
        lead(Duration.ofSeconds(15), testEnded::join);

        lease.patch(
                PatchContext.of(PatchType.JSON_MERGE),
                "{\"spec\": {\"holderIdentity\": \"other\", \"leaseDurationSeconds\": 3600}}");

        await().atMost(PATIENCE).until(lost::isDone);
    }

    @Test
    void aRenewalThatIsNeverAnsweredLosesTheLease() {
        server.client().getConfiguration().setRequestTimeout(0);
        lead(Duration.ofSeconds(3), () -> {});

        hangs = true;

        await().atMost(PATIENCE).until(lost::isDone);
    }

    @Test
    void theLeaseIsHandedBackOnlyAfterTheWritersHaveStopped() {
        Leadership leadership = lead(Duration.ofMinutes(2), () -> {});

        leadership.resign(() -> false);
        assertThat(secondsLeased()).isEqualTo(120);

        var whileStopping = new AtomicInteger();
        leadership.resign(() -> whileStopping.compareAndSet(0, secondsLeased()));
        assertThat(whileStopping).hasValue(120);
        assertThat(secondsLeased()).isOne();
        assertThat(lost).isNotDone();
    }

    @Test
    void theLeaseIsNotHandedBackWhileWritersStillStart() {
        lead(Duration.ofSeconds(3), testEnded::join).resign(() -> true);

        assertThat(secondsLeased()).isEqualTo(3);
    }

    private Leadership lead(Duration length, Runnable startWriters) {
        var leadership = new Leadership(server.client(), "kerf", "me", length, () -> lost.complete(null));
        Thread.startVirtualThread(() -> leadership.lead(() -> {
            started.complete(null);
            startWriters.run();
        }));
        await().atMost(PATIENCE).until(started::isDone);
        return leadership;
    }

    /** One that is handed back has a second left. */
    private int secondsLeased() {
        return lease.get().getSpec().getLeaseDurationSeconds();
    }
}

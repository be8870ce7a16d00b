package io.kerf.contract;

import static io.kerf.contract.FullAdapter.CARD;
import static io.kerf.contract.FullAdapter.OTHER_CARD;
import static io.kerf.contract.FullAdapter.SLOT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import io.grpc.Context;
import io.grpc.stub.StreamObserver;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Fault;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.contract.wire.V1;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** Adapters that die, freeze or lose an answer. */
class OutageTest extends WithSocket {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final CompletableFuture<Void> entered = new CompletableFuture<>();
    private final CompletableFuture<Void> letGo = new CompletableFuture<>();
    private final FullAdapter slowToCut = new FullAdapter() {
        @Override
        public Partition createPartition(PciAddress card, Slot slot) throws AdapterException {
            entered.complete(null);
            letGo.join();
            return super.createPartition(card, slot);
        }
    };

    @Test
    void theFirstCallAfterAnAdapterHasReturnedSucceeds() throws Exception {
        for (int life = 0; life < 3; life++) {
            await().atMost(PATIENCE)
                    .pollDelay(Duration.ZERO)
                    .untilAsserted(() -> assertFails(Reason.DRIVER_UNAVAILABLE, () -> remote.inspect(CARD))
                            .withMessageEndingWith("the acme adapter is not running: nothing answers on " + socket));
            remote.disconnect();
            try (var _ = serve(new FullAdapter())) {
                assertThat(remote.inspect(CARD).uuid()).isNotEmpty();
            }
        }
    }

    @Test
    void aFrozenAdapterIsNoFaultOfTheGpuAndMayStillHoldTheDriver() throws Exception {
        try (var _ = bareSocket()) {
            RemoteAdapter hasty = client(Duration.ofMillis(500));
            assertFails(Reason.DRIVER_UNAVAILABLE, () -> hasty.inspect(CARD)).withMessageContaining("is hung");
            assertThatIllegalStateException().isThrownBy(hasty::disconnect).withMessageContaining("is hung");
        }

        assertThat(socket).as("what a killed process leaves").exists();
        serve(new FullAdapter());
        assertThat(remote.inspect(CARD).uuid()).isNotEmpty();
    }

    @Test
    void anAdapterThatFreezesUnderSeveralCallsIsHungForEach() throws Exception {
        serveRaw(new LeastService() {
            @Override
            public void describe(V1.DescribeRequest request, StreamObserver<V1.DescribeResponse> caller) {
                if (!entered.isDone()) {
                    super.describe(request, caller);
                }
            }

            @Override
            public void diagnoseCard(V1.DiagnoseCardRequest request, StreamObserver<V1.DiagnoseCardResponse> caller) {
                entered.complete(null);
            }

            @Override
            public void releaseDriver(
                    V1.ReleaseDriverRequest request, StreamObserver<V1.ReleaseDriverResponse> caller) {}
        });
        RemoteAdapter hasty = client(Duration.ofSeconds(1));
        await().atMost(PATIENCE).pollDelay(Duration.ZERO).ignoreExceptions().untilAsserted(() -> hasty.inspect(CARD));

        var first = new FutureTask<>(() -> hasty.diagnose(CARD));
        Thread.ofPlatform().start(first);
        await().atMost(PATIENCE).pollDelay(Duration.ofMillis(300)).until(entered::isDone);

        assertThatIllegalStateException().isThrownBy(hasty::disconnect).withMessageContaining("is hung");
        assertThat(first).failsWithin(PATIENCE).withThrowableThat().withMessageContaining("is hung");
    }

    @Test
    void aHungCallLosesItsOwnGpuUntilItReturns() throws Exception {
        serve(slowToCut);
        afterwards(() -> letGo.complete(null));
        RemoteAdapter hasty = client(Duration.ofSeconds(1));
        await().atMost(PATIENCE).pollDelay(Duration.ZERO).untilAsserted(() -> {
            assertFails(Reason.CARD_LOST, () -> hasty.createPartition(CARD, SLOT));
            assertThat(entered).isDone();
        });

        assertFails(Reason.CARD_LOST, () -> remote.destroyPartition(CARD, SLOT))
                .withMessageEndingWith("an earlier call has not returned");
        assertThatIllegalStateException().isThrownBy(remote::disconnect).withMessageContaining("still running");
        assertThat(remote.inspect(OTHER_CARD).uuid()).isNotEmpty();
        assertThat(remote.telemetry(CARD).deviceFile()).isEqualTo("acme0");

        letGo.complete(null);
        await().atMost(PATIENCE).ignoreExceptions().untilAsserted(() -> remote.destroyPartition(CARD, SLOT));
        assertThat(slowToCut.partitions).isEmpty();
    }

    @Test
    void aCallThatWasGivenUpWhileItWaitedNeverStarts() throws Exception {
        GpuCallQueue turns = new GpuCallQueue();
        Context.CancellableContext caller = Context.ROOT.withCancellation();
        var late = new FutureTask<>(caller.wrap(() -> turns.take(CARD, () -> entered.complete(null))));

        turns.take(CARD, () -> {
            Thread waiter = Thread.ofPlatform().start(late);
            await().atMost(PATIENCE).until(() -> waiter.getState() == Thread.State.TIMED_WAITING);
            return caller.cancel(null);
        });

        assertThat(late).failsWithin(PATIENCE).withThrowableThat().withMessageContaining("has given up");
        assertThat(entered).isNotDone();
    }

    @Test
    void aFaultWhoseAnswerWasLostIsToldAgainAndThenNoMore() throws Exception {
        FullAdapter adapter = new FullAdapter();
        serve(adapter);
        Fault fault = Fault.ofCard("Xid79", "lost");
        assertThat(remote.newFaults(CARD)).isEmpty();

        adapter.faults.add(fault);
        var lost = stub().listFaults(V1.ListFaultsRequest.newBuilder()
                .setCard(CARD.toString())
                .build());
        assertThat(lost.getFaultsList()).hasSize(1);

        assertThat(remote.newFaults(CARD)).containsExactly(fault);
        assertThat(remote.newFaults(CARD)).isEmpty();
        adapter.faults.add(fault);
        assertThat(remote.newFaults(CARD)).containsExactly(fault);
    }

    @Test
    void aStormOfFaultsKeepsTheFirst() throws Exception {
        FullAdapter adapter = new FullAdapter();
        for (int i = 0; i < 10_000; i++) {
            adapter.faults.add(Fault.ofCard("Xid" + i, "界".repeat(2000)));
        }
        serve(adapter);

        assertThat(remote.newFaults(CARD))
                .hasSize(128)
                .first()
                .extracting(Fault::reason)
                .isEqualTo("Xid0");
    }

    @Test
    void aServerTakesNeitherALiveSocketNorAnotherFile() throws Exception {
        Files.writeString(socket, "notes");
        assertThatIOException().isThrownBy(() -> serve(new FullAdapter())).withMessageEndingWith("is not a socket");
        assertThat(socket).hasContent("notes");

        Files.delete(socket);
        serve(new FullAdapter());
        assertThatIOException().isThrownBy(() -> serve(new FullAdapter())).withMessageStartingWith("another adapter");
        assertThat(remote.inspect(CARD).uuid()).isNotEmpty();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> AdapterServer.serve(new FullAdapter(), socket.resolveSibling("s".repeat(108))))
                .withMessageContaining("107 bytes");
    }

    /** The kernel accepts connections for it, and nobody reads them. */
    private ServerSocketChannel bareSocket() throws IOException {
        return ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
    }
}

package io.kerf.node.dra;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.grpc.Server;
import io.kerf.api.state.Owner;
import io.kerf.node.kubelet.SocketPaths;
import io.kerf.node.kubelet.UnixSockets;
import io.kerf.node.kubelet.wire.Claim;
import io.kerf.node.kubelet.wire.DRAPluginGrpc;
import io.kerf.node.kubelet.wire.NodePrepareResourcesRequest;
import io.kerf.node.kubelet.wire.NodePrepareResourcesResponse;
import io.kerf.node.prepare.InjectedDevice;
import io.kerf.node.state.GpuBlocks;
import io.kerf.node.state.NodeState;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DraServiceTest {
    @TempDir
    Path directory;

    @Test
    void answersForEveryClaimEvenIfTheWorkNeverEndsOrBreaks() throws IOException {
        CompletableFuture<List<InjectedDevice>> never = new CompletableFuture<>();
        ClaimHandler claims = new ClaimHandler() {
            @Override
            public List<InjectedDevice> prepare(Owner claim, Deadline deadline) {
                return switch (claim.uid()) {
                    case "stuck" -> never.join();
                    case "broken" -> throw new IllegalStateException("a bug");
                    default -> List.of();
                };
            }

            @Override
            public void unprepare(Owner claim, Deadline deadline) {}
        };
        NodePrepareResourcesRequest.Builder request = NodePrepareResourcesRequest.newBuilder();
        Stream.of("stuck", "broken", "fine")
                .forEach(uid -> request.addClaims(Claim.newBuilder().setUid(uid)));
        Path socket = directory.resolve("dra.sock");
        try (UnixSockets sockets = new UnixSockets();
                var state =
                        new NodeState(directory, directory, directory.resolve("boot_id"), GpuBlocks.NONE, _ -> {})) {
            state.tryActivate();
            var forwarder = new CallForwarder(state, new SocketPaths(socket, socket), sockets);
            Server server = sockets.listen(socket, new DraService(claims, forwarder, Duration.ZERO));
            NodePrepareResourcesResponse response = sockets.call(
                    socket, channel -> DRAPluginGrpc.newBlockingStub(channel).nodePrepareResources(request.build()));
            server.shutdownNow();
            never.complete(List.of());

            assertThat(response.getClaimsOrThrow("stuck").getError()).contains("no answer");
            assertThat(response.getClaimsOrThrow("broken").getError()).contains("a bug");
            assertThat(response.getClaimsOrThrow("fine").getError()).isEmpty();
        }
    }

    @Test
    void aFolderTooLongForASocketIsRefusedByName() {
        assertThatThrownBy(() -> SocketPaths.of(Path.of("/" + "k".repeat(60)), "pod"))
                .hasMessageContaining("--kubelet-dir");
    }
}

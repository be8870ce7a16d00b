package io.kerf.node;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.CallOptions;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.epoll.EpollDomainSocketChannel;
import io.grpc.netty.shaded.io.netty.channel.epoll.EpollIoHandler;
import io.grpc.netty.shaded.io.netty.channel.unix.DomainSocketAddress;
import io.grpc.stub.ClientCalls;
import io.kerf.node.kubelet.wire.Claim;
import io.kerf.node.kubelet.wire.DRAPluginGrpc;
import io.kerf.node.kubelet.wire.DRAResourceHealthGrpc;
import io.kerf.node.kubelet.wire.DeviceHealth;
import io.kerf.node.kubelet.wire.HealthStatus;
import io.kerf.node.kubelet.wire.InfoRequest;
import io.kerf.node.kubelet.wire.NodePrepareResourceResponse;
import io.kerf.node.kubelet.wire.NodePrepareResourcesRequest;
import io.kerf.node.kubelet.wire.NodeUnprepareResourcesRequest;
import io.kerf.node.kubelet.wire.NodeWatchResourcesRequest;
import io.kerf.node.kubelet.wire.PluginInfo;
import io.kerf.node.kubelet.wire.RegistrationGrpc;
import io.kerf.node.kubelet.wire.RegistrationStatus;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;

/** The kubelet's side of the plugin protocol, over real sockets. */
final class FakeKubelet implements AutoCloseable {
    private final Path registry;
    private final EventLoopGroup events = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
    private volatile Path endpoint;

    FakeKubelet(Path directory) {
        registry = directory.resolve("plugins_registry");
    }

    /** Accepts the plugin at this socket, once it is there, and sends it all later calls. */
    PluginInfo register(Path socket) {
        TestNode.eventually(() -> assertThat(socket).exists());
        PluginInfo info = call(
                socket,
                channel -> RegistrationGrpc.newBlockingStub(channel)
                        .withWaitForReady()
                        .withDeadlineAfter(Duration.ofSeconds(30))
                        .getInfo(InfoRequest.getDefaultInstance()));
        endpoint = Path.of(info.getEndpoint());
        notify(socket, RegistrationStatus.newBuilder().setPluginRegistered(true).build());
        return info;
    }

    void notify(Path socket, RegistrationStatus status) {
        call(socket, channel -> RegistrationGrpc.newBlockingStub(channel).notifyRegistrationStatus(status));
    }

    Map<String, NodePrepareResourceResponse> prepareAll(Claim... claims) {
        NodePrepareResourcesRequest request = NodePrepareResourcesRequest.newBuilder()
                .addAllClaims(List.of(claims))
                .build();
        return call(endpoint, channel -> dra(channel).nodePrepareResources(request))
                .getClaimsMap();
    }

    /** The claim's error; empty if it was prepared. */
    String tryPrepare(Claim claim) {
        return prepareAll(claim).get(claim.getUid()).getError();
    }

    String tryUnprepare(Claim claim) {
        NodeUnprepareResourcesRequest request =
                NodeUnprepareResourcesRequest.newBuilder().addClaims(claim).build();
        return call(endpoint, channel -> dra(channel).nodeUnprepareResources(request))
                .getClaimsOrThrow(claim.getUid())
                .getError();
    }

    void prepare(Claim... claims) {
        assertThat(prepareAll(claims).values())
                .hasSize(claims.length)
                .allSatisfy(result -> assertThat(result.getError()).isEmpty());
    }

    void unprepare(Claim... claims) {
        assertThat(claims).allSatisfy(claim -> assertThat(tryUnprepare(claim)).isEmpty());
    }

    /** Reads the health stream until a message, by device name, passes the test. */
    void awaitHealth(String version, Predicate<Map<String, HealthStatus>> wanted) {
        var method = DRAResourceHealthGrpc.getNodeWatchResourcesMethod().toBuilder()
                .setFullMethodName(version + ".DRAResourceHealth/NodeWatchResources")
                .build();
        call(endpoint, channel -> {
            var stream = ClientCalls.blockingServerStreamingCall(
                    channel,
                    method,
                    CallOptions.DEFAULT.withDeadlineAfter(Duration.ofSeconds(30)),
                    NodeWatchResourcesRequest.getDefaultInstance());
            Map<String, HealthStatus> devices;
            do {
                devices = stream.next().getDevicesList().stream()
                        .collect(toMap(each -> each.getDevice().getDeviceName(), DeviceHealth::getHealth));
            } while (!wanted.test(devices));
            return devices;
        });
    }

    private static DRAPluginGrpc.DRAPluginBlockingStub dra(ManagedChannel channel) {
        return DRAPluginGrpc.newBlockingStub(channel).withDeadlineAfter(Duration.ofSeconds(45));
    }

    private <T> T call(Path socket, Function<ManagedChannel, T> calls) {
        ManagedChannel channel = NettyChannelBuilder.forAddress(
                        new DomainSocketAddress(socket.toString()), InsecureChannelCredentials.create())
                .channelType(EpollDomainSocketChannel.class, DomainSocketAddress.class)
                .eventLoopGroup(events)
                .withOption(ChannelOption.SO_KEEPALIVE, null)
                // The kubelet's registration client sends the percent-encoded path.
                .overrideAuthority(
                        socket.startsWith(registry) ? socket.toString().replace("/", "%2F") : "localhost")
                .build();
        try {
            return calls.apply(channel);
        } finally {
            channel.shutdownNow();
        }
    }

    @Override
    public void close() {
        var _ = events.shutdownGracefully(100, 1000, MILLISECONDS);
    }
}

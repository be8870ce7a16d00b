package io.kerf.training;

import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.epoll.EpollDomainSocketChannel;
import io.grpc.netty.shaded.io.netty.channel.epoll.EpollIoHandler;
import io.grpc.netty.shaded.io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.grpc.netty.shaded.io.netty.channel.unix.DomainSocketAddress;
import io.grpc.stub.StreamObserver;
import io.kerf.api.Names;
import io.kerf.node.kubelet.SocketPaths;
import io.kerf.node.kubelet.wire.Claim;
import io.kerf.node.kubelet.wire.DRAPluginGrpc;
import io.kerf.node.kubelet.wire.DRAResourceHealthGrpc;
import io.kerf.node.kubelet.wire.InfoRequest;
import io.kerf.node.kubelet.wire.NodePrepareResourceResponse;
import io.kerf.node.kubelet.wire.NodePrepareResourcesRequest;
import io.kerf.node.kubelet.wire.NodeUnprepareResourcesRequest;
import io.kerf.node.kubelet.wire.NodeWatchResourcesRequest;
import io.kerf.node.kubelet.wire.RegistrationGrpc;
import io.kerf.node.kubelet.wire.RegistrationStatus;
import io.kerf.node.kubelet.wire.pods.ClaimResource;
import io.kerf.node.kubelet.wire.pods.Container;
import io.kerf.node.kubelet.wire.pods.DynamicResource;
import io.kerf.node.kubelet.wire.pods.ListPodResourcesRequest;
import io.kerf.node.kubelet.wire.pods.ListPodResourcesResponse;
import io.kerf.node.kubelet.wire.pods.Pod;
import io.kerf.node.kubelet.wire.pods.PodResourcesListerGrpc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** The kubelet's side of registration, DRA and the list of pods. */
final class Kubelet implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    private final EventLoopGroup events = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
    private final Map<Claim, String> prepared = new ConcurrentHashMap<>();
    private final SocketPaths sockets;
    private final ManagedChannel registration;
    private final ManagedChannel service;
    private final Server pods;

    Kubelet(Path directory, String podUid) throws IOException {
        sockets = SocketPaths.of(directory, podUid);
        registration = channel(sockets.registration());
        service = channel(sockets.service());
        Path socket =
                Files.createDirectories(directory.resolve("pod-resources")).resolve("kubelet.sock");
        pods = NettyServerBuilder.forAddress(
                        new DomainSocketAddress(socket.toString()), InsecureServerCredentials.create())
                .channelType(EpollServerDomainSocketChannel.class)
                .bossEventLoopGroup(events)
                .workerEventLoopGroup(events)
                .withChildOption(ChannelOption.SO_KEEPALIVE, null)
                .addService(new Pods())
                .build()
                .start();
    }

    boolean seesPlugin() {
        return Files.exists(sockets.registration());
    }

    void register() {
        var plugin = RegistrationGrpc.newBlockingStub(registration)
                .withWaitForReady()
                .withDeadlineAfter(TIMEOUT);
        plugin.getInfo(InfoRequest.getDefaultInstance());
        plugin.notifyRegistrationStatus(
                RegistrationStatus.newBuilder().setPluginRegistered(true).build());
    }

    /** Returns once the plugin has told of a device. */
    void watchHealth() {
        var reports = DRAResourceHealthGrpc.newBlockingStub(service)
                .withDeadlineAfter(TIMEOUT)
                .nodeWatchResources(NodeWatchResourcesRequest.getDefaultInstance());
        int devices = 0;
        while (devices == 0) {
            devices = reports.next().getDevicesCount();
        }
    }

    void prepare(Claim claim) {
        NodePrepareResourceResponse answer = DRAPluginGrpc.newBlockingStub(service)
                .withDeadlineAfter(TIMEOUT)
                .nodePrepareResources(NodePrepareResourcesRequest.newBuilder()
                        .addClaims(claim)
                        .build())
                .getClaimsOrThrow(claim.getUid());
        requireNone(answer.getError());
        prepared.put(claim, answer.getDevices(0).getDeviceName());
    }

    void unprepare(Claim claim) {
        requireNone(DRAPluginGrpc.newBlockingStub(service)
                .withDeadlineAfter(TIMEOUT)
                .nodeUnprepareResources(NodeUnprepareResourcesRequest.newBuilder()
                        .addClaims(claim)
                        .build())
                .getClaimsOrThrow(claim.getUid())
                .getError());
        prepared.remove(claim);
    }

    private static void requireNone(String error) {
        if (!error.isEmpty()) {
            throw new IllegalStateException("kerf-node refused a claim: " + error);
        }
    }

    private ManagedChannel channel(Path socket) {
        return NettyChannelBuilder.forAddress(
                        new DomainSocketAddress(socket.toString()), InsecureChannelCredentials.create())
                .channelType(EpollDomainSocketChannel.class, DomainSocketAddress.class)
                .eventLoopGroup(events)
                .withOption(ChannelOption.SO_KEEPALIVE, null)
                .overrideAuthority("localhost")
                .build();
    }

    @Override
    public void close() {
        List.of(registration, service).forEach(ManagedChannel::shutdownNow);
        pods.shutdownNow();
        var _ = events.shutdownGracefully(0, 1, TimeUnit.SECONDS);
    }

    private final class Pods extends PodResourcesListerGrpc.PodResourcesListerImplBase {
        @Override
        public void list(ListPodResourcesRequest request, StreamObserver<ListPodResourcesResponse> response) {
            var answer = ListPodResourcesResponse.newBuilder();
            prepared.forEach((claim, device) -> {
                var held = DynamicResource.newBuilder()
                        .setClaimName(claim.getName())
                        .addClaimResources(ClaimResource.newBuilder()
                                .setDriverName(Names.DRIVER)
                                .setDeviceName(device));
                answer.addPodResources(Pod.newBuilder()
                        .setNamespace(claim.getNamespace())
                        .setName(claim.getName())
                        .addContainers(Container.newBuilder().setName("main").addDynamicResources(held)));
            });
            response.onNext(answer.build());
            response.onCompleted();
        }
    }
}

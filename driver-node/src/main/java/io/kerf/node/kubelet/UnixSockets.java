package io.kerf.node.kubelet;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.BindableService;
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
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/** gRPC over unix sockets. */
public final class UnixSockets implements AutoCloseable {
    /** Within the 30 s that a pod has to stop. */
    private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(20);

    private final EventLoopGroup events = new MultiThreadIoEventLoopGroup(
            1, Thread.ofPlatform().daemon().name("grpc-events").factory(), EpollIoHandler.newFactory());

    /** Sets no idle or age limit: kubelets before 1.34.2 deadlock on a connection that has gone idle. */
    public Server listen(Path socket, BindableService... services) throws IOException {
        Files.createDirectories(requireNonNull(socket.getParent()));
        Files.deleteIfExists(socket);
        NettyServerBuilder server = NettyServerBuilder.forAddress(
                        new DomainSocketAddress(socket.toString()), InsecureServerCredentials.create())
                .channelType(EpollServerDomainSocketChannel.class)
                .bossEventLoopGroup(events)
                .workerEventLoopGroup(events)
                .withChildOption(ChannelOption.SO_KEEPALIVE, null);
        List.of(services).forEach(server::addService);
        return server.build().start();
    }

    /** It connects at its first call, and the caller shuts it down. */
    public ManagedChannel channel(Path socket) {
        return NettyChannelBuilder.forAddress(
                        new DomainSocketAddress(socket.toString()), InsecureChannelCredentials.create())
                .channelType(EpollDomainSocketChannel.class, DomainSocketAddress.class)
                .eventLoopGroup(events)
                .withOption(ChannelOption.SO_KEEPALIVE, null)
                .overrideAuthority("localhost")
                .build();
    }

    /** Makes calls on a connection of their own, which shows that the socket still accepts one. */
    public <T> T call(Path socket, Function<ManagedChannel, T> calls) {
        ManagedChannel channel = channel(socket);
        try {
            return calls.apply(channel);
        } finally {
            channel.shutdownNow();
        }
    }

    /** Stops the server once its calls have ended. */
    public static void drain(Server server) {
        try {
            if (!server.shutdown().awaitTermination(DRAIN_TIMEOUT.toNanos(), NANOSECONDS)) {
                server.shutdownNow();
            }
        } catch (InterruptedException e) {
            server.shutdownNow();
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() {
        var _ = events.shutdownGracefully(100, 1000, MILLISECONDS).awaitUninterruptibly();
    }
}

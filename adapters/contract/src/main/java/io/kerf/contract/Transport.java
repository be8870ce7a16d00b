package io.kerf.contract;

import static java.nio.charset.StandardCharsets.UTF_8;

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
import java.nio.file.Path;
import java.util.stream.Stream;

/** gRPC over an adapter's unix socket, within the contract's limit on size. */
public final class Transport {
    static final int MAX_MESSAGE_BYTES = 1 << 20;

    /** A failure's message travels in a header, in which one character can take twelve bytes. */
    private static final int MAX_HEADER_BYTES = 64 << 10;

    private static final int MAX_PATH_BYTES = 107;
    private static final EventLoopGroup EVENTS = new MultiThreadIoEventLoopGroup(
            1, Thread.ofPlatform().daemon().name("adapter-events").factory(), EpollIoHandler.newFactory());

    private Transport() {}

    /** Calls run on gRPC's own pool of platform threads, which has no bound, so a hung one delays no other. */
    public static Server listen(Path socket, BindableService... services) throws IOException {
        return NettyServerBuilder.forAddress(address(socket), InsecureServerCredentials.create())
                .channelType(EpollServerDomainSocketChannel.class)
                .bossEventLoopGroup(EVENTS)
                .workerEventLoopGroup(EVENTS)
                .withChildOption(ChannelOption.SO_KEEPALIVE, null)
                .maxInboundMessageSize(MAX_MESSAGE_BYTES)
                .addServices(
                        Stream.of(services).map(BindableService::bindService).toList())
                .build()
                .start();
    }

    public static ManagedChannel dial(Path socket) {
        return NettyChannelBuilder.forAddress(address(socket), InsecureChannelCredentials.create())
                .channelType(EpollDomainSocketChannel.class, DomainSocketAddress.class)
                .eventLoopGroup(EVENTS)
                .withOption(ChannelOption.SO_KEEPALIVE, null)
                .overrideAuthority("localhost")
                .maxInboundMessageSize(MAX_MESSAGE_BYTES)
                .maxInboundMetadataSize(MAX_HEADER_BYTES)
                .build();
    }

    private static DomainSocketAddress address(Path socket) {
        if (socket.toString().getBytes(UTF_8).length > MAX_PATH_BYTES) {
            throw new IllegalArgumentException(
                    "%s is longer than the %d bytes of a socket's path".formatted(socket, MAX_PATH_BYTES));
        }
        return new DomainSocketAddress(socket.toString());
    }
}

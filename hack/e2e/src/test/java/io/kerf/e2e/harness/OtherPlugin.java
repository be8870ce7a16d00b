package io.kerf.e2e.harness;

import static com.google.protobuf.ByteString.copyFromUtf8;

import com.google.protobuf.ByteString;
import com.google.protobuf.Empty;
import com.google.protobuf.UnknownFieldSet;
import io.grpc.CallOptions;
import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerCallHandler;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.epoll.EpollDomainSocketChannel;
import io.grpc.netty.shaded.io.netty.channel.epoll.EpollIoHandler;
import io.grpc.netty.shaded.io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.grpc.netty.shaded.io.netty.channel.unix.DomainSocketAddress;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Stands in for NVIDIA's device plugin: it offers one GPU as {@code nvidia.com/gpu}, and gives it by the variable. It
 * runs on the node, as a process of its own.
 */
public final class OtherPlugin implements AutoCloseable {
    private static final Path FOLDER = Path.of("/var/lib/kubelet/device-plugins");
    private static final String SOCKET = "nvidia-gpu.sock";

    private final Process process;

    public OtherPlugin(Node node, String uuid) throws IOException {
        process = Shell.start(node.commandLine(List.of(
                Path.of(System.getProperty("java.home"), "bin/java").toString(),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "--class-path=" + System.getProperty("java.class.path"),
                OtherPlugin.class.getName(),
                uuid)));
    }

    /** It withdraws its GPU before it ends, which spares the five minutes for which the kubelet would keep that. */
    @Override
    public void close() throws IOException {
        process.getOutputStream().close();
    }

    /** Serves until its input ends. */
    public static void main(String[] args) throws Exception {
        ByteString uuid = copyFromUtf8(args[0]);
        var watch = new CompletableFuture<StreamObserver<Empty>>();
        var events =
                new MultiThreadIoEventLoopGroup(1, Thread.ofPlatform().daemon().factory(), EpollIoHandler.newFactory());
        ByteString variable =
                message(copyFromUtf8("NVIDIA_VISIBLE_DEVICES"), uuid).toByteString();
        var service = ServerServiceDefinition.builder("v1beta1.DevicePlugin")
                .addMethod(method("DevicePlugin/GetDevicePluginOptions"), answering(message()))
                .addMethod(
                        method("DevicePlugin/Allocate"),
                        answering(message(message(variable).toByteString())))
                .addMethod(method("DevicePlugin/ListAndWatch"), ServerCalls.asyncServerStreamingCall((_, devices) -> {
                    devices.onNext(
                            message(message(uuid, copyFromUtf8("Healthy")).toByteString()));
                    watch.complete(devices);
                }));
        var server = NettyServerBuilder.forAddress(address(SOCKET), InsecureServerCredentials.create())
                .channelType(EpollServerDomainSocketChannel.class)
                .bossEventLoopGroup(events)
                .workerEventLoopGroup(events)
                .addService(service.build())
                .build()
                .start();
        var kubelet = NettyChannelBuilder.forAddress(address("kubelet.sock"), InsecureChannelCredentials.create())
                .channelType(EpollDomainSocketChannel.class, DomainSocketAddress.class)
                .eventLoopGroup(events)
                .overrideAuthority("localhost")
                .build();
        ClientCalls.blockingUnaryCall(
                kubelet,
                method("Registration/Register"),
                CallOptions.DEFAULT,
                message(copyFromUtf8("v1beta1"), copyFromUtf8(SOCKET), copyFromUtf8("nvidia.com/gpu")));

        System.in.readAllBytes();
        watch.get().onNext(message());
        watch.get().onCompleted();
        server.shutdown().awaitTermination(10, TimeUnit.SECONDS);
        Files.deleteIfExists(FOLDER.resolve(SOCKET));
    }

    private static DomainSocketAddress address(String name) {
        return new DomainSocketAddress(FOLDER.resolve(name).toString());
    }

    private static ServerCallHandler<Empty, Empty> answering(Empty answer) {
        return ServerCalls.asyncUnaryCall((_, response) -> {
            response.onNext(answer);
            response.onCompleted();
        });
    }

    private static MethodDescriptor<Empty, Empty> method(String name) {
        var any = ProtoUtils.marshaller(Empty.getDefaultInstance());
        return MethodDescriptor.newBuilder(any, any)
                .setType(name.endsWith("Watch") ? MethodType.SERVER_STREAMING : MethodType.UNARY)
                .setFullMethodName("v1beta1." + name)
                .build();
    }

    /** With the fields numbered from 1. */
    private static Empty message(ByteString... fields) {
        var numbered = UnknownFieldSet.newBuilder();
        int number = 0;
        for (ByteString field : fields) {
            numbered.mergeLengthDelimitedField(++number, field);
        }
        return Empty.newBuilder().setUnknownFields(numbered.build()).build();
    }
}

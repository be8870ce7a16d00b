package io.kerf.node.dra;

import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import io.kerf.node.kubelet.UnixSockets;
import io.kerf.node.kubelet.wire.DRAPluginGrpc;
import io.kerf.node.kubelet.wire.InfoRequest;
import io.kerf.node.kubelet.wire.NodePrepareResourcesRequest;
import io.kerf.node.kubelet.wire.RegistrationGrpc;
import io.kerf.node.time.Deadline;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Calls the plugin's two sockets as the kubelet would. Like it, this keeps a connection for as long as that works. */
final class LivenessCheck implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    /** The kubelet probes every ten seconds, and the calls cost more than all else in a probe. */
    private static final Duration ANSWER_STANDS = Duration.ofSeconds(25);

    private final UnixSockets sockets;
    private final Path registration;
    private final Path service;
    private final Map<Path, ManagedChannel> channels = new ConcurrentHashMap<>();
    private volatile Deadline nextCall = Deadline.after(Duration.ZERO);

    LivenessCheck(UnixSockets sockets, Path registration, Path service) {
        this.sockets = sockets;
        this.registration = registration;
        this.service = service;
    }

    Optional<String> whyNotLive() {
        // A connection outlives the name of its socket.
        if (!Files.exists(registration) || !Files.exists(service)) {
            close();
        }
        if (!nextCall.hasPassed()) {
            return Optional.empty();
        }
        try {
            RegistrationGrpc.newBlockingStub(channels.computeIfAbsent(registration, sockets::channel))
                    .withDeadlineAfter(TIMEOUT)
                    .getInfo(InfoRequest.getDefaultInstance());
            DRAPluginGrpc.newBlockingStub(channels.computeIfAbsent(service, sockets::channel))
                    .withDeadlineAfter(TIMEOUT)
                    .nodePrepareResources(NodePrepareResourcesRequest.getDefaultInstance());
            nextCall = Deadline.after(ANSWER_STANDS);
            return Optional.empty();
        } catch (StatusRuntimeException e) {
            close();
            return Optional.of("the plugin's sockets do not answer: " + e.getMessage());
        }
    }

    /** Hangs up. A later check connects again. */
    @Override
    public void close() {
        nextCall = Deadline.after(Duration.ZERO);
        for (Path socket : List.of(registration, service)) {
            Optional.ofNullable(channels.remove(socket)).ifPresent(ManagedChannel::shutdownNow);
        }
    }
}

package io.kerf.node.dra;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.Context;
import io.grpc.StatusRuntimeException;
import io.kerf.node.kubelet.SocketPaths;
import io.kerf.node.kubelet.UnixSockets;
import io.kerf.node.kubelet.wire.DRAPluginGrpc;
import io.kerf.node.state.NodeState;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Passes the kubelet's calls on to the active instance. In an upgrade the kubelet turns to the new instance as soon as it
 * registers, while the old one has the node's state until it ends. So there is neither a gap nor a second writer.
 */
record CallForwarder(NodeState state, SocketPaths paths, UnixSockets sockets) {
    private static final Logger LOG = LoggerFactory.getLogger(CallForwarder.class);
    private static final Duration RETRY = Duration.ofMillis(100);

    public boolean isNeeded() {
        return !state.isActive();
    }

    /** Empty if this instance has become the active one meanwhile, or is ending, or the deadline has passed. */
    public <T> Optional<T> forward(Deadline deadline, Function<DRAPluginGrpc.DRAPluginBlockingStub, T> call) {
        while (isNeeded() && !deadline.hasPassed() && !Context.current().isCancelled()) {
            for (Path socket : otherInstances()) {
                try {
                    return Optional.of(sockets.call(
                            socket,
                            channel -> call.apply(DRAPluginGrpc.newBlockingStub(channel)
                                    .withDeadlineAfter(deadline.remainingNanos(), NANOSECONDS))));
                } catch (StatusRuntimeException e) {
                    // It is ending or not active either. Whatever it did of the call can be repeated.
                    LOG.debug("{} does not take the call: {}", socket, e.getMessage());
                }
            }
            if (!state.awaitActive(Deadline.after(RETRY)) && state.isClosed()) {
                break;
            }
        }
        return Optional.empty();
    }

    private List<Path> otherInstances() {
        try {
            return paths.otherServices();
        } catch (IOException e) {
            LOG.debug("cannot list the other instances", e);
            return List.of();
        }
    }
}

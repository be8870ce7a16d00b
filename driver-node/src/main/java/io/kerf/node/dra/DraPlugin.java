package io.kerf.node.dra;

import io.grpc.Server;
import io.kerf.node.gpu.PciBus;
import io.kerf.node.kubelet.SocketPaths;
import io.kerf.node.kubelet.UnixSockets;
import io.kerf.node.state.NodeState;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps this instance's two sockets in place for as long as it has something to serve. */
public final class DraPlugin implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(DraPlugin.class);

    private record Serving(
            UnixSockets sockets,
            Server service,
            Server registration,
            RegistrationService registrar,
            HealthService health,
            LivenessCheck liveness) {}

    private final SocketPaths paths;
    private final ClaimHandler claims;
    private final NodeState state;
    private final PciBus bus;
    private final Duration timeout;
    private final String pool;
    private volatile @Nullable Serving serving;
    private volatile boolean idle;
    private boolean closed;

    /** The timeout bounds the work for one call, and must end a few seconds before the kubelet's 45. */
    public DraPlugin(
            SocketPaths paths, ClaimHandler claims, NodeState state, PciBus bus, String pool, Duration timeout) {
        this.paths = paths;
        this.claims = claims;
        this.state = state;
        this.bus = bus;
        this.pool = pool;
        this.timeout = timeout;
    }

    /** Has the devices' health sent soon. */
    public void reviewHealth() {
        Serving now = serving;
        if (now != null) {
            now.health().review();
        }
    }

    /**
     * Opens, repairs or closes the sockets; call it periodically. A kubelet before 1.36 does not retry a registration
     * that failed, but it does take up a new socket.
     */
    public synchronized void maintain(boolean wanted) throws IOException {
        idle = !wanted;
        Serving now = serving;
        if (now != null && (!wanted || isBroken(now))) {
            stop(now);
        }
        if (wanted && serving == null && !closed) {
            serving = start();
        }
    }

    private boolean isBroken(Serving now) {
        if (Files.notExists(paths.service()) || Files.notExists(paths.registration())) {
            LOG.warn("a socket of the plugin has vanished; making both anew");
            return true;
        }
        return now.registrar().state() == RegistrationService.State.REJECTED;
    }

    private Serving start() throws IOException {
        paths.removeAbandoned();
        UnixSockets sockets = new UnixSockets();
        var dra = new DraService(claims, new CallForwarder(state, paths, sockets), timeout);
        HealthService health = new HealthService(state, bus, pool);
        health.start();
        Server service = null;
        try {
            // The kubelet gives GetInfo one second, which a cold JVM can miss. So the service's socket answers it too,
            // and is called once before the kubelet can see the other.
            service = sockets.listen(
                    paths.service(), dra, health, health.asAlpha(), new RegistrationService(paths.service()));
            try (var rehearsal = new LivenessCheck(sockets, paths.service(), paths.service())) {
                Optional<String> failure = rehearsal.whyNotLive();
                if (failure.isPresent()) {
                    throw new IOException(failure.get());
                }
            }
            RegistrationService registrar = new RegistrationService(paths.service());
            return new Serving(
                    sockets,
                    service,
                    sockets.listen(paths.registration(), registrar),
                    registrar,
                    health,
                    new LivenessCheck(sockets, paths.registration(), paths.service()));
        } catch (IOException | RuntimeException e) {
            health.close();
            if (service != null) {
                UnixSockets.drain(service);
            }
            sockets.close();
            throw e;
        }
    }

    /** Why the kubelet could not reach this instance, found by calling it as the kubelet would. */
    public Optional<String> whyNotLive() {
        Serving now = serving;
        if (now == null) {
            return idle ? Optional.empty() : Optional.of("the plugin's sockets are not open");
        }
        return now.liveness().whyNotLive();
    }

    public Optional<String> whyNotReady() {
        Serving now = serving;
        return idle || (now != null && now.registrar().state() == RegistrationService.State.REGISTERED)
                ? Optional.empty()
                : Optional.of("the kubelet has not registered " + paths.registration());
    }

    /** The registration goes first, so that the kubelet sends no more calls. Netty unlinks each socket it closes. */
    private void stop(Serving now) {
        serving = null;
        now.liveness().close();
        UnixSockets.drain(now.registration());
        now.health().close();
        UnixSockets.drain(now.service());
        now.sockets().close();
    }

    @Override
    public synchronized void close() {
        closed = true;
        Serving now = serving;
        if (now != null) {
            stop(now);
        }
    }
}

package io.kerf.node.guard;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.host.Root;
import io.kerf.node.cluster.ManagementState;
import io.kerf.node.cluster.NodeWatch;
import io.kerf.node.gpu.NodeHardware;
import io.kerf.node.host.ContainerRuntime;
import io.kerf.node.host.Cri;
import io.kerf.node.host.GuardSettings;
import io.kerf.node.host.HostChecks;
import io.kerf.node.kubelet.SocketPaths;
import io.kerf.node.nri.NriConnection;
import io.kerf.node.state.NodeState;
import io.kerf.node.time.Deadline;
import io.kerf.node.time.Loop;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the {@link GuardPlugin} connected to the runtime for as long as Kerf manages a GPU of the vendor's. It changes
 * nothing on the host, so the guard ends with the connection.
 */
public final class RuntimeGuard implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RuntimeGuard.class);

    /** For so many periods after it has hung up, the runtime is taken to be restarting. */
    private static final int PERIODS_OF_A_RESTART = 6;

    private static final int ATTEMPTS_IN_A_PERIOD = 20;

    /** The agent's other parts. Its paths are as this process sees them. */
    public record Context(
            KubernetesClient client,
            NodeWatch node,
            NodeState state,
            String podUid,
            Root host,
            Path proc,
            Path kubeletDirectory,
            HostChecks checks,
            Cri cri) {}

    private final GuardSettings settings;
    private final Context context;
    private final NodeHardware hardware;
    private final Duration period;
    private final GuardCheckpoint checkpoint;
    private final GuardPlugin plugin;
    private final ContainerReconciler reconciler;
    private final Loop connecting;

    /** Apart from the other, which must not wait for the API server. */
    private final Loop reconciling;

    private volatile @Nullable NriConnection connection;
    private volatile Optional<String> failure = Optional.empty();
    private volatile boolean tried;

    /** As last seen, since the runtime cannot be asked while it waits for the plugin. */
    private volatile ContainerRuntime.Handlers handlers = new ContainerRuntime.Handlers("", Map.of());

    private Deadline restart = Deadline.after(Duration.ZERO);

    public RuntimeGuard(GuardSettings settings, Context context, NodeHardware hardware, Duration period) {
        this.settings = settings;
        this.context = context;
        this.hardware = hardware;
        this.period = period;
        var exemptions = new Exemptions(settings, context.host(), context.kubeletDirectory());
        checkpoint = checkpointUnder(context.kubeletDirectory());
        plugin = new GuardPlugin(
                settings.runtime(), context.host(), handler -> handlers.programOf(handler), exemptions, this::review);
        reconciler = new ContainerReconciler(
                settings.runtime().program(), exemptions, checkpoint, new LiveNode(context, settings.runtime()));
        connecting = new Loop("guard the node's GPUs", period, this::maintainConnection);
        reconciling = new Loop("look for containers with unallocated GPUs", period, this::reconcile);
    }

    private static GuardCheckpoint checkpointUnder(Path kubeletDirectory) {
        return new GuardCheckpoint(SocketPaths.pluginDirectory(kubeletDirectory).resolve("guard"));
    }

    /** For an agent with the guard turned off. A later guard then spares what starts meanwhile. */
    public static void deleteCheckpoint(Path kubeletDirectory) throws IOException {
        checkpointUnder(kubeletDirectory).delete();
    }

    public void start() {
        connecting.start();
        reconciling.start();
    }

    /** Has the node's standing and the containers looked at soon. */
    public void review() {
        connecting.nudge();
        reconciling.nudge();
    }

    /** In an upgrade the old agent leaves once this one is ready, and no container may come between the two. */
    public Optional<String> whyNotReady() {
        return tried ? Optional.empty() : Optional.of("not yet connected to the runtime's NRI socket");
    }

    public Optional<String> whyNotConnected() {
        return failure;
    }

    private void maintainConnection() throws IOException, InterruptedException {
        try {
            if (isManaged()) {
                refreshHandlers();
                connect();
            } else {
                disconnect();
            }
        } finally {
            tried = true;
        }
    }

    /** Until the API server answers, as after a boot, the node is what it last was. */
    private boolean isManaged() throws IOException {
        String pciId = settings.runtime().pciId();
        Optional<Vendor> vendor = hardware.bus().latest().stream()
                .filter(gpu -> gpu.vendorID().equals(pciId))
                .filter(gpu -> hardware.exclusions().whyExcluded(gpu.address()).isEmpty())
                .findFirst()
                .map(gpu -> hardware.vendors().of(gpu.address()));
        return vendor.isPresent()
                && switch (context.node().management(vendor.get())) {
                    case ManagementState.Managed _, ManagementState.Maintenance _ -> true;
                    case ManagementState.OtherDriver _ -> {
                        checkpoint.markStoodAside();
                        yield false;
                    }
                    case ManagementState.Unknown _ -> checkpoint.exists();
                };
    }

    private void refreshHandlers() {
        try {
            context.checks()
                    .runtime()
                    .ifPresent(found -> handlers = found.runtime().handlers());
        } catch (IOException e) {
            LOG.debug("the runtime's handlers are taken to be as before", e);
        }
    }

    private void connect() throws InterruptedException {
        if (isConnected()) {
            return;
        }
        if (connection != null) {
            connection = null;
            restart = Deadline.after(period.multipliedBy(PERIODS_OF_A_RESTART));
        }
        try {
            Path socket = context.host()
                    .find(settings.nriSocket())
                    .orElseThrow(() -> new IOException("there is no such socket"))
                    .local();
            connection = NriConnection.open(socket, plugin);
            failure = Optional.empty();
            LOG.info(
                    "guarding the GPUs against {}, as an NRI plugin",
                    settings.runtime().variable());
            reconciling.nudge();
        } catch (IOException e) {
            if (restart.hasPassed()) {
                fail("it cannot connect to %s (%s)".formatted(settings.nriSocket(), e.getMessage()));
            } else {
                Thread.sleep(period.dividedBy(ATTEMPTS_IN_A_PERIOD));
                connecting.nudge();
            }
        }
    }

    /** No warning: it is a problem only beside the vendor's runtime, and then the checks of the host say so. */
    private void fail(String why) {
        if (!failure.equals(Optional.of(why))) {
            LOG.info("kerf-node is no NRI plugin, since {}", why);
        }
        failure = Optional.of(why);
    }

    private boolean isConnected() {
        NriConnection current = connection;
        return current != null && current.isOpen();
    }

    private void disconnect() throws IOException {
        failure = Optional.empty();
        hangUp();
        synchronized (reconciler) {
            reconciler.reset();
            checkpoint.delete();
        }
    }

    private void hangUp() {
        NriConnection current = connection;
        connection = null;
        if (current != null) {
            current.close();
        }
    }

    /** Of two agents that overlap only the active one acts, and neither before the API server has said whose the node is. */
    private void reconcile() throws IOException {
        synchronized (reconciler) {
            if (isConnected() && context.node().isKnown() && context.state().isActive() && isManaged()) {
                reconciler.reconcile(plugin.requesting());
            }
        }
    }

    @Override
    public void close() {
        connecting.close();
        hangUp();
        reconciling.close();
    }
}

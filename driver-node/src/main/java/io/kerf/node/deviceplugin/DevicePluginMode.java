package io.kerf.node.deviceplugin;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.DevicePluginScheme;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.layout.Layout;
import io.kerf.api.plugin.PluginNames;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.node.checkpoint.ResourceNameStore;
import io.kerf.node.cluster.LocalPlugins;
import io.kerf.node.cluster.ManagementState;
import io.kerf.node.cluster.NodeWatch;
import io.kerf.node.cluster.ProblemRecorder;
import io.kerf.node.cluster.Watch;
import io.kerf.node.deviceplugin.config.SharingGroup;
import io.kerf.node.deviceplugin.config.SharingGroupWatch;
import io.kerf.node.gpu.GpuLocks;
import io.kerf.node.kubelet.DeviceManagerCheckpoint;
import io.kerf.node.kubelet.KubeletPods;
import io.kerf.node.kubelet.PodResources;
import io.kerf.node.labels.NodeLabeller;
import io.kerf.node.prepare.CdiHandler;
import io.kerf.node.prepare.Preparer;
import io.kerf.node.prepare.Unpreparer;
import io.kerf.node.state.GpuReport;
import io.kerf.node.state.NodeSettings;
import io.kerf.node.state.NodeState;
import io.kerf.node.state.OperationTimer;
import io.kerf.node.state.ServedGpus;
import io.kerf.node.time.Deadline;
import io.kerf.node.time.Loop;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * The parts of Device Plugin mode, wired together. In DRA mode, with no group, one loop describes the GPUs in the Node's
 * labels. The others run there only while a device plugin has left pods or resource names on the node.
 */
public final class DevicePluginMode implements AutoCloseable {
    /** A pod that a restarted kubelet admits before the plugin is back fails for good. */
    private static final Duration SOCKET_PERIOD = Duration.ofMillis(500);

    /** Half a minute, in which a kubelet posts its status three times. */
    private static final int STATUS_PERIODS = 6;

    private static final Duration ADOPTION_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration ADOPTION_POLL = Duration.ofMillis(100);

    private final boolean enabled;
    private final NodeView view;
    private final SharingGroupWatch groups;
    private final PluginRegistry sockets;
    private final DeviceListPublisher publisher;
    private final PluginLabeller labeller;
    private final AllocationReconciler reconciler;
    private final PodAdopter adopter;
    private final PluginPreparer allocations;
    private final ResourceNameStore own;
    private final CordonStore cordons;
    private final Duration period;
    private final Supplier<List<String>> rivalSockets;
    /** By when the API server should have shown the node. Until then, an empty list would only disturb its capacity. */
    private final Deadline firstAnswers;

    private final Loop labelling;
    /** Empty while nothing is to be served. */
    private volatile List<Loop> serving = List.of();

    private boolean closed;

    /** The rest of the node. */
    public record Core(
            KubernetesClient client,
            NodeWatch node,
            Watch<PhysicalGPU> objects,
            NodeState state,
            GpuLocks locks,
            Preparer preparer,
            Unpreparer unpreparer,
            CdiHandler cdi,
            ResourceNameStore own,
            PodResources kubelet,
            OperationTimer timer) {}

    public DevicePluginMode(NodeSettings settings, DevicePluginSettings plugin, Core core) {
        DevicePluginScheme scheme = plugin.scheme();
        enabled = plugin.enabled();
        own = core.own();
        cordons = new CordonStore(settings.state().resolve("cordons.json"));
        period = settings.period();
        rivalSockets = () -> PluginRegistry.listening(settings.kubeletDirectory(), scheme.rivalSockets());
        firstAnswers = Deadline.after(period.multipliedBy(STATUS_PERIODS));
        var gpus = new ServedGpus(core.node(), core.state(), core.objects(), plugin.vendor());
        view = new NodeView(core.client(), core.node(), core.state(), gpus, own);
        allocations = new PluginPreparer(
                core.state(),
                core.preparer(),
                core.unpreparer(),
                view::managementOrAssumed,
                core.timer(),
                settings.claimTimeout());

        var kubeletCheckpoint = new DeviceManagerCheckpoint(settings.kubeletDirectory());
        var folders = new KubeletPods(settings.pods());
        adopter = new PodAdopter(view, core.kubelet(), kubeletCheckpoint, folders, allocations);
        reconciler = new AllocationReconciler(view, core.kubelet(), folders, allocations, adopter);
        var preStart =
                new PreStartHandler(view, allocations, core.cdi()::has, kubeletCheckpoint, InstantSource.system());
        var handler = new AllocateHandler(view, core.kubelet(), allocations, preStart);
        sockets = new PluginRegistry(settings.kubeletDirectory(), handler);

        var problems = new ProblemRecorder(core.client(), settings.node(), "CardsNotOffered");
        var cleaner = new StaleResourceCleaner(kubeletCheckpoint::lists, period.multipliedBy(STATUS_PERIODS));
        publisher =
                new DeviceListPublisher(view, scheme, handler, sockets, own, reconciler, adopter, cleaner, problems);
        labeller = new PluginLabeller(
                new NodeLabeller(
                        settings, core.client(), core.node(), gpus, core.locks(), PluginNames.LABELS_ANNOTATION),
                gpus,
                scheme,
                plugin.layoutLabel());
        groups = new SharingGroupWatch(
                core.client(),
                plugin.namespace(),
                plugin.configMap(),
                scheme,
                settings.node(),
                settings.state().resolve("sharing.json"),
                this::review);
        labelling = new Loop("label the node", period, this::label);
        if (!enabled) {
            core.objects().onAnyChange(labelling::nudge);
        }
    }

    /** If Kerf's own resource names cannot be read, it gives way to their capacity, which is safe. */
    public static LocalPlugins plugins(
            NodeSettings settings, DevicePluginSettings plugin, ResourceNameStore own, NodeState state) {
        List<String> rivals = PluginRegistry.listening(
                settings.kubeletDirectory(), plugin.scheme().rivalSockets());
        try {
            return new LocalPlugins((state.isActive() ? own.get() : own.read()).advertised(), rivals);
        } catch (IOException _) {
            return new LocalPlugins(Set.of(), rivals);
        }
    }

    /** Starts the watches that a takeover would otherwise have to wait for, with the node having no plugin meanwhile. */
    public void standBy() {
        if (needsGroup()) {
            groups.startWatching(view.node().labels());
        }
    }

    /** Only for the active instance: the kubelet cannot have two plugins for one resource. */
    public void start() {
        serve(enabled);
        labelling.start();
    }

    /** Has everything looked at soon. */
    public void review() {
        serving.forEach(Loop::nudge);
        if (!enabled) {
            labelling.nudge();
        }
    }

    /**
     * Why a claim might get a GPU that a pod of an earlier device plugin still has. It waits a little for those pods to
     * be found, since the kubelet would take a minute to ask again.
     */
    public Optional<String> objectionToClaims(List<Vendor> vendors) {
        if (!vendors.contains(view.vendor())) {
            return Optional.empty();
        }
        Deadline deadline = Deadline.after(ADOPTION_TIMEOUT);
        try {
            while (!hasAdopted()) {
                if (deadline.hasPassed()) {
                    return Optional.of(
                            "cannot tell yet which GPUs the pods of an earlier device plugin have: the kubelet has not listed them");
                }
                view.refreshGpus();
                labelling.nudge();
                review();
                Thread.sleep(ADOPTION_POLL);
            }
            return adopter.unplacedPods().stream().findFirst();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return Optional.of("the driver is stopping");
        }
    }

    private boolean hasAdopted() {
        try {
            return adopter.ensureAdopted();
        } catch (IOException | KubernetesClientException _) {
            // The loop that follows the pods logs the cause.
            return false;
        }
    }

    /** Whether it could let the scheduler allocate a GPU that an earlier device plugin's pod has, which costs a pod. */
    public boolean isPremature(GpuReport report) {
        return !enabled && adopter.isPremature(report);
    }

    public boolean isEnabled() {
        return enabled;
    }

    /** The layout that only the node's group defines. */
    public List<Layout> layouts() {
        return group()
                .map(SharingGroup::layout)
                .filter(layout -> !layout.rules().isEmpty())
                .stream()
                .toList();
    }

    /** Whether the GPUs are whole and the group asks for no layout. Empty until both are known. */
    public Optional<Boolean> hasDefaultLayout() {
        return !view.hasGpus() || (enabled && group().isEmpty())
                ? Optional.empty()
                : Optional.of(group().map(SharingGroup::layout).isEmpty() && view.isUnpartitioned());
    }

    private Optional<SharingGroup> group() {
        return groups.current();
    }

    public Optional<String> whyNotReady() {
        return sockets.whyNotReady();
    }

    private synchronized void serve(boolean wanted) {
        if (wanted && serving.isEmpty() && !closed) {
            serving = List.of(
                    new Loop("list the devices to the kubelet", period, this::list),
                    new Loop("follow the pods of the device plugin", period, reconciler::run),
                    new Loop("serve the device plugin", SOCKET_PERIOD, sockets::maintain));
            serving.forEach(Loop::start);
        } else if (!wanted) {
            serving.forEach(Loop::close);
            serving = List.of();
        }
    }

    private boolean hasRemains() throws IOException {
        ResourceNameStore.Names names = own.get();
        boolean hasCapacity = !view.capacity().isEmpty() && !(view.management() instanceof ManagementState.OtherDriver);
        return hasCapacity
                || !adopter.unplacedPods().isEmpty()
                || !names.advertised().isEmpty()
                || !names.withdrawn().isEmpty()
                || !allocations.all().isEmpty();
    }

    /** A failure to choose the group keeps no change of health from the kubelet. */
    private void list() throws IOException, AdapterException {
        Optional<Node> node = view.node().get();
        try {
            if (needsGroup() && node.isPresent()) {
                groups.refresh(labeller.unshared(node.get()));
            }
        } finally {
            if (view.isKnown() && (!needsGroup() || groups.isKnown())) {
                labelling.nudge();
                try {
                    publisher.run(group(), rivalSockets);
                } finally {
                    storeCordons();
                }
            } else if (firstAnswers.hasPassed() && !publisher.hasRun()) {
                resume();
            }
        }
    }

    private void storeCordons() throws IOException {
        if (group().isPresent()
                && view.management() instanceof ManagementState.Managed
                && adopter.hasAdopted()
                && adopter.unplacedPods().isEmpty()) {
            cordons.write(view.cordons());
        } else {
            cordons.delete();
        }
    }

    /** Offers what the last instance would have gone on offering without the API server. */
    private void resume() throws IOException, AdapterException {
        Optional<SharingGroup> last = Optional.empty();
        try {
            if (enabled) {
                cordons.read().ifPresent(view::assumeManaged);
            }
            if (view.node().assumesAnyManaged() && view.managementOrAssumed() instanceof ManagementState.Managed) {
                last = groups.restore();
            }
        } finally {
            publisher.resume(!rivalSockets.get().isEmpty(), last);
        }
    }

    /** A node whose group cannot be read keeps its labels, and with them its layout. */
    private void label() throws AdapterException, IOException {
        if (view.management() instanceof ManagementState.OtherDriver) {
            adopter.forget();
        }
        serve(enabled || hasRemains());
        if (!enabled || group().isPresent()) {
            labeller.run(group());
        }
        if (serving.isEmpty() && labeller.isSettled()) {
            labelling.rest();
        }
    }

    private boolean needsGroup() {
        return enabled && view.hasGpus();
    }

    @Override
    public void close() {
        labelling.close();
        synchronized (this) {
            serve(false);
            closed = true;
        }
        sockets.close();
        groups.close();
    }
}

package io.kerf.node;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.DnsNames;
import io.kerf.api.Names;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.host.Root;
import io.kerf.api.state.Owner;
import io.kerf.kube.runtime.EventRecorder;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.node.checkpoint.ResourceNameStore;
import io.kerf.node.cluster.LocalPlugins;
import io.kerf.node.cluster.NodeWatch;
import io.kerf.node.cluster.PodWatch;
import io.kerf.node.cluster.RuntimeClasses;
import io.kerf.node.cluster.Watch;
import io.kerf.node.deviceplugin.DevicePluginMode;
import io.kerf.node.deviceplugin.DevicePluginSettings;
import io.kerf.node.dra.DraPlugin;
import io.kerf.node.dra.ResourceClaimReader;
import io.kerf.node.gpu.GpuLocks;
import io.kerf.node.gpu.NodeHardware;
import io.kerf.node.gpu.Passthrough;
import io.kerf.node.gpu.TelemetrySampler;
import io.kerf.node.guard.RuntimeGuard;
import io.kerf.node.host.Cri;
import io.kerf.node.host.GuardSettings;
import io.kerf.node.host.HostChecks;
import io.kerf.node.host.HostSettings;
import io.kerf.node.host.NriStatus;
import io.kerf.node.host.RuntimeContainer;
import io.kerf.node.kubelet.DeviceManagerCheckpoint;
import io.kerf.node.kubelet.KubeletPods;
import io.kerf.node.kubelet.PodResources;
import io.kerf.node.kubelet.RivalLeftovers;
import io.kerf.node.kubelet.SocketPaths;
import io.kerf.node.layout.LayoutBlocks;
import io.kerf.node.layout.LayoutSettings;
import io.kerf.node.metrics.Exporter;
import io.kerf.node.mps.MpsSettings;
import io.kerf.node.prepare.MpsPause;
import io.kerf.node.state.GpuInventory;
import io.kerf.node.state.GpuObserver;
import io.kerf.node.state.NodeSettings;
import io.kerf.node.state.NodeState;
import io.kerf.node.time.Deadline;
import io.kerf.node.time.Loop;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The node's parts, wired together for any adapters. Two instances overlap in an upgrade. The second stands by until the
 * first has ended: it watches, and passes the kubelet's calls on, but starts nothing that writes.
 */
final class NodeAgent implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(NodeAgent.class);
    /** In Device Plugin mode the node has no plugin between the end of one instance and the next one's start. */
    private static final Duration TAKEOVER_POLL = Duration.ofMillis(50);

    /** Within the 30 s that a pod has to stop. */
    private static final Duration LAST_CALLS = Duration.ofSeconds(5);

    private final NodeSettings settings;
    private final KubernetesClient client;
    private final NodeState state;
    private final GpuLocks locks;
    private final NodeWatch node;
    private final Watch<PhysicalGPU> objects;
    private final Cri runtimes = new Cri();
    private final RuntimeClasses runtimeClasses;
    private final PodResources podResources;
    private final ResourceClaimReader reader;
    private final GpuInventory inventory;
    private final Exporter exporter;
    private final DraPlugin plugin;
    private final Loop sockets;
    private final Optional<RuntimeGuard> guard;
    private final Loop takeover;
    private final ActiveLoops active;
    private final Standby standby;
    private boolean closed;

    NodeAgent(
            NodeSettings settings,
            HostSettings host,
            KubernetesClient client,
            List<Adapter> adapters,
            List<LayoutSettings> layout,
            Optional<DevicePluginSettings> devicePlugin,
            Optional<MpsSettings> mpsSettings)
            throws IOException {
        this.settings = settings;
        this.client = client;
        Duration period = settings.period();
        var blocks = new LayoutBlocks(settings.state(), layout);
        var own = new ResourceNameStore(settings.state().resolve("resources"));
        state = new NodeState(
                settings.state(),
                settings.cdiDirectory(),
                settings.bootId(),
                blocks,
                trouble -> warn("UnreadableClaimRecord", trouble));
        var leftovers = new RivalLeftovers(
                new DeviceManagerCheckpoint(settings.kubeletDirectory()),
                new KubeletPods(settings.pods()),
                uids -> NodeWatch.finishedPods(client, settings.node(), uids),
                period,
                InstantSource.system());
        List<Vendor> vendors = adapters.stream().map(Adapter::vendor).toList();
        node = new NodeWatch(
                client,
                settings.node(),
                new PodWatch(
                        client,
                        settings.node(),
                        () -> vendors.stream().filter(this::hasGpusOf).toList()),
                vendor -> devicePlugin
                        .filter(its -> its.vendor().equals(vendor))
                        .map(its -> DevicePluginMode.plugins(settings, its, own, state))
                        .orElseGet(() -> new LocalPlugins(
                                Set.of(), List.of(), () -> hasGpusOf(vendor) ? leftovers.of(vendor) : List.of())));
        objects = new Watch<>(client.resources(PhysicalGPU.class)
                .withLabel(Names.NODE_LABEL, DnsNames.labelValue(settings.node()))
                .runnableInformer(0));
        runtimeClasses = new RuntimeClasses(client);
        podResources = new PodResources(settings.kubeletDirectory());
        reader = new ResourceClaimReader(client, settings.node(), node.pods(), new KubeletPods(settings.pods()));

        var checks = new HostChecks(
                host,
                settings.podUid(),
                runtimes,
                new Passthrough(settings.sys(), settings.proc()),
                period,
                nriStatus());
        MpsPause pause =
                mpsSettings.map(MpsSettings::directory).map(MpsPause::in).orElse(MpsPause.NONE);
        NodeCore core = NodeCore.of(
                settings, state, adapters, node::isUnderMaintenance, checks::whyCdiIsIgnored, node::has, pause);
        NodeHardware hardware = core.hardware();
        locks = hardware.locks();
        var sampler = new TelemetrySampler(period);
        var observer = new GpuObserver(state, hardware, sampler, host.passthrough(), settings.claimTimeout());
        inventory = new GpuInventory(state, hardware, node, objects, observer, checks, period);
        exporter = new Exporter(
                settings.node(),
                state::reports,
                sampler,
                podResources,
                () -> containers(checks),
                host.root().resolve("proc"),
                period);
        guard = host.guard().map(guarding -> guard(guarding, Root.ofHost(host.root()), checks, hardware));
        var context = new ActiveLoops.Context(
                client, core, node, objects, reader, podResources, own, blocks, exporter.timings(), adapters);
        active = new ActiveLoops(settings, context, layout, devicePlugin, mpsSettings);
        plugin = new DraPlugin(
                SocketPaths.of(settings.kubeletDirectory(), settings.podUid()),
                core.claims(reader, node, active::objectionToClaims, exporter.timings()),
                state,
                hardware.bus(),
                Names.pool(settings.node()),
                settings.claimTimeout());
        sockets = new Loop("serve the kubelet", period, this::maintainSockets);
        standby = new Standby(settings.clock(), trouble -> warn("InstanceLockHeld", trouble));
        takeover = new Loop("take over the node's state", TAKEOVER_POLL, this::tryActivate);
    }

    private boolean hasGpusOf(Vendor vendor) {
        return state.present().stream().anyMatch(pci -> pci.vendorID().equals(vendor.pciId()));
    }

    private RuntimeGuard guard(GuardSettings guarding, Root host, HostChecks checks, NodeHardware hardware) {
        var context = new RuntimeGuard.Context(
                client,
                node,
                state,
                settings.podUid(),
                host,
                settings.proc(),
                settings.kubeletDirectory(),
                checks,
                runtimes);
        return new RuntimeGuard(guarding, context, hardware, settings.period());
    }

    private List<RuntimeContainer> containers(HostChecks checks) throws IOException {
        return runtimes.containers(checks.runtime()
                .orElseThrow(() -> new IOException("the kubelet's container runtime has not been found"))
                .socket());
    }

    private NriStatus nriStatus() {
        return new NriStatus() {
            @Override
            public Optional<String> whyNotConnected() {
                return guard.flatMap(RuntimeGuard::whyNotConnected);
            }

            @Override
            public boolean hasRuntimeClass(String handler) {
                return runtimeClasses.anyHasHandler(handler);
            }
        };
    }

    private void warn(String reason, String trouble) {
        LOG.error("{}", trouble);
        EventRecorder events = EventRecorder.ofNode(client, settings.node());
        // The finder must not wait for the API server.
        Thread.startVirtualThread(() -> events.warning(EventRecorder.aboutNode(settings.node()), reason, trouble));
    }

    /** Waits for neither the API server nor the vendor's driver: claims can be released without them. */
    void start() throws IOException {
        state.onChange(plugin::reviewHealth);
        state.onChange(() -> active.pluginMode().ifPresent(DevicePluginMode::review));
        guard.ifPresent(RuntimeGuard::start);
        inventory.start();
        takeover.start();
        objects.start(this::review);
        node.start(this::review);
        sockets.start();
    }

    private synchronized void tryActivate() throws IOException {
        if (closed) {
            return;
        }
        if (!state.tryActivate()) {
            active.pluginMode().ifPresent(DevicePluginMode::standBy);
            if (standby.isOverdue() && !state.breakLockOfKilledInstance(settings.proc())) {
                standby.warn();
            }
            return;
        }
        if (guard.isEmpty()) {
            RuntimeGuard.deleteCheckpoint(settings.kubeletDirectory());
        }

        takeover.stop();
        standby.end();
        inventory.refreshAll();
        active.start();
        guard.ifPresent(RuntimeGuard::review);
        sockets.nudge();
    }

    /** Tells every part that the node's objects have changed. */
    private void review() {
        inventory.refreshAll();
        guard.ifPresent(RuntimeGuard::review);
        active.review();
    }

    /** Asks the API server for a claim that does not exist. */
    void warmUp() {
        WarmUp.inBackground(() -> reader.find(PrepareRehearsal.CLAIM));
    }

    DraPlugin plugin() {
        return plugin;
    }

    Exporter exporter() {
        return exporter;
    }

    Optional<String> whyNotReady() {
        return plugin.whyNotReady()
                .or(() -> active.pluginMode().flatMap(DevicePluginMode::whyNotReady))
                .or(() -> guard.flatMap(RuntimeGuard::whyNotReady));
    }

    /** In Device Plugin mode DRA is still served where it exists: a pod of the other mode cannot end without it. */
    private void maintainSockets() throws IOException {
        boolean draMode =
                active.pluginMode().filter(DevicePluginMode::isEnabled).isEmpty();
        boolean dra = node.hasDra() || draMode;
        boolean hasClaims = !state.unreadable().isEmpty()
                || state.checkpoints().all().stream().anyMatch(checkpoint -> checkpoint.owner() instanceof Owner.Claim);
        plugin.maintain((dra && !state.present().isEmpty()) || hasClaims);
        if (draMode && state.isActive() && !state.present().isEmpty()) {
            reader.startPrefetching();
        }
    }

    /** The state is given up once nothing can write, and before the slower rest, since the next instance waits for it. */
    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        takeover.close();
        sockets.close();
        plugin.close();
        active.close();
        inventory.close();
        guard.ifPresent(RuntimeGuard::close);
        objects.close();
        if (!locks.stop(Deadline.after(LAST_CALLS))) {
            LOG.warn("a call to a GPU has not returned, and is left behind");
        }
        state.close();
        exporter.close();
        node.close();
        reader.close();
        podResources.close();
        runtimeClasses.close();
        runtimes.close();
    }
}

package io.kerf.node;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.Names;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.host.Root;
import io.kerf.api.layout.Layout;
import io.kerf.api.plugin.PluginNames;
import io.kerf.node.cluster.Events;
import io.kerf.node.cluster.Plugins;
import io.kerf.node.cluster.RuntimeClasses;
import io.kerf.node.cluster.Seniority;
import io.kerf.node.cluster.ThisNode;
import io.kerf.node.guard.RuntimeGuard;
import io.kerf.node.hardware.Samples;
import io.kerf.node.health.HealthBoard;
import io.kerf.node.host.GuardSettings;
import io.kerf.node.host.HostChecks;
import io.kerf.node.host.HostSettings;
import io.kerf.node.host.NriStatus;
import io.kerf.node.inventory.Inventory;
import io.kerf.node.inventory.Surveyor;
import io.kerf.node.kubelet.Cri;
import io.kerf.node.kubelet.KubeletPlugin;
import io.kerf.node.kubelet.PodResources;
import io.kerf.node.kubelet.SocketPaths;
import io.kerf.node.layout.DefaultLayoutLabelCleaner;
import io.kerf.node.layout.LayoutBlocks;
import io.kerf.node.layout.LayoutReconciler;
import io.kerf.node.layout.LayoutSettings;
import io.kerf.node.metrics.Exporter;
import io.kerf.node.mps.MpsLoops;
import io.kerf.node.mps.MpsSettings;
import io.kerf.node.plugin.Leases;
import io.kerf.node.plugin.OwnResources;
import io.kerf.node.plugin.Scene;
import io.kerf.node.prepare.MpsPause;
import io.kerf.node.prepare.NodeClaims;
import io.kerf.node.prepare.StoredClaims;
import io.kerf.node.time.Loop;
import io.kerf.node.vfio.Passthrough;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The node's parts, wired together for any adapters. */
final class Agent implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);

    /** Reporting a change is more work than making it, and must not keep the kubelet from its answer. */
    private static final long REVIEW_DELAY_MILLIS = 20;

    private final Settings settings;
    private final KubernetesClient client;
    private final OwnResources own;
    private final ThisNode node;
    private final Cri runtimes = new Cri();
    private final Machinery machinery;
    private final Inventory inventory;
    private final StoredClaims stored;
    private final KubeletPlugin plugin;
    private final Loop sockets;
    private final Loop recoveries;
    private final PodResources podResources;
    private final Exporter exporter;
    private final Optional<LayoutReconciler> layouts;
    private final Loop layoutLabels;
    private final Optional<PluginFront> front;
    private final RuntimeClasses runtimeClasses;
    private final Optional<RuntimeGuard> guard;
    private final Optional<MpsLoops> mps;

    Agent(
            Settings settings,
            HostSettings host,
            KubernetesClient client,
            List<Adapter> adapters,
            Optional<LayoutSettings> layout,
            Optional<PluginSettings> devicePlugin,
            Optional<MpsSettings> mpsSettings) {
        this.settings = settings;
        this.client = client;
        own = new OwnResources(settings.state().resolve("resources"));
        node = thisNode(devicePlugin);
        LayoutBlocks withdrawals = layout.isPresent() ? LayoutBlocks.in(settings.state()) : LayoutBlocks.NONE;
        var passthrough = new Passthrough(settings.sys(), settings.proc());
        runtimeClasses = new RuntimeClasses(client);
        HostChecks checks =
                new HostChecks(host, settings.podUid(), runtimes, passthrough, settings.period(), nriStatus());
        machinery = new Machinery(
                settings,
                adapters,
                withdrawals,
                mpsSettings.map(MpsSettings::directory).map(MpsPause::in).orElse(MpsPause.NONE),
                node::isUnderMaintenance,
                checks::whyCdiIsIgnored,
                this::reportUnreadable);

        HealthBoard board = new HealthBoard(machinery.records, machinery.bus);
        Samples samples = new Samples(settings.period());
        Surveyor surveyor = machinery.surveyor(board, samples, host.passthrough());
        inventory = new Inventory(
                client, node, machinery.vendors, machinery.bus, surveyor, checks, settings.state(), settings.period());
        podResources = new PodResources(settings.kubeletDirectory());
        exporter = new Exporter(settings.node(), inventory::reports, samples, podResources, settings.period());
        layouts = layout.map(this::layouts);
        layoutLabels = new Loop(
                "remove the default layout label",
                settings.period(),
                new DefaultLayoutLabelCleaner(client, node)::reconcile);
        front = devicePlugin.map(this::front);
        guard = host.guard().map(guarding -> guard(guarding, Root.ofHost(host.root()), checks));

        stored = new StoredClaims(client, settings.node());
        recoveries =
                new Loop("recover the claims", settings.period(), machinery.recovery(node, stored, inventory)::run);
        mps = mpsSettings.map(
                its -> new MpsLoops(client, node, its, machinery.records, recoveries::nudge, settings.period()));
        plugin = kubeletPlugin(board);
        sockets = new Loop("serve the kubelet", settings.period(), this::maintainSockets);
    }

    private ThisNode thisNode(Optional<PluginSettings> devicePlugin) {
        return new ThisNode(
                client,
                settings.node(),
                new Seniority(settings.state().resolve("reporter.lock")),
                vendor -> devicePlugin
                        .map(its -> PluginFront.plugins(settings, its, own, vendor))
                        .orElse(Plugins.NONE));
    }

    private RuntimeGuard guard(GuardSettings guarding, Root host, HostChecks checks) {
        var context = new RuntimeGuard.Context(
                client, node, settings.podUid(), host, settings.proc(), settings.kubeletDirectory(), checks, runtimes);
        var hardware = new RuntimeGuard.Hardware(machinery.bus, machinery.vendors, machinery.exclusions);
        return new RuntimeGuard(guarding, context, hardware, settings.period());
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

    private LayoutReconciler layouts(LayoutSettings layout) {
        var machine = new LayoutReconciler.Machine(
                node, machinery.forLayouts(podResources, inventory), settings.state(), settings.bootId());
        return new LayoutReconciler(
                client, layout, machine, this::layoutsOfGroup, this::hasDefaultLayout, settings.period());
    }

    private PluginFront front(PluginSettings devicePlugin) {
        Scene scene = new Scene(client, node, inventory, machinery.vendors.named(devicePlugin.vendor()));
        Leases leases = new Leases(
                machinery.records,
                machinery.preparer,
                machinery.releaser,
                machinery.turns,
                scene::standing,
                inventory::review,
                exporter.timings(),
                settings.claimTimeout());
        return new PluginFront(
                settings, devicePlugin, scene, machinery.cards, leases, machinery.specs, own, podResources);
    }

    private KubeletPlugin kubeletPlugin(HealthBoard board) {
        Executor afterTheAnswer = CompletableFuture.delayedExecutor(REVIEW_DELAY_MILLIS, MILLISECONDS, Runnable::run);
        NodeClaims claims = new NodeClaims(
                stored,
                node,
                machinery.vendors,
                machinery.preparer,
                machinery.releaser,
                machinery.turns,
                cards -> afterTheAnswer.execute(() -> inventory.review(cards)));
        return new KubeletPlugin(
                SocketPaths.of(settings.kubeletDirectory(), settings.podUid()),
                exporter.timings().timed(claims),
                board,
                Names.pool(settings.node()),
                settings.claimTimeout());
    }

    private void reportUnreadable(String trouble) {
        LOG.error("{}", trouble);
        Events events = new Events(client, settings.node());
        // The finder may be a release, which must not wait for the API server.
        Thread.startVirtualThread(() -> events.warning(events.aboutNode(), "UnreadableClaimRecord", trouble));
    }

    /** Waits for neither the API server nor the vendor's driver: claims can be released without them. */
    void start() throws IOException {
        if (guard.isEmpty()) {
            RuntimeGuard.deleteCheckpoint(settings.kubeletDirectory());
        }
        guard.ifPresent(RuntimeGuard::start);
        inventory.start();
        node.start(() -> {
            guard.ifPresent(RuntimeGuard::review);
            inventory.reviewNode();
            layouts.ifPresent(LayoutReconciler::review);
            front.ifPresent(PluginFront::review);
        });
        layouts.ifPresentOrElse(LayoutReconciler::start, layoutLabels::start);
        front.ifPresent(PluginFront::start);
        sockets.start();
        recoveries.start();
        mps.ifPresent(MpsLoops::start);
    }

    /** Asks the API server for a claim that does not exist. */
    void warmUp() {
        WarmUp.inBackground(() -> stored.find(Rehearsal.CLAIM));
    }

    KubeletPlugin plugin() {
        return plugin;
    }

    Exporter exporter() {
        return exporter;
    }

    Optional<String> whyNotReady() {
        return plugin.whyNotReady()
                .or(() -> front.flatMap(PluginFront::whyNotReady))
                .or(() -> guard.flatMap(RuntimeGuard::whyNotReady));
    }

    private Optional<Boolean> hasDefaultLayout() {
        return front.flatMap(PluginFront::hasDefaultLayout);
    }

    private List<Layout> layoutsOfGroup() {
        return front.map(PluginFront::layouts).orElse(List.of());
    }

    /** In Device Plugin mode DRA is still served where it exists: a pod of the other mode cannot end without it. */
    private void maintainSockets() throws IOException {
        boolean dra = node.hasDra() || front.filter(PluginFront::isEnabled).isEmpty();
        plugin.maintain((dra && inventory.hasCards())
                || !machinery.records.uids().stream().allMatch(PluginNames::isPod));
    }

    @Override
    public void close() {
        sockets.close();
        plugin.close();
        front.ifPresent(PluginFront::close);
        mps.ifPresent(MpsLoops::close);
        recoveries.close();
        layouts.ifPresentOrElse(LayoutReconciler::close, layoutLabels::close);
        machinery.close();
        exporter.close();
        podResources.close();
        inventory.close();
        guard.ifPresent(RuntimeGuard::close);
        runtimeClasses.close();
        runtimes.close();
        node.close();
    }
}

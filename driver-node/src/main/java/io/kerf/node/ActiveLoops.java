package io.kerf.node;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.LabelScheme;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.plugin.PluginNames;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.node.checkpoint.ResourceNameStore;
import io.kerf.node.cluster.ManagementState;
import io.kerf.node.cluster.NodeWatch;
import io.kerf.node.cluster.Watch;
import io.kerf.node.deviceplugin.DevicePluginMode;
import io.kerf.node.deviceplugin.DevicePluginSettings;
import io.kerf.node.deviceplugin.RivalResourceCleaner;
import io.kerf.node.dra.ResourceClaimReader;
import io.kerf.node.gpu.NodeHardware;
import io.kerf.node.kubelet.DeviceManagerCheckpoint;
import io.kerf.node.kubelet.PodResources;
import io.kerf.node.labels.NodeLabeller;
import io.kerf.node.layout.DefaultLayoutLabelCleaner;
import io.kerf.node.layout.LayoutBlocks;
import io.kerf.node.layout.LayoutReconciler;
import io.kerf.node.layout.LayoutSettings;
import io.kerf.node.mps.MpsLoops;
import io.kerf.node.mps.MpsSettings;
import io.kerf.node.state.NodeSettings;
import io.kerf.node.state.NodeState;
import io.kerf.node.state.OperationTimer;
import io.kerf.node.state.ServedGpus;
import io.kerf.node.status.StatusReconciler;
import io.kerf.node.time.Loop;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The parts that write to the GPUs, the disk or the cluster. Only the active instance starts them. */
final class ActiveLoops implements AutoCloseable {
    private final StatusReconciler status;
    private final Loop claims;
    private final List<LayoutReconciler> layouts;
    private final Optional<Loop> defaultLabel;
    private final Optional<DevicePluginMode> pluginMode;
    private final Optional<MpsLoops> mps;
    private final List<Loop> labels;

    /** What they share with the parts that an instance on standby has too. */
    record Context(
            KubernetesClient client,
            NodeCore core,
            NodeWatch node,
            Watch<PhysicalGPU> objects,
            ResourceClaimReader reader,
            PodResources podResources,
            ResourceNameStore own,
            LayoutBlocks blocks,
            OperationTimer timer,
            List<Adapter> adapters) {}

    ActiveLoops(
            NodeSettings settings,
            Context context,
            List<LayoutSettings> layout,
            Optional<DevicePluginSettings> devicePlugin,
            Optional<MpsSettings> mpsSettings) {
        KubernetesClient client = context.client();
        NodeWatch node = context.node();
        NodeCore core = context.core();
        NodeState state = core.state();
        NodeHardware hardware = core.hardware();
        Duration period = settings.period();

        pluginMode = devicePlugin.map(its -> new DevicePluginMode(settings, its, pluginCore(context)));
        status = new StatusReconciler(
                client,
                node,
                state,
                hardware.vendors(),
                context.objects(),
                settings.state().resolve("physicalgpus"),
                report -> pluginMode.filter(mode -> mode.isPremature(report)).isPresent(),
                period);
        claims = new Loop("reconcile the claims", period, core.claimReconciler(settings, context.reader(), node)::run);
        layouts = layout.stream()
                .map(its -> new LayoutReconciler(
                        client,
                        its,
                        new LayoutReconciler.Machine(
                                node,
                                hardware,
                                state,
                                context.blocks(),
                                context.podResources(),
                                this::objectionToClaims),
                        () -> pluginMode.map(DevicePluginMode::layouts).orElse(List.of()),
                        () -> pluginMode.flatMap(DevicePluginMode::hasDefaultLayout),
                        period))
                .toList();
        defaultLabel = layout.stream().anyMatch(its -> its.labels().isPrimary())
                ? Optional.empty()
                : Optional.of(new Loop(
                        "remove the default layout label",
                        period,
                        new DefaultLayoutLabelCleaner(client, node)::reconcile));
        mps = mpsSettings.map(its -> new MpsLoops(client, node, its, state, claims::nudge, period));
        labels = context.adapters().stream()
                .flatMap(adapter ->
                        adapter.labels().map(scheme -> labelLoop(settings, context, adapter.vendor(), scheme)).stream())
                .toList();
    }

    /** Kerf stands in for this vendor's device plugin on the Node: it writes its labels, and erases the names that it left. */
    private static Loop labelLoop(NodeSettings settings, Context context, Vendor vendor, LabelScheme scheme) {
        var gpus = new ServedGpus(context.node(), context.core().state(), context.objects(), vendor);
        var cleaner = new RivalResourceCleaner(
                context.client(),
                vendor,
                context.podResources(),
                new DeviceManagerCheckpoint(settings.kubeletDirectory())::lists);
        var labeller = new NodeLabeller(
                settings,
                context.client(),
                context.node(),
                gpus,
                context.core().hardware().locks(),
                PluginNames.labelsAnnotation(vendor.name()));
        return new Loop("label the node for " + vendor.name(), settings.period(), () -> {
            labeller.describe(scheme);
            Optional<Node> node = context.node().get();
            if (node.isPresent()
                    && gpus.management() instanceof ManagementState.Managed
                    && !gpus.all().isEmpty()) {
                cleaner.clean(node.get());
            }
        });
    }

    private static DevicePluginMode.Core pluginCore(Context context) {
        NodeCore core = context.core();
        return new DevicePluginMode.Core(
                context.client(),
                context.node(),
                context.objects(),
                core.state(),
                core.hardware().locks(),
                core.preparer(),
                core.unpreparer(),
                core.cdi(),
                context.own(),
                context.podResources(),
                context.timer());
    }

    Optional<DevicePluginMode> pluginMode() {
        return pluginMode;
    }

    Optional<String> objectionToClaims(List<Vendor> vendors) {
        return pluginMode.flatMap(mode -> mode.objectionToClaims(vendors));
    }

    void start() {
        pluginMode.ifPresent(DevicePluginMode::start);
        status.start();
        claims.start();
        layouts.forEach(LayoutReconciler::start);
        defaultLabel.ifPresent(Loop::start);
        mps.ifPresent(MpsLoops::start);
        labels.forEach(Loop::start);
    }

    /** Tells them that the node's objects have changed. */
    void review() {
        status.review();
        labels.forEach(Loop::nudge);
        layouts.forEach(LayoutReconciler::review);
        pluginMode.ifPresent(DevicePluginMode::review);
    }

    @Override
    public void close() {
        mps.ifPresent(MpsLoops::close);
        claims.close();
        labels.forEach(Loop::close);
        layouts.forEach(LayoutReconciler::close);
        defaultLabel.ifPresent(Loop::close);
        pluginMode.ifPresent(DevicePluginMode::close);
        status.close();
    }
}

package io.kerf.node;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.Vendor;
import io.kerf.kube.resource.KubeletQuirk;
import io.kerf.node.cluster.NodeWatch;
import io.kerf.node.dra.NodeClaimHandler;
import io.kerf.node.dra.ResourceClaimReader;
import io.kerf.node.gpu.AdapterRegistry;
import io.kerf.node.gpu.ExcludedGpus;
import io.kerf.node.gpu.GpuLocks;
import io.kerf.node.gpu.ModeSwitcher;
import io.kerf.node.gpu.NodeHardware;
import io.kerf.node.gpu.Passthrough;
import io.kerf.node.gpu.PciBus;
import io.kerf.node.kubelet.KubeletPods;
import io.kerf.node.prepare.CdiHandler;
import io.kerf.node.prepare.ClaimReconciler;
import io.kerf.node.prepare.ClaimRepairer;
import io.kerf.node.prepare.MpsPause;
import io.kerf.node.prepare.Preparer;
import io.kerf.node.prepare.Unpreparer;
import io.kerf.node.state.NodeSettings;
import io.kerf.node.state.NodeState;
import io.kerf.node.state.OperationTimer;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** The node's state and hardware, and what prepares devices on them. None of it talks to the cluster or has a loop. */
record NodeCore(NodeState state, NodeHardware hardware, CdiHandler cdi, Preparer preparer, Unpreparer unpreparer) {
    /** @param hostObjection why the host could give no device to any container, if that is so */
    static NodeCore of(
            NodeSettings settings,
            NodeState state,
            List<Adapter> adapters,
            Predicate<Vendor> underMaintenance,
            Supplier<Optional<String>> hostObjection,
            Predicate<KubeletQuirk> kubelet,
            MpsPause pause) {
        var bus = new PciBus(
                settings.sys(), adapters.stream().map(Adapter::vendor).toList());
        var vendors = new AdapterRegistry(adapters, bus);
        var passthrough = new Passthrough(settings.sys(), settings.proc());
        var hardware = new NodeHardware(
                bus,
                vendors,
                new GpuLocks(vendors, underMaintenance, settings.callTimeout(), settings.clock()),
                new ExcludedGpus(settings.excluded()),
                passthrough,
                new ModeSwitcher(
                        settings.state().resolve("busy"),
                        passthrough::holdersOf,
                        settings.period().multipliedBy(3),
                        InstantSource.system()));
        var cdi =
                new CdiHandler(settings.cdiDirectory(), settings.state().resolve("metadata"), settings.dev(), kubelet);
        var unpreparer = new Unpreparer(state, hardware, cdi);
        return new NodeCore(
                state, hardware, cdi, new Preparer(state, hardware, cdi, unpreparer, hostObjection, pause), unpreparer);
    }

    NodeClaimHandler claims(
            ResourceClaimReader reader,
            NodeWatch node,
            Function<List<Vendor>, Optional<String>> earlierPlugin,
            OperationTimer timer) {
        return new NodeClaimHandler(
                reader, node, hardware.vendors(), state, preparer, unpreparer, earlierPlugin, timer);
    }

    ClaimReconciler claimReconciler(NodeSettings settings, ResourceClaimReader reader, NodeWatch node) {
        var repairer = new ClaimRepairer(state, cdi, preparer, unpreparer, settings.claimTimeout());
        return new ClaimReconciler(
                state,
                hardware,
                node,
                reader::find,
                new KubeletPods(settings.pods()),
                cdi,
                repairer,
                settings.claimTimeout());
    }
}

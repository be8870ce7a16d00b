package io.kerf.doctor;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciInfo;
import io.kerf.api.host.Finding;
import io.kerf.node.gpu.AdapterRegistry;
import io.kerf.node.gpu.ExcludedGpus;
import io.kerf.node.gpu.Passthrough;
import io.kerf.node.gpu.PciBus;
import io.kerf.node.gpu.ReadOnlyGpu;
import io.kerf.node.host.BootId;
import io.kerf.node.host.Cri;
import io.kerf.node.host.HostChecks;
import io.kerf.node.host.HostSettings;
import io.kerf.node.kubelet.SocketPaths;
import io.kerf.node.state.GpuBlocks;
import io.kerf.node.state.GpuPreview;
import io.kerf.node.state.NodeState;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.Stream;

/**
 * One look at a node, from the files that anyone can read to the calls that may hang.
 *
 * @param unopened the vendors whose drivers would change the host on being opened, each with the reason
 */
record NodeInspection(
        NodeFiles site,
        HostSettings host,
        List<Adapter> adapters,
        Map<Vendor, String> unopened,
        Assumptions assumptions,
        Report report) {

    /** The report names no machine. */
    static final String NODE = "node";

    void run() throws IOException, InterruptedException {
        SystemSection.print(site, report);
        Path sys = site.local(site.sysRoot());
        Passthrough passthrough = new Passthrough(sys, site.local(site.procRoot()));
        PciBus bus = new PciBus(sys, adapters.stream().map(Adapter::vendor).toList());
        AdapterRegistry vendors = new AdapterRegistry(adapters, bus);
        try (Cri runtimes = new Cri()) {
            var checks = new HostChecks(host, site.podUid(), runtimes, passthrough, Duration.ofHours(1));
            ExcludedGpus exclusions = new ExcludedGpus(site.excluded());
            report.section("Checks");
            List<PciInfo> found = scan(bus, vendors);
            Stream<Finding> ofGpus = found.stream()
                    .filter(pci -> exclusions.whyExcluded(pci.address()).isEmpty())
                    .flatMap(pci -> checks.of(vendors.of(pci.address()), pci.address()).stream());
            Stream.concat(checks.ofNode().stream(), ofGpus).distinct().forEach(report::finding);
            List<InspectedGpu> gpus =
                    found.isEmpty() ? List.of() : examine(found, vendors, preview(exclusions, passthrough, checks));
            if (!gpus.isEmpty()) {
                GpuSection.print(gpus, adapters, passthrough, report);
                SliceSection.print(gpus, assumptions, report);
                EditSection.print(gpus, report);
            }
            if (site.cuda()) {
                CudaSection.print(gpus, site, report);
            }
        }
    }

    private List<PciInfo> scan(PciBus bus, AdapterRegistry vendors) {
        String subject = "PCI bus";
        try {
            List<PciInfo> found = bus.scan();
            String names = vendors.all().stream().map(Vendor::name).collect(Collectors.joining(" or "));
            report.finding(
                    found.isEmpty()
                            ? Finding.problem(subject, "NoCards", "the PCI bus has no %s GPU".formatted(names))
                            : Finding.ok(
                                    subject, "has %d GPU%s".formatted(found.size(), found.size() == 1 ? "" : "s")));
            return found;
        } catch (IOException e) {
            report.finding(Finding.problem(subject, "NoSysfs", String.valueOf(e.getMessage())));
            return List.of();
        }
    }

    private GpuPreview preview(ExcludedGpus exclusions, Passthrough passthrough, HostChecks checks) throws IOException {
        return new GpuPreview(NODE, readOnlyState(), exclusions, passthrough, checks, unopened);
    }

    /** Without the checkpoints, the partitions that Kerf has made pass for fixed ones. */
    private NodeState readOnlyState() throws IOException {
        String subject = "claim records";
        var state = new NodeState(
                site.local(SocketPaths.pluginDirectory(site.kubeletDirectory())),
                site.local(site.cdiDirectory()),
                site.local(site.procRoot().resolve(BootId.PATH)),
                GpuBlocks.NONE,
                trouble -> report.finding(Finding.problem(subject, "UnreadableClaimRecord", trouble)));
        try {
            state.load();
            report.finding(Finding.ok(
                    subject, "%d found".formatted(state.checkpoints().all().size())));
        } catch (IOException e) {
            report.finding(Finding.unknown(
                    subject, "CheckFailed", "cannot be read, so every partition counts as fixed: " + e));
        }
        return state;
    }

    /** Twice, because a GPU's link group is known only once its peers have been inspected. */
    private List<InspectedGpu> examine(List<PciInfo> found, AdapterRegistry vendors, GpuPreview preview) {
        List<InspectedGpu> first = atOnce(
                found,
                pci -> InspectedGpu.by(preview, pci, new ReadOnlyGpu(vendors, pci.address(), site.callTimeout())));
        return atOnce(first, each -> each.gpu() == null ? each : each.again(preview));
    }

    /** So that a driver which hangs costs one timeout, and not one for each GPU. */
    private static <T, R> List<R> atOnce(List<T> gpus, Function<T, R> work) {
        return gpus.stream().gather(Gatherers.mapConcurrent(gpus.size(), work)).toList();
    }
}

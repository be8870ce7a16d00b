package io.kerf.doctor;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciInfo;
import io.kerf.api.host.Finding;
import io.kerf.node.hardware.Exclusions;
import io.kerf.node.hardware.Onlooker;
import io.kerf.node.hardware.PciBus;
import io.kerf.node.hardware.Vendors;
import io.kerf.node.health.Examiner;
import io.kerf.node.host.HostChecks;
import io.kerf.node.host.HostSettings;
import io.kerf.node.inventory.Preview;
import io.kerf.node.kubelet.Cri;
import io.kerf.node.kubelet.SocketPaths;
import io.kerf.node.records.ClaimRecords;
import io.kerf.node.records.Ledger;
import io.kerf.node.vfio.Passthrough;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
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
record Visit(
        Site site,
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
        PciBus bus = new PciBus(
                sys, adapters.stream().map(adapter -> adapter.vendor().pciId()).toList());
        Vendors vendors = new Vendors(adapters, bus);
        try (Cri runtimes = new Cri()) {
            var checks = new HostChecks(host, site.podUid(), runtimes, passthrough, Duration.ofHours(1));
            Exclusions exclusions = new Exclusions(site.excluded());
            report.section("Checks");
            List<PciInfo> found = scan(bus, vendors);
            Stream<Finding> ofCards = found.stream()
                    .filter(pci -> exclusions.whyExcluded(pci.address()).isEmpty())
                    .flatMap(pci -> checks.of(vendors.of(pci.address()), pci.address()).stream());
            Stream.concat(checks.ofNode().stream(), ofCards).distinct().forEach(report::finding);
            List<Examined> cards =
                    found.isEmpty() ? List.of() : examine(found, vendors, preview(exclusions, passthrough, checks));
            if (!cards.isEmpty()) {
                CardSection.print(cards, adapters, passthrough, report);
                SliceSection.print(cards, assumptions, report);
                EditSection.print(cards, report);
            }
            if (site.cuda()) {
                CudaSection.print(cards, site, report);
            }
        }
    }

    private List<PciInfo> scan(PciBus bus, Vendors vendors) {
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

    private Preview preview(Exclusions exclusions, Passthrough passthrough, HostChecks checks) throws IOException {
        Path state = site.local(SocketPaths.pluginDirectory(site.kubeletDirectory()));
        Path bootId = site.local(site.procRoot().resolve("sys/kernel/random/boot_id"));
        Examiner examiner = new Examiner(state.resolve("health"), bootId, InstantSource.system());
        return new Preview(NODE, ledger(state, bootId), exclusions, examiner, passthrough, checks, unopened);
    }

    /** Without the records, the partitions that Kerf has cut pass for fixed ones. */
    private Ledger ledger(Path state, Path bootId) {
        String subject = "claim records";
        try {
            Ledger ledger = new ClaimRecords(
                            state.resolve("claims"),
                            site.local(site.cdiDirectory()),
                            bootId,
                            trouble -> report.finding(Finding.problem(subject, "UnreadableClaimRecord", trouble)))
                    .ledger();
            report.finding(
                    Finding.ok(subject, "%d found".formatted(ledger.records().size())));
            return ledger;
        } catch (IOException e) {
            report.finding(Finding.unknown(
                    subject, "CheckFailed", "cannot be read, so every partition counts as fixed: " + e));
            return new Ledger(List.of());
        }
    }

    /** Twice, because a GPU's link group is known only once its peers have been inspected. */
    private List<Examined> examine(List<PciInfo> found, Vendors vendors, Preview preview) {
        List<Examined> first = atOnce(
                found, pci -> Examined.by(preview, pci, new Onlooker(vendors, pci.address(), site.callTimeout())));
        return atOnce(first, each -> each.card() == null ? each : each.again(preview));
    }

    /** So that a driver which hangs costs one timeout, and not one for each GPU. */
    private static <T, R> List<R> atOnce(List<T> cards, Function<T, R> work) {
        return cards.stream()
                .gather(Gatherers.mapConcurrent(cards.size(), work))
                .toList();
    }
}

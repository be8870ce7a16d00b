package io.kerf.node.inventory;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.DnsNames;
import io.kerf.api.Names;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.node.cluster.Standing;
import io.kerf.node.cluster.ThisNode;
import io.kerf.node.cluster.Watch;
import io.kerf.node.hardware.PciBus;
import io.kerf.node.hardware.Vendors;
import io.kerf.node.host.HostChecks;
import io.kerf.node.time.Loop;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows the PCI bus. Each GPU is reported by a loop of its own, so that one that hangs delays no other. */
public final class Inventory implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Inventory.class);

    private final KubernetesClient client;
    private final ThisNode node;
    private final Vendors vendors;
    private final PciBus bus;
    private final Surveyor surveyor;
    private final HostChecks host;
    private final Duration period;
    private final Watch<PhysicalGPU> objects;
    private final MetadataStore added;
    private final Loop scans;
    private final Map<PciInfo, Reporting> reporters = new ConcurrentHashMap<>();
    private volatile @Nullable List<PciInfo> cards;

    private record Reporting(CardReporter reporter, Loop loop) {}

    public Inventory(
            KubernetesClient client,
            ThisNode node,
            Vendors vendors,
            PciBus bus,
            Surveyor surveyor,
            HostChecks host,
            Path state,
            Duration period) {
        this.client = client;
        this.node = node;
        this.vendors = vendors;
        this.bus = bus;
        this.surveyor = surveyor;
        this.host = host;
        this.period = period;
        this.added = new MetadataStore(state.resolve("physicalgpus"));
        this.objects = new Watch<>(client.resources(PhysicalGPU.class)
                .withLabel(Names.NODE_LABEL, DnsNames.labelValue(node.name()))
                .runnableInformer(0)
                .addEventHandler(added));
        this.scans = new Loop("take the node's inventory", period, this::reconcile);
    }

    /** Fails if the PCI bus cannot be read. */
    public void start() throws IOException {
        scan();
        scans.start();
        objects.start(this::reviewNode);
    }

    /** The node's PhysicalGPUs; empty until the API server has listed them. */
    public Optional<List<PhysicalGPU>> objects() {
        return objects.isSynced() ? Optional.of(objects.list()) : Optional.empty();
    }

    public void onChange(Runnable listener) {
        objects.onAnyChange(listener);
    }

    public boolean hasCards() {
        List<PciInfo> found = cards;
        return found != null && !found.isEmpty();
    }

    /** The last look at each GPU. It waits for nothing. */
    public List<CardReport> reports() {
        return reporters.values().stream()
                .flatMap(reporting -> reporting.reporter().report().stream())
                .toList();
    }

    /** Empty if the GPU did not answer at the last look, or was not asked. */
    public Optional<Card> lastSeen(PciAddress address) {
        return reporters.entrySet().stream()
                .filter(reporting -> reporting.getKey().address().equals(address))
                .findFirst()
                .flatMap(reporting -> reporting.getValue().reporter().report())
                .map(CardReport::card);
    }

    /** Has the bus, the node's labels and every GPU looked at soon. */
    public void reviewNode() {
        scans.nudge();
        reporters.values().forEach(reporting -> reporting.loop().nudge());
    }

    /** Has these GPUs looked at soon. */
    public void review(Collection<PciAddress> addresses) {
        reporters.forEach((pci, reporting) -> {
            if (addresses.contains(pci.address())) {
                reporting.loop().nudge();
            }
        });
    }

    private List<PciInfo> scan() throws IOException {
        List<PciInfo> found = bus.scan();
        if (found.isEmpty() && !found.equals(cards)) {
            LOG.info(
                    "node {} has no {} GPU; idling until one appears",
                    node.name(),
                    vendors.all().stream().map(Vendor::name).collect(Collectors.joining(" or ")));
        }
        cards = found;
        return found;
    }

    private void reconcile() throws IOException, AdapterException {
        List<PciInfo> found = scan();
        if (!node.isKnown()) {
            return;
        }
        if (objects.isSynced()) {
            assignReporters(found);
        }
        List<PciAddress> present = found.stream().map(PciInfo::address).toList();
        surveyor.reviewExclusions(present);
        try {
            deleteDeparted(found);
            node.setVendorLabels(served(present));
        } finally {
            surveyor.dropUnneededDrivers(present, node::standing);
        }
        added.flush();
    }

    /** A vendor's DaemonSets go with its label, so that stays through maintenance and while claims need them. */
    private List<Vendor> served(List<PciAddress> present) throws IOException {
        List<Vendor> withCards = vendors.of(present);
        List<Vendor> withClaims = vendors.of(surveyor.heldCards());
        return vendors.all().stream()
                .filter(withCards::contains)
                .filter(vendor -> !(node.standing(vendor) instanceof Standing.Rival) || withClaims.contains(vendor))
                .toList();
    }

    private void assignReporters(List<PciInfo> found) {
        for (PciInfo pci : List.copyOf(reporters.keySet())) {
            if (!found.contains(pci)) {
                requireNonNull(reporters.remove(pci)).loop().close();
            }
        }
        for (PciInfo pci : found) {
            if (!reporters.containsKey(pci)) {
                Vendor vendor = vendors.of(pci.address());
                CardObject object = new CardObject(client, objects, added, node, vendor.name(), pci.address());
                CardReporter reporter = new CardReporter(pci, vendor, node, surveyor, host, object);
                Loop loop = new Loop("report GPU " + pci.address(), period, reporter::refresh);
                reporters.put(pci, new Reporting(reporter, loop));
                loop.start();
            }
        }
    }

    private void deleteDeparted(List<PciInfo> found) {
        List<String> names = found.stream()
                .map(pci -> PhysicalGPU.name(node.name(), pci.address()))
                .toList();
        for (PhysicalGPU gpu : objects.list()) {
            if (!names.contains(gpu.getMetadata().getName()) && !gpu.isMarkedForDeletion()) {
                client.resource(gpu).delete();
                LOG.info(
                        "deleted PhysicalGPU {}: its GPU has left the PCI bus, or has no adapter any more",
                        gpu.getMetadata().getName());
            }
        }
    }

    @Override
    public void close() {
        scans.close();
        reporters.values().forEach(reporting -> reporting.loop().close());
        objects.close();
    }
}

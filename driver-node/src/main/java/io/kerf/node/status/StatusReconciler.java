package io.kerf.node.status;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.kerf.api.Names;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciInfo;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.node.cluster.ManagementState;
import io.kerf.node.cluster.NodeWatch;
import io.kerf.node.cluster.Watch;
import io.kerf.node.gpu.AdapterRegistry;
import io.kerf.node.state.GpuReport;
import io.kerf.node.state.NodeState;
import io.kerf.node.time.Loop;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the API server true to the node's state. It has a thread of its own, so that an outage holds up no poll of a GPU. */
public final class StatusReconciler implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StatusReconciler.class);

    private final KubernetesClient client;
    private final NodeWatch node;
    private final NodeState state;
    private final AdapterRegistry vendors;
    private final Watch<PhysicalGPU> objects;
    private final Predicate<GpuReport> isPremature;
    private final MetadataStore metadata;
    private final Map<PciInfo, PhysicalGpuWriter> writers = new HashMap<>();
    private final Loop loop;

    /**
     * Writes nothing until it is started.
     *
     * @param directory for what administrators have put on the PhysicalGPUs
     * @param isPremature whether a report has to wait for a later round
     */
    public StatusReconciler(
            KubernetesClient client,
            NodeWatch node,
            NodeState state,
            AdapterRegistry vendors,
            Watch<PhysicalGPU> objects,
            Path directory,
            Predicate<GpuReport> isPremature,
            Duration period) {
        this.client = client;
        this.node = node;
        this.state = state;
        this.vendors = vendors;
        this.objects = objects;
        this.isPremature = isPremature;
        this.metadata = new MetadataStore(directory);
        this.loop = new Loop("report the GPUs", period, this::reconcile);
    }

    public void start() {
        objects.addHandler(metadata);
        objects.onAnyChange(loop::nudge);
        state.onChange(loop::nudge);
        loop.start();
    }

    /** Has the objects looked at soon. */
    public void review() {
        loop.nudge();
    }

    /** A write that is refused holds up no other. */
    private void reconcile() throws IOException {
        OwnerReference owner = node.asOwner().orElse(null);
        if (owner == null || !node.isKnown()) {
            return;
        }
        List<GpuReport> reports = state.reports();
        List<PciInfo> present = state.present();
        writers.keySet().retainAll(present);
        List<Runnable> writes = new ArrayList<>();
        List<GpuReport> ripe = reports.stream().filter(isPremature.negate()).toList();
        ripe.forEach(report -> writes.add(() -> writer(report).publish(owner, report.status())));
        writes.add(() -> deleteDeparted(present));
        writes.add(() -> labelNode(served(present), reports));
        RuntimeException failure = null;
        for (Runnable write : writes) {
            try {
                write.run();
            } catch (KubernetesClientException | UncheckedIOException e) {
                failure = e;
            }
        }
        metadata.flush();
        if (failure != null) {
            throw failure;
        }
        if (ripe.size() == reports.size()) {
            loop.rest();
        }
    }

    private void labelNode(List<Vendor> served, List<GpuReport> reports) {
        node.setInventoryLabels(
                served,
                reports.stream()
                        .filter(report -> served.stream().map(Vendor::name).anyMatch(report.vendor()::equals))
                        .map(GpuReport::status)
                        .toList());
    }

    private PhysicalGpuWriter writer(GpuReport report) {
        return writers.computeIfAbsent(
                report.status().pciInfo(),
                pci -> new PhysicalGpuWriter(client, objects, metadata, node, report.vendor(), pci.address()));
    }

    /** A vendor's DaemonSets go with its label, so that stays through maintenance and while claims need them. */
    private List<Vendor> served(List<PciInfo> present) {
        List<Vendor> withClaims = vendors.of(state.checkpoints().all().stream()
                .flatMap(checkpoint -> checkpoint.gpus().stream())
                .distinct()
                .toList());
        return vendors.all().stream()
                .filter(vendor ->
                        present.stream().anyMatch(pci -> pci.vendorID().equals(vendor.pciId())))
                .filter(vendor -> isServed(vendor) || withClaims.contains(vendor))
                .toList();
    }

    private boolean isServed(Vendor vendor) {
        return switch (node.management(vendor)) {
            case ManagementState.Managed _, ManagementState.Maintenance _ -> true;
            case ManagementState.OtherDriver _ -> false;
            case ManagementState.Unknown _ -> node.labels().containsKey(Names.VENDOR_LABEL_PREFIX + vendor.name());
        };
    }

    private void deleteDeparted(List<PciInfo> present) {
        List<String> names = present.stream()
                .map(pci -> PhysicalGPU.name(node.name(), pci.address()))
                .toList();
        for (PhysicalGPU object : objects.list()) {
            if (!names.contains(object.getMetadata().getName()) && !object.isMarkedForDeletion()) {
                client.resource(object).delete();
                LOG.info(
                        "deleted PhysicalGPU {}: its GPU has left the PCI bus, or has no adapter any more",
                        object.getMetadata().getName());
            }
        }
    }

    @Override
    public void close() {
        loop.close();
    }
}

package io.kerf.node.status;

import static java.net.HttpURLConnection.HTTP_CONFLICT;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.kerf.api.DnsNames;
import io.kerf.api.Names;
import io.kerf.api.device.PciAddress;
import io.kerf.kube.runtime.EventRecorder;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.node.cluster.NodeWatch;
import io.kerf.node.cluster.Watch;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One GPU's PhysicalGPU in the API server, with its Events. Used by one thread. */
public final class PhysicalGpuWriter {
    private final KubernetesClient client;
    private final Watch<PhysicalGPU> watch;
    private final MetadataStore added;
    private final String vendor;
    private final String name;
    private final EventRecorder events;

    /** The versions that our own writes replaced. While the watch shows one of them, it is behind. */
    private final Set<String> replaced = new HashSet<>();

    /** The object's version and the status that were last found to agree. */
    private String settledVersion = "";

    private @Nullable PhysicalGPUStatus settledStatus;

    public PhysicalGpuWriter(
            KubernetesClient client,
            Watch<PhysicalGPU> watch,
            MetadataStore added,
            NodeWatch node,
            String vendor,
            PciAddress address) {
        this.client = client;
        this.watch = watch;
        this.added = added;
        this.vendor = vendor;
        this.name = PhysicalGPU.name(node.name(), address);
        this.events = EventRecorder.ofNode(client, node.name());
    }

    /** Writes what differs. */
    public void publish(OwnerReference owner, PhysicalGPUStatus status) {
        try {
            write(owner, status);
        } catch (KubernetesClientException e) {
            if (e.getCode() != HTTP_CONFLICT && e.getCode() != HTTP_NOT_FOUND) {
                throw e;
            }
            // Someone else wrote in between. A second clash is left to the next refresh.
            write(owner, status);
        }
    }

    private void write(OwnerReference owner, PhysicalGPUStatus status) {
        PhysicalGPU stored = current();
        if (stored != null
                && stored.getMetadata().getResourceVersion().equals(settledVersion)
                && status.equals(settledStatus)
                && stored.hasOwnerReferenceFor(owner.getUid())) {
            return;
        }
        ObjectMeta metadata = metadata(stored, owner, status);
        if (stored == null) {
            stored = client.resource(object(metadata, null)).create();
        } else if (!metadata.equals(stored.getMetadata())) {
            replaced.add(stored.getMetadata().getResourceVersion());
            stored = client.resource(object(metadata, stored.getStatus())).update();
        }
        if (!status.equals(stored.getStatus())) {
            replaced.add(stored.getMetadata().getResourceVersion());
            client.resource(object(stored.getMetadata(), status)).updateStatus();
            announce(stored, status);
        } else {
            settledVersion = stored.getMetadata().getResourceVersion();
            settledStatus = status;
        }
    }

    private void announce(PhysicalGPU before, PhysicalGPUStatus after) {
        for (StatusEvent change : StatusEvent.between(before.getStatus(), after)) {
            if (change.warning()) {
                events.warning(EventRecorder.about(before), change.reason(), change.message());
            } else {
                events.normal(EventRecorder.about(before), change.reason(), change.message());
            }
        }
    }

    private @Nullable PhysicalGPU current() {
        Optional<PhysicalGPU> cached = watch.get(name)
                .filter(gpu -> !replaced.contains(gpu.getMetadata().getResourceVersion()));
        if (cached.isPresent()) {
            replaced.clear();
            return cached.get();
        }
        return client.resources(PhysicalGPU.class).withName(name).get();
    }

    private ObjectMeta metadata(@Nullable PhysicalGPU stored, OwnerReference owner, PhysicalGPUStatus status) {
        ObjectMetaBuilder metadata = stored == null ? added.restore(name) : new ObjectMetaBuilder(stored.getMetadata());
        label(metadata, vendor, status);
        if (!metadata.hasMatchingOwnerReference(each -> owner.getUid().equals(each.getUid()))) {
            metadata.removeMatchingFromOwnerReferences(each -> owner.getKind().equals(each.getKind()))
                    .addToOwnerReferences(owner);
        }
        return metadata.build();
    }

    /** The object as it would be created, but for its owner. */
    public static PhysicalGPU draft(String vendor, PhysicalGPUStatus status) {
        ObjectMetaBuilder metadata = new ObjectMetaBuilder()
                .withName(PhysicalGPU.name(
                        status.nodeInfo().nodeName(), status.pciInfo().address()));
        label(metadata, vendor, status);
        return object(metadata.build(), status);
    }

    private static void label(ObjectMetaBuilder metadata, String vendor, PhysicalGPUStatus status) {
        metadata.addToLabels(
                        Names.NODE_LABEL, DnsNames.labelValue(status.nodeInfo().nodeName()))
                .addToLabels(Names.VENDOR_LABEL, vendor);
        if (status.capabilities() == null) {
            metadata.removeFromLabels(Names.DEVICE_LABEL);
        } else {
            String model =
                    status.capabilities().productName().replaceFirst("(?i)^" + Pattern.quote(vendor) + "\\b", "");
            metadata.addToLabels(Names.DEVICE_LABEL, DnsNames.slug(model));
        }
    }

    private static PhysicalGPU object(ObjectMeta metadata, @Nullable PhysicalGPUStatus status) {
        PhysicalGPU gpu = new PhysicalGPU();
        gpu.setMetadata(metadata);
        gpu.setStatus(status);
        return gpu;
    }
}

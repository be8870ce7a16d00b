package io.kerf.node.labels;

import static java.net.HttpURLConnection.HTTP_CONFLICT;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.DevicePluginScheme;
import io.kerf.api.adapter.LabelScheme;
import io.kerf.api.device.PciAddress;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.node.cluster.ManagementState;
import io.kerf.node.cluster.NodeWatch;
import io.kerf.node.gpu.GpuLocks;
import io.kerf.node.gpu.LockedGpuSet;
import io.kerf.node.state.NodeSettings;
import io.kerf.node.state.ServedGpu;
import io.kerf.node.state.ServedGpus;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one vendor's labels on the Node. Used by one thread. */
public final class NodeLabeller {
    private static final Logger LOG = LoggerFactory.getLogger(NodeLabeller.class);

    /** A minute. Nothing tells when a GPU moves to another NVLink clique. */
    private static final int DETAILS_PERIODS = 12;

    private final KubernetesClient client;
    private final NodeWatch watch;
    private final ServedGpus served;
    private final String annotation;
    private final GpuLocks gpus;
    private final Duration timeout;
    private final Duration detailsPeriod;
    private Deadline nextDetails;
    private boolean settled;
    private final Map<PciAddress, PluginGpu> askedAs = new HashMap<>();
    private final Map<PciAddress, Map<String, String>> details = new HashMap<>();
    private final Map<PciAddress, String> failures = new HashMap<>();

    /** The Node's {@code annotation} lists the labels that this has written. */
    public NodeLabeller(
            NodeSettings settings,
            KubernetesClient client,
            NodeWatch watch,
            ServedGpus served,
            GpuLocks gpus,
            String annotation) {
        this.client = client;
        this.watch = watch;
        this.served = served;
        this.annotation = annotation;
        this.gpus = gpus;
        this.timeout = settings.callTimeout();
        this.detailsPeriod = settings.period().multipliedBy(DETAILS_PERIODS);
        this.nextDetails = Deadline.after(detailsPeriod);
    }

    /** Writes labels that only describe the GPUs, unless the vendor's own feature discovery does. */
    public void describe(LabelScheme scheme) throws AdapterException {
        run(scheme, true);
    }

    /** Writes labels that also say how Kerf offers the GPUs, which no other program knows. */
    public void enforce(LabelScheme scheme) throws AdapterException {
        run(scheme, false);
    }

    /** Whether the last round found the labels right, and no GPU has to be asked again soon. */
    public boolean isSettled() {
        return settled;
    }

    private void run(LabelScheme scheme, boolean givesWay) throws AdapterException {
        settled = false;
        Node node = watch.get().orElse(null);
        if (node == null || !served.isKnown()) {
            return;
        }
        ObjectMeta metadata = node.getMetadata();
        ManagementState management = served.management();
        if (management instanceof ManagementState.OtherDriver) {
            // The API server would go on refusing pods that the other plugin may serve.
            apply(node, NodeLabelPatch.withoutLimits(metadata));
        }
        if (!(management instanceof ManagementState.Managed)) {
            return;
        }
        List<ServedGpu> all = served.all();
        details.keySet().retainAll(all.stream().map(ServedGpu::address).toList());
        if (nextDetails.hasPassed()) {
            askedAs.keySet().removeIf(address -> !served.isPassedThrough(address));
            nextDetails = Deadline.after(detailsPeriod);
        }
        all.forEach(this::refreshDetails);
        if (!all.isEmpty() && details.isEmpty() && all.stream().noneMatch(ServedGpu::ready)) {
            // The driver is away. The labels stay as it last told them.
            return;
        }
        Map<String, String> wanted = all.isEmpty() ? Map.of() : scheme.labels(ServedGpu.gpus(all), details);
        settled = !apply(
                        node,
                        givesWay && NodeLabelPatch.areDiscovered(metadata, wanted)
                                ? NodeLabelPatch.discovered(metadata)
                                : wanted)
                && all.stream().allMatch(gpu -> gpu.description().equals(askedAs.get(gpu.address())));
    }

    /** False if there was nothing to change. */
    private boolean apply(Node node, Map<String, String> wanted) {
        Optional<String> changes = NodeLabelPatch.patch(node.getMetadata(), annotation, wanted);
        try {
            changes.ifPresent(patch -> client.resource(node).patch(PatchContext.of(PatchType.JSON_MERGE), patch));
        } catch (KubernetesClientException e) {
            // The node has changed meanwhile, and the next round will see how.
            if (e.getCode() != HTTP_CONFLICT) {
                throw e;
            }
        }
        return changes.isPresent();
    }

    /** Within a period, a GPU is asked again only once it has changed or been away, or if its answer was incomplete. */
    private void refreshDetails(ServedGpu gpu) {
        PciAddress address = gpu.address();
        if (!gpu.ready()) {
            askedAs.remove(address);
        }
        if (details.containsKey(address) && (!gpu.ready() || gpu.description().equals(askedAs.get(address)))) {
            return;
        }
        try (LockedGpuSet locked = gpus.lock(List.of(address), Deadline.after(timeout))) {
            Map<String, String> answer = locked.get(address).labelDetails();
            failures.remove(address);
            Map<String, String> known = new HashMap<>(answer);
            if (answer.containsKey(DevicePluginScheme.INCOMPLETE)) {
                // One failed query must not take a label off the node.
                details.getOrDefault(address, Map.of()).forEach(known::putIfAbsent);
            } else {
                askedAs.put(address, gpu.description());
            }
            details.put(address, known);
        } catch (AdapterException | IOException | TimeoutException e) {
            // The PhysicalGPU of a GPU that is not ready tells why.
            String cause = String.valueOf(e.getMessage());
            if (gpu.ready() && !cause.equals(failures.put(address, cause))) {
                LOG.warn("the node's labels lack the details of GPU {}: {}", address, cause);
            }
        }
    }
}

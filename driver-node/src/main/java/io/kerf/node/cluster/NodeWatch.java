package io.kerf.node.cluster;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.OwnerReferenceBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.api.Names;
import io.kerf.api.adapter.Vendor;
import io.kerf.kube.resource.KubeletQuirk;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.node.time.Deadline;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The Node that this process runs on, its pods, and the slices that other drivers publish for it. */
public final class NodeWatch implements AutoCloseable {
    private final KubernetesClient client;
    private final String name;

    private final Function<Vendor, LocalPlugins> plugins;
    private final Watch<Node> node;
    private final Watch<ResourceSlice> foreignSlices;
    private final PodWatch pods;
    private final Set<Vendor> assumed = ConcurrentHashMap.newKeySet();

    public NodeWatch(KubernetesClient client, String name, PodWatch pods, Function<Vendor, LocalPlugins> plugins) {
        this.pods = pods;
        this.plugins = plugins;
        this.client = client;
        this.name = name;

        this.node = new Watch<>(client.nodes().withName(name).runnableInformer(0));
        this.foreignSlices = new Watch<>(client.resources(ResourceSlice.class)
                .withField("spec.nodeName", name)
                .withoutField("spec.driver", Names.DRIVER)
                .runnableInformer(0));
    }

    public void start(Runnable onChange) {
        pods.onRivalsChange(onChange);
        node.start(onChange);
        foreignSlices.start(onChange);
    }

    public String name() {
        return name;
    }

    public PodWatch pods() {
        return pods;
    }

    public Optional<Node> get() {
        return node.get(name);
    }

    /** Whether API server and kubelet both have the stable DRA API, which came with 1.34. */
    public boolean hasDra() {
        return foreignSlices.isServed() && !has(KubeletQuirk.LACKS_STABLE_DRA);
    }

    /** False until the node is known. */
    public boolean has(KubeletQuirk quirk) {
        return get().filter(quirk::isOn).isPresent();
    }

    public boolean isKnown() {
        return node.get(name).isPresent() && foreignSlices.isSynced();
    }

    /** Waits for the API server's first answers, which the kubelet's first call may overtake. */
    public boolean awaitKnown(Deadline deadline) {
        return node.awaitSync(deadline) && foreignSlices.awaitSync(deadline) && isKnown();
    }

    public ManagementState management(Vendor vendor) {
        Optional<List<String>> rivalPods = pods.rivals(vendor);
        return node.get(name)
                .filter(_ -> foreignSlices.isSynced())
                .map(found -> ManagementState.of(
                        vendor, found, foreignSlices.list(), rivalPods.orElse(List.of()), plugins.apply(vendor)))
                .filter(state -> rivalPods.isPresent() || !(state instanceof ManagementState.Managed))
                .orElseGet(ManagementState.Unknown::new);
    }

    /** Lets the vendor's GPUs be polled and allocated until the API server shows the node, since they last were. */
    public void assumeManaged(Vendor vendor) {
        assumed.add(vendor);
    }

    public boolean assumesAnyManaged() {
        return !assumed.isEmpty();
    }

    /** For what an instance that had lost the API server would go on doing, and that needs nothing else of the Node. */
    public ManagementState managementOrAssumed(Vendor vendor) {
        ManagementState known = management(vendor);
        return known instanceof ManagementState.Unknown
                        && assumed.contains(vendor)
                        && plugins.apply(vendor).rivalSockets().isEmpty()
                ? new ManagementState.Managed()
                : known;
    }

    public boolean isUnderMaintenance(Vendor vendor) {
        // The labels first, since the search for another plugin lists a folder.
        return get().filter(found -> ManagementState.byLabels(vendor, found) instanceof ManagementState.Maintenance)
                        .isPresent()
                && management(vendor) instanceof ManagementState.Maintenance;
    }

    /** Free only if it is for each of them. */
    public ManagementState management(List<Vendor> vendors) {
        return vendors.stream()
                .map(this::management)
                .filter(management -> !(management instanceof ManagementState.Managed))
                .findFirst()
                .orElseGet(ManagementState.Managed::new);
    }

    /** Those of these UIDs whose pods have succeeded or failed. None while the API server does not answer. */
    public static Set<String> finishedPods(KubernetesClient client, String node, Set<String> uids) {
        try {
            return client.pods().inAnyNamespace().withField("spec.nodeName", node).list().getItems().stream()
                    .filter(pod -> pod.getStatus() != null
                            && List.of("Succeeded", "Failed")
                                    .contains(String.valueOf(pod.getStatus().getPhase())))
                    .map(pod -> pod.getMetadata().getUid())
                    .filter(uids::contains)
                    .collect(Collectors.toSet());
        } catch (KubernetesClientException _) {
            return Set.of();
        }
    }

    /** Empty until the node is known. */
    public Optional<OwnerReference> asOwner() {
        return node.get(name)
                .map(found -> new OwnerReferenceBuilder()
                        .withApiVersion("v1")
                        .withKind("Node")
                        .withName(name)
                        .withUid(found.getMetadata().getUid())
                        .withController(true)
                        .build());
    }

    public Map<String, String> labels() {
        return node.get(name).map(found -> found.getMetadata().getLabels()).orElse(Map.of());
    }

    /** Makes the labels name these vendors and devices and no other, if they do not already. */
    public void setInventoryLabels(List<Vendor> served, List<PhysicalGPUStatus> gpus) {
        node.get(name).ifPresent(found -> {
            Map<String, @Nullable String> changes =
                    InventoryLabels.changes(found.getMetadata().getLabels(), served, gpus);
            if (!changes.isEmpty()) {
                ObjectNode patch = JsonMapper.shared().createObjectNode();
                changes.forEach(patch.putObject("metadata").putObject("labels")::put);
                client.resource(found).patch(PatchContext.of(PatchType.JSON_MERGE), patch.toString());
            }
        });
    }

    @Override
    public void close() {
        node.close();
        foreignSlices.close();
        pods.close();
    }
}

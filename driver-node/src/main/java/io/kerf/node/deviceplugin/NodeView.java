package io.kerf.node.deviceplugin;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toMap;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciInfo;
import io.kerf.api.state.Owner;
import io.kerf.kube.v1alpha1.ConditionReason;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.node.checkpoint.ResourceNameStore;
import io.kerf.node.cluster.ManagementState;
import io.kerf.node.cluster.NodeWatch;
import io.kerf.node.state.GpuReport;
import io.kerf.node.state.NodeState;
import io.kerf.node.state.ServedGpu;
import io.kerf.node.state.ServedGpus;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The node, as far as it concerns one vendor's resources. The GPUs are as the node's own state has them. */
final class NodeView {
    private final KubernetesClient client;
    private final NodeWatch node;
    private final NodeState state;
    private final ServedGpus gpus;
    private final Vendor vendor;
    private final ResourceNameStore own;

    NodeView(KubernetesClient client, NodeWatch node, NodeState state, ServedGpus gpus, ResourceNameStore own) {
        this.own = own;
        this.client = client;
        this.node = node;
        this.state = state;
        this.gpus = gpus;
        this.vendor = gpus.vendor();
    }

    KubernetesClient client() {
        return client;
    }

    NodeWatch node() {
        return node;
    }

    /** Whether each GPU has been polled since another driver last had it. */
    boolean hasPolledAll() {
        return state.present().stream()
                .filter(pci -> pci.vendorID().equals(vendor.pciId()))
                .allMatch(pci -> state.report(pci.address())
                        .filter(report -> ConditionReason.of(report.status().conditions(), PhysicalGPUStatus.MANAGED)
                                != ConditionReason.OTHER_DRIVER)
                        .isPresent());
    }

    /** Has every GPU polled soon. */
    void refreshGpus() {
        state.refresh(state.present().stream().map(PciInfo::address).toList());
    }

    Vendor vendor() {
        return vendor;
    }

    /** Whether the API server has shown the node and its PhysicalGPUs since this process started. */
    boolean isKnown() {
        return gpus.isKnown() && !(management() instanceof ManagementState.Unknown);
    }

    ManagementState management() {
        return gpus.management();
    }

    ManagementState managementOrAssumed() {
        return node.managementOrAssumed(vendor);
    }

    /** By PCI address. */
    Map<String, Boolean> cordons() {
        return gpus.cordons();
    }

    /** Goes by what an earlier instance knew, until the API server shows otherwise. */
    void assumeManaged(Map<String, Boolean> lastCordons) {
        gpus.assumeCordons(lastCordons);
        node.assumeManaged(vendor);
    }

    boolean hasGpus() {
        return !served().isEmpty();
    }

    /** Whether some GPU could be partitioned, and none is but for a claim. */
    boolean isUnpartitioned() {
        List<ServedGpu> served = served();
        return served.stream()
                        .anyMatch(each -> each.description().capabilities().partitionSupport() != null)
                && served.stream()
                        .noneMatch(each -> each.changing() || each.description().partitioned());
    }

    List<ServedGpu> served() {
        return gpus.all();
    }

    /** As {@link #served}, but also those that have no PhysicalGPU yet, and with no regard to cordons. */
    List<ServedGpu> polled() {
        return state.reports().stream()
                .filter(report -> report.vendor().equals(vendor.name()))
                .flatMap(report -> ServedGpu.of(report.status(), false, List.of()).stream())
                .toList();
    }

    /** Whether each pod that a device plugin has given a device of the GPU is among the report's holders. */
    boolean showsAllPods(GpuReport report) {
        return state.checkpoints().all().stream()
                .filter(checkpoint -> checkpoint.owner() instanceof Owner.PluginDevice
                        && checkpoint.gpus().contains(report.address()))
                .allMatch(checkpoint -> report.checkpoints().all().stream()
                        .anyMatch(seen ->
                                seen.owner().uid().equals(checkpoint.owner().uid())));
    }

    /** An adapter need not list the names that it offers among those of other plugins. */
    boolean isVendors(String resource) {
        try {
            ResourceNameStore.Names names = own.get();
            return names.advertised().contains(resource)
                    || names.withdrawn().contains(resource)
                    || vendor.rivalResources().stream().anyMatch(resource::startsWith);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Of the vendor's resources. */
    Map<String, Long> capacity() {
        return node
                .get()
                .flatMap(found -> Optional.ofNullable(found.getStatus()))
                .map(status -> status.getCapacity())
                .orElse(Map.of())
                .entrySet()
                .stream()
                .filter(resource -> isVendors(resource.getKey()))
                .collect(toMap(
                        Map.Entry::getKey,
                        resource -> resource.getValue().getNumericalAmount().longValue()));
    }

    /** Asks the API server each time, since a cache could lack a pod that the kubelet already has. */
    List<Pod> pods() {
        return client.pods()
                .inAnyNamespace()
                .withField("spec.nodeName", node.name())
                .list()
                .getItems();
    }

    List<NodePod> nodePods() {
        return pods().stream().map(pod -> NodePod.of(pod, this::isVendors)).toList();
    }

    /** The pods that the kubelet has not started, in the order in which it admits them. */
    List<NodePod> arriving() {
        return pods().stream()
                .filter(pod -> !NodePod.isFinished(pod)
                        && (pod.getStatus() == null || pod.getStatus().getStartTime() == null))
                .sorted(comparing(pod -> String.valueOf(pod.getMetadata().getCreationTimestamp())))
                .map(pod -> NodePod.of(pod, this::isVendors))
                .toList();
    }
}

package io.kerf.controller.admission.pod;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Quantity;
import io.kerf.controller.admission.quota.NamespaceQuotas;
import io.kerf.controller.admission.quota.Quota;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.scheduler.NodeConstraints;
import io.kerf.controller.snapshot.Gpu;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * Decides what becomes of a pod that asks by a vendor's names, in a namespace that has not opted in. A pod without its
 * limit is lost to every device plugin, so Kerf takes only one that it must and that it knows it can run.
 *
 * @param pluginNodes those on which a device plugin has any of the names
 * @param kerfNodes the others that have the vendor's GPUs
 * @param gpus finds those that Kerf serves on a node
 */
public record VendorRoute(
        Catalog catalog,
        VendorNames names,
        List<Node> pluginNodes,
        List<Node> kerfNodes,
        Function<String, List<Gpu>> gpus) {
    /** Kueue chooses the pod's nodes only as it lifts this. */
    static final String KUEUE_GATE = "kueue.x-k8s.io/admission";

    public enum Choice {
        LEAVE,
        /** It goes through {@link PodAdmission}. */
        TAKE,
        /**
         * It gets the {@link PluginNodeAffinity}. A quota would refuse its claim on Kerf's nodes, which the scheduler
         * learns only after it has chosen one, and forgets before it chooses again.
         */
        KEEP_ON_PLUGIN
    }

    /**
     * Sorts the cluster's nodes, by the vendor's names in their capacities.
     *
     * @param withGpus the names of those that have a PhysicalGPU of the vendor
     */
    public static VendorRoute of(
            Catalog catalog,
            VendorNames names,
            List<Node> nodes,
            Set<String> withGpus,
            Function<String, List<Gpu>> gpus) {
        return new VendorRoute(
                catalog,
                names,
                nodes.stream().filter(node -> runsPlugin(node, names, gpus)).toList(),
                nodes.stream()
                        .filter(node ->
                                withGpus.contains(node.getMetadata().getName()) && !runsPlugin(node, names, gpus))
                        .toList(),
                gpus);
    }

    /** A name is at zero after its plugin has left, but also after a restart of the kubelet. Only Kerf's taking over tells. */
    public static boolean runsPlugin(Node node, VendorNames names, Function<String, List<Gpu>> gpus) {
        Collection<Quantity> amounts = node.getStatus().getCapacity().entrySet().stream()
                .filter(each -> names.covers(each.getKey()))
                .map(Map.Entry::getValue)
                .toList();
        return amounts.stream().anyMatch(amount -> amount.getNumericalAmount().signum() > 0)
                || (!amounts.isEmpty()
                        && gpus.apply(node.getMetadata().getName()).stream()
                                .noneMatch(gpu -> gpu.vendor().equals(names.vendor())));
    }

    /** The quotas are those of the pod's namespace. */
    public Choice choose(PodSummary pod, List<Quota> quotas) {
        return choose(pod, quotas, quotas.stream().anyMatch(Quota::isGpuQuota));
    }

    private Choice choose(PodSummary pod, List<Quota> quotas, boolean keepsToSizes) {
        var asked = VendorRequests.parse(pod, catalog, names);
        // It comes again, since another webhook has added to it.
        if (!asked.requests().generatedClaims().isEmpty()) {
            return Choice.TAKE;
        }
        if (isForHami(pod) && pod.nodeName().isEmpty()) {
            // On Kerf's nodes the scheduler would serve the count, and drop the rest.
            if (isKeptOnPlugin(pod)) {
                return Choice.LEAVE;
            }
            return canOnlyRunOnKerf(pod.constraints()) ? Choice.TAKE : Choice.KEEP_ON_PLUGIN;
        }
        if (asked.isMalformed() || !pod.nodeName().isEmpty()) {
            return Choice.LEAVE;
        }
        if (mustTake(pod, asked, keepsToSizes)) {
            return Choice.TAKE;
        }
        return onlyAPluginMayServe(pod, asked, quotas) && !avoidsKerf(pod) && !isKeptOnPlugin(pod)
                ? Choice.KEEP_ON_PLUGIN
                : Choice.LEAVE;
    }

    /** Whether a stored pod would get another route if it were created now. */
    public boolean needsNewPod(PodSummary pod, List<Quota> quotas) {
        var asked = VendorRequests.parse(pod, catalog, names);
        if (pod.labelKeys().contains(PluginNodeAffinity.ADDED_LABEL) && isKeptOnPlugin(pod)) {
            return isForHami(pod)
                    ? canOnlyRunOnKerf(new PluginNodeAffinity(names).removedFrom(pod.constraints()))
                    : !asked.searched().isEmpty() && !onlyAPluginMayServe(pod, asked, quotas);
        }
        return asked.requests().generatedClaims().isEmpty() && choose(pod, quotas, false) != Choice.LEAVE;
    }

    private boolean isForHami(PodSummary pod) {
        return new HamiNames(names).areIn(pod) && !isRivals();
    }

    /** Whether another driver's DeviceClass has the name of a whole GPU. */
    public boolean isRivals() {
        return catalog.findResource(names.gpu()) instanceof Catalog.Lookup.Found found
                && found.offer().hasRival();
    }

    /** Whether another driver or a device plugin has the names anywhere. */
    public boolean isContested() {
        return isRivals() || !pluginNodes.isEmpty();
    }

    private boolean canOnlyRunOnKerf(NodeConstraints pod) {
        return pluginNodes.stream().noneMatch(pod::includes)
                && kerfNodes.stream().anyMatch(pod::includes);
    }

    private boolean isKeptOnPlugin(PodSummary pod) {
        return new PluginNodeAffinity(names).isIn(pod);
    }

    private boolean onlyAPluginMayServe(PodSummary pod, VendorRequests asked, List<Quota> quotas) {
        NamespaceQuotas covering = NamespaceQuotas.of(catalog, quotas).covering(pod.quotaSubject());
        return asked.searched().stream()
                .map(GpuRequest::resource)
                .anyMatch(
                        resource -> covering.escapeByLimit(resource).isPresent() && hasPlugin(resource.resourceName()));
    }

    /** @param keepsToSizes whether a GPUQuota needs a claim of the pod's own for that, which is no reason to evict one */
    private boolean mustTake(PodSummary pod, VendorRequests asked, boolean keepsToSizes) {
        List<GpuRequest> requests = asked.requests().byResource();
        return !asked.hasUnknownName()
                && (!asked.canKeepLimits()
                        || (keepsToSizes
                                && requests.stream()
                                        .anyMatch(request ->
                                                request.found().sizesMiB().size() > 1)))
                && requests.stream().noneMatch(request -> request.resource().hasRival())
                && !pod.schedulingGates().contains(KUEUE_GATE)
                && pluginNodes.stream().noneMatch(pod.constraints()::includes)
                && kerfNodes.stream()
                        .filter(pod.constraints()::includes)
                        .anyMatch(node -> requests.stream()
                                .allMatch(request -> request.count() <= capacity(request.resource(), node)));
    }

    /** Whether a device plugin has the resource on any node. */
    private boolean hasPlugin(String resource) {
        return pluginNodes.stream()
                .anyMatch(node -> node.getStatus().getCapacity().containsKey(resource));
    }

    /** As one does that selects a device plugin's pool, even while that is scaled to zero. */
    public boolean avoidsKerf(PodSummary pod) {
        return !kerfNodes.isEmpty() && kerfNodes.stream().noneMatch(pod.constraints()::includes);
    }

    public int capacity(GpuResource resource, Node node) {
        return catalog.capacity(resource, gpus.apply(node.getMetadata().getName()));
    }
}

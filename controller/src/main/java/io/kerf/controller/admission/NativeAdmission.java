package io.kerf.controller.admission;

import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.webhook.Verdict;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/**
 * Checks a pod that asks by a vendor's names and that {@link VendorRoute} has left as it is. It may be meant for a node of the
 * vendor's own plugin, so it is never changed, and refused only if it would get past a quota or stop the scheduler on
 * Kerf's nodes.
 *
 * @param servedByOthers whether the pod may get a resource from a device plugin, which is none of Kerf's hardware
 */
record NativeAdmission(Catalog catalog, List<Quota> quotas, Predicate<String> servedByOthers) {
    private static final String OPT_IN = "label the namespace " + VendorNames.NAMESPACE_LABEL + "=true";

    Verdict decide(JsonNode pod) {
        VendorLimits limits;
        try {
            limits = VendorLimits.of(pod, catalog);
        } catch (Refusal _) {
            // A malformed quantity is for the API server to refuse.
            return Verdict.allow(List.of());
        }
        // VendorPodPolicy refuses such a pod if the node is Kerf's.
        if (!pod.at("/spec/nodeName").asString("").isEmpty()) {
            return Verdict.allow(List.of());
        }
        List<Demand> demands = limits.searched();
        Quotas covering = new Quotas(catalog, quotas).covering(pod);
        Optional<String> escape = demands.stream()
                .filter(demand -> !servedByOthers.test(demand.offer().resourceName()))
                .flatMap(demand -> covering.escapeByLimit(demand.offer()).stream())
                .findFirst();
        if (escape.isPresent()) {
            return new Verdict.Denied(escape.get());
        }
        List<String> warnings = new ArrayList<>();
        limits.inflated().stream()
                .map(demand ->
                        "on Kerf's nodes this pod takes %d of %s, not %d, since init containers do not borrow; %s"
                                .formatted(demand.total(), demand.offer().resourceName(), demand.count(), OPT_IN))
                .forEach(warnings::add);
        double visits = limits.visits();
        if (visits > Search.TIMEOUT && !choosesNodes(pod)) {
            return new Verdict.Denied(
                    slow(demands) + ", ask for fewer, or keep the pod off Kerf's nodes with a node selector");
        }
        if (visits > Search.LIMIT) {
            warnings.add(slow(demands));
        }
        return Verdict.allow(warnings);
    }

    private static boolean choosesNodes(JsonNode pod) {
        return !pod.at("/spec/nodeSelector").isEmpty()
                || pod.at("/spec/affinity/nodeAffinity").has("requiredDuringSchedulingIgnoredDuringExecution");
    }

    private static String slow(Collection<Demand> demands) {
        return "the scheduler's search for %s on a node of Kerf's that is just short can hold up every other pod; %s"
                .formatted(demands.stream().map(Demand::toString).collect(Collectors.joining(" and ")), OPT_IN);
    }
}

package io.kerf.controller.pending;

import io.kerf.controller.capacity.DeviceAvailability;
import io.kerf.controller.snapshot.TaintRule;
import io.kerf.controller.snapshot.UnavailableReason;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;

/**
 * The GPUs of a pod's nodes that withhold a device from it, in words.
 *
 * @param reasons one for each GPU
 * @param taints the rules whose taints the pod does not tolerate
 */
record UnavailableGpus(List<UnavailableReason> reasons, List<TaintRule> taints) {
    private static final int MOST_RULES = 2;

    static UnavailableGpus wantedBy(ClusterFit cluster) {
        List<UnavailableReason> reasons = new ArrayList<>();
        Map<String, TaintRule> taints = new TreeMap<>();
        for (NodeFit node : cluster.open()) {
            Map<String, UnavailableReason> byGpu = new HashMap<>();
            for (DeviceAvailability device : node.candidates().toList()) {
                if (device.unavailable() != null) {
                    byGpu.merge(
                            device.gpu().name(), device.unavailable(), BinaryOperator.minBy(Comparator.naturalOrder()));
                    device.taints().forEach(rule -> taints.putIfAbsent(rule.name(), rule));
                }
            }
            reasons.addAll(byGpu.values());
            if (node.availability().gpus().isEmpty()) {
                reasons.addAll(node.availability().undescribed());
            }
        }
        return new UnavailableGpus(reasons, List.copyOf(taints.values()));
    }

    static UnavailableGpus undescribedIn(ClusterFit cluster) {
        return new UnavailableGpus(
                cluster.open().stream()
                        .flatMap(node -> node.availability().undescribed().stream())
                        .toList(),
                List.of());
    }

    /** Sentences, each after a space. A PhysicalGPU says nothing of taints. */
    String advice() {
        return (reasons.stream()
                                .allMatch(reason ->
                                        reason == UnavailableReason.TAINTED || reason == UnavailableReason.OTHER_MODE)
                        ? ""
                        : " An administrator can see why with kubectl describe physicalgpus.")
                + (reasons.contains(UnavailableReason.OTHER_MODE)
                        ? " Ask for what kubectl get physicalgpus shows, or have the node labelled with another layout."
                        : "")
                + (taints.isEmpty() ? "" : " A taint holds until its rule is deleted, unless the claim tolerates it.");
    }

    /** Such as "1 GPU is unhealthy and 2 GPUs are cordoned". Empty if there are none. */
    @Override
    public String toString() {
        return reasons.stream()
                .collect(Collectors.groupingBy(each -> each, TreeMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .map(each -> each.getValue()
                        + (each.getValue() == 1 ? " GPU is " : " GPUs are ")
                        + each.getKey()
                        + (each.getKey() == UnavailableReason.TAINTED ? " by " + rules() : ""))
                .collect(Collectors.joining(" and "));
    }

    private String rules() {
        return taints.stream().limit(MOST_RULES).map(TaintRule::toString).collect(Collectors.joining(", "))
                + (taints.size() > MOST_RULES ? " and %d more".formatted(taints.size() - MOST_RULES) : "");
    }
}

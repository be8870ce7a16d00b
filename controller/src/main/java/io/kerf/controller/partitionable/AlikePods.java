package io.kerf.controller.partitionable;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Pod;
import io.kerf.controller.pending.MigDemand;
import io.kerf.controller.scheduler.SchedulingFailure;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Sorts the pending pods into groups of like ones. */
final class AlikePods {
    /** Each group costs memory for every node. A namespace's other pods wait until some of these have gone. */
    static final int MOST_GROUPS_PER_NAMESPACE = 256;

    /** The newest first, because the older ones have had their turn, and may be pods that can never run. */
    private static final Comparator<Pod> FIRST_SERVED = Comparator.comparingInt(AlikePods::priority)
            .thenComparing(pod -> requireNonNullElse(pod.getMetadata().getCreationTimestamp(), ""))
            .thenComparing(pod -> pod.getMetadata().getUid())
            .reversed();

    private AlikePods() {}

    /** The scheduler's message for each pod, by group and UID. The namespaces with the fewest groups come first. */
    static Map<WaitingGroup.Key, Map<String, String>> group(
            List<Pod> pods, Function<Pod, Optional<MigDemand>> demands) {
        Map<String, Map<WaitingGroup.Key, Map<String, String>>> byNamespace = new HashMap<>();
        pods.stream()
                .sorted(FIRST_SERVED)
                .forEachOrdered(pod -> demands.apply(pod).ifPresent(demand -> {
                    var key = new WaitingGroup.Key(pod.getMetadata().getNamespace(), priority(pod), demand);
                    var groups = byNamespace.computeIfAbsent(key.namespace(), _ -> new LinkedHashMap<>());
                    if (groups.size() < MOST_GROUPS_PER_NAMESPACE || groups.containsKey(key)) {
                        groups.computeIfAbsent(key, _ -> new HashMap<>())
                                .put(
                                        pod.getMetadata().getUid(),
                                        SchedulingFailure.messageOf(pod).orElse(""));
                    }
                }));
        Map<WaitingGroup.Key, Map<String, String>> all = new LinkedHashMap<>();
        byNamespace.values().stream().sorted(Comparator.comparingInt(Map::size)).forEachOrdered(all::putAll);
        return all;
    }

    private static int priority(Pod pod) {
        return requireNonNullElse(pod.getSpec().getPriority(), 0);
    }
}

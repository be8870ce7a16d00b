package io.kerf.node.deviceplugin;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.node.checkpoint.ResourceNameStore;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * Winds down a resource that is no longer offered. It stays registered, with no devices, until its capacity is zero and
 * its pods have gone, since the kubelet will not restart a container whose plugin it has forgotten. Then its name is
 * erased from the Node, which the kubelet never does: the scheduler of 1.34 takes a name on a Node, even at zero, to be
 * a device plugin's, and will not serve it there by DRA.
 *
 * <p>The Node shows capacity late, so a zero there counts only once the empty list has had time to arrive. A plugin that
 * hung up before would leave the kubelet posting its last list for five minutes, under a name that is no longer Kerf's.
 */
final class StaleResourceCleaner {
    /** The kubelet keeps writing the name of a departed plugin's resource for five minutes. */
    private static final Duration KUBELET_MEMORY = Duration.ofMinutes(6);

    private static final Duration BETWEEN_ERASURES = Duration.ofSeconds(30);

    private final Predicate<String> isRemembered;
    private final Duration statusDelay;
    private final Map<String, Instant> emptiedAt = new HashMap<>();
    private final Map<String, Instant> withdrawnAt = new HashMap<>();
    private Instant nextErasure = Instant.MIN;

    /**
     * @param isRemembered whether the kubelet still has a resource as a plugin's, as far as that can be seen
     * @param statusDelay how long the Node may take to show what the kubelet has been told
     */
    StaleResourceCleaner(Predicate<String> isRemembered, Duration statusDelay) {
        this.isRemembered = isRemembered;
        this.statusDelay = statusDelay;
    }

    /** @param erase the names to take off the Node now */
    record Step(ResourceNameStore.Names names, Set<String> erase) {}

    /**
     * With {@code dra}, an erased name attracts pods. So those that another plugin has left are erased too, but none
     * while the kubelet still takes it for a plugin's: it would fail those pods for good.
     */
    Step next(
            ResourceNameStore.Names before,
            Set<String> offered,
            Map<String, Long> capacity,
            Predicate<String> inUse,
            boolean dra,
            Instant now) {
        Set<String> advertised = new HashSet<>(offered);
        Set<String> withdrawn = new HashSet<>(before.withdrawn());
        for (String resource : before.advertised()) {
            boolean needed =
                    !hasSettled(resource, now) || capacity.getOrDefault(resource, 0L) != 0 || inUse.test(resource);
            (needed ? advertised : withdrawn).add(resource);
        }
        withdrawn.removeAll(advertised);
        emptiedAt.keySet().retainAll(advertised);
        emptiedAt.keySet().removeAll(offered);
        withdrawnAt.keySet().retainAll(withdrawn);
        withdrawn.removeIf(resource -> isForgotten(resource, now) && !capacity.containsKey(resource));

        Set<String> erase = new HashSet<>(dra ? capacity.keySet() : withdrawn);
        erase.removeAll(advertised);
        erase.removeIf(resource -> now.isBefore(nextErasure) || capacity.getOrDefault(resource, -1L) != 0);
        if (dra) {
            erase.removeIf(inUse.or(isRemembered));
            erase.removeIf(resource -> withdrawn.contains(resource) && !isForgotten(resource, now));
        }
        if (!erase.isEmpty()) {
            nextErasure = now.plus(BETWEEN_ERASURES);
        }
        return new Step(new ResourceNameStore.Names(advertised, withdrawn), erase);
    }

    static void erase(KubernetesClient client, Node node, Set<String> resources) {
        ObjectNode patch = JsonMapper.shared().createObjectNode();
        ObjectNode status = patch.putObject("status");
        for (String list : List.of("capacity", "allocatable")) {
            resources.forEach(status.putObject(list)::putNull);
        }
        client.resource(node).subresource("status").patch(PatchContext.of(PatchType.JSON_MERGE), patch.toString());
    }

    private boolean hasSettled(String advertised, Instant now) {
        return !now.isBefore(emptiedAt.computeIfAbsent(advertised, _ -> now).plus(statusDelay));
    }

    private boolean isForgotten(String withdrawn, Instant now) {
        return now.isAfter(withdrawnAt.computeIfAbsent(withdrawn, _ -> now).plus(KUBELET_MEMORY));
    }
}

package io.kerf.node.deviceplugin;

import static java.util.Comparator.comparing;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Ranks MPS devices by whether a container would have to wait there. The kubelet does not say for which pod it asks, so
 * that is taken to be the oldest which it has yet to admit. A wrong guess costs only the wait.
 */
final class TenantPreference {
    /** The best first. The namespace's own devices come before idle ones, which are so left for other namespaces. */
    enum Rank {
        SAME_POD,
        SAME_NAMESPACE,
        IDLE,
        OTHER_NAMESPACE
    }

    private final Map<String, Rank> byUuid = new HashMap<>();

    /** @param pods those that the kubelet has not started, the oldest first */
    TenantPreference(String resource, PodMatcher kubelet, List<NodePod> pods, boolean acrossNamespaces) {
        Optional<NodePod> asking = pods.stream()
                .filter(pod -> pod.demand().containsKey(resource) && kubelet.unlisted(pod) > 0)
                // The kubelet finishes one pod before the next, so one that has some of its devices is the one.
                .min(comparing(
                        pod -> kubelet.listed().stream().noneMatch(user -> pod.is(user.namespace(), user.pod()))));
        for (PodMatcher.Listed user : kubelet.listed()) {
            if (asking.filter(pod -> pod.is(user.namespace(), user.pod())).isPresent()) {
                byUuid.merge(user.source().uuid(), Rank.SAME_POD, TenantPreference::together);
            } else if (!acrossNamespaces) {
                boolean own = asking.filter(pod -> pod.namespace().equals(user.namespace()))
                        .isPresent();
                byUuid.merge(
                        user.source().uuid(),
                        own ? Rank.SAME_NAMESPACE : Rank.OTHER_NAMESPACE,
                        TenantPreference::together);
            }
        }
    }

    /** A pod's containers share a {@code /dev/shm} only on one device, which is worth a wait. */
    private static Rank together(Rank one, Rank other) {
        return one == Rank.SAME_POD || other == Rank.SAME_POD ? Rank.SAME_POD : Collections.max(List.of(one, other));
    }

    Rank of(String uuid) {
        return byUuid.getOrDefault(uuid, Rank.IDLE);
    }
}

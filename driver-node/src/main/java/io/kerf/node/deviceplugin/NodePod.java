package io.kerf.node.deviceplugin;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerExtendedResourceRequest;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A pod of this node, as the API server has it.
 *
 * @param demand the least number of devices of each of the vendor's resources that the kubelet keeps for it
 */
record NodePod(String namespace, String name, String uid, boolean finished, Map<String, Long> demand) {
    static NodePod of(Pod pod, Predicate<String> isVendors) {
        Map<String, Long> lasting = new HashMap<>();
        Map<String, Long> peak = new HashMap<>();
        for (Container init : pod.getSpec().getInitContainers()) {
            boolean sidecar = "Always".equals(init.getRestartPolicy());
            limits(init, isVendors).forEach((resource, count) -> {
                peak.merge(resource, lasting.getOrDefault(resource, 0L) + count, Math::max);
                lasting.merge(resource, sidecar ? count : 0, Long::sum);
            });
        }
        for (Container container : pod.getSpec().getContainers()) {
            limits(container, isVendors).forEach((resource, count) -> lasting.merge(resource, count, Long::sum));
        }
        lasting.forEach((resource, count) -> peak.merge(resource, count, Math::max));
        claimed(pod).forEach(peak::remove);

        return new NodePod(
                pod.getMetadata().getNamespace(),
                pod.getMetadata().getName(),
                pod.getMetadata().getUid(),
                isFinished(pod),
                peak);
    }

    static boolean isFinished(Pod pod) {
        return pod.getStatus() != null
                && List.of("Succeeded", "Failed")
                        .contains(String.valueOf(pod.getStatus().getPhase()));
    }

    /** The resources that the scheduler has served by a claim, and that no device plugin is asked for. */
    private static Stream<String> claimed(Pod pod) {
        return Stream.ofNullable(pod.getStatus())
                .flatMap(status -> Stream.ofNullable(status.getExtendedResourceClaimStatus()))
                .flatMap(claim -> claim.getRequestMappings().stream())
                .map(ContainerExtendedResourceRequest::getResourceName);
    }

    private static Map<String, Long> limits(Container container, Predicate<String> isVendors) {
        Map<String, Long> counts = new HashMap<>();
        if (container.getResources() != null) {
            container.getResources().getLimits().forEach((resource, quantity) -> {
                if (isVendors.test(resource)) {
                    counts.put(resource, quantity.getNumericalAmount().longValue());
                }
            });
        }
        return counts;
    }

    boolean is(String otherNamespace, String otherName) {
        return namespace.equals(otherNamespace) && name.equals(otherName);
    }
}

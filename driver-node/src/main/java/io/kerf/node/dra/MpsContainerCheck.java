package io.kerf.node.dra;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodExtendedResourceClaimStatus;
import io.fabric8.kubernetes.api.model.PodResourceClaim;
import io.fabric8.kubernetes.api.model.PodResourceClaimStatus;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestAllocationResult;
import io.kerf.kube.resource.Claim;
import io.kerf.node.prepare.AllocatedDevice;
import io.kerf.node.prepare.Allocation;
import io.kerf.node.prepare.ClaimException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an MPS share alone in its container. A process talks to one daemon, has one set of limits, and sees only that
 * daemon's device, so anything else given to the container would be silently lost.
 */
final class MpsContainerCheck {
    static final String RULE = "a container with an MPS share can use no other GPU or share;"
            + " ask for one larger share, or use a container for each";

    /** Reads another claim in the pod's namespace. */
    interface OtherClaims {
        @Nullable
        Claim named(String name) throws ClaimException;
    }

    /** An empty request stands for all of the claim's. */
    private record Use(String claim, String request) {
        boolean covers(String claimName, String requestName) {
            return claim.equals(claimName) && (request.isEmpty() || request.equals(requestName));
        }
    }

    private MpsContainerCheck() {}

    static void check(Allocation allocation, Pod pod, OtherClaims others) throws ClaimException {
        String own = allocation.owner().name();
        for (Container container : Stream.concat(
                        pod.getSpec().getInitContainers().stream(), pod.getSpec().getContainers().stream())
                .toList()) {
            List<Use> uses = uses(pod, container);
            List<AllocatedDevice> devices = allocation.devices().stream()
                    .filter(allocated -> uses.stream().anyMatch(use -> use.covers(own, allocated.request())))
                    .toList();
            if (devices.stream().anyMatch(AllocatedDevice::isMpsShare)) {
                List<String> names = new ArrayList<>();
                devices.forEach(
                        allocated -> names.add(describe(allocated.device().toString(), own)));
                names.addAll(devicesOfOthers(own, uses, others));
                if (names.size() > 1) {
                    throw new ClaimException("container \"%s\" of pod %s has %s, but %s"
                            .formatted(
                                    container.getName(),
                                    pod.getMetadata().getName(),
                                    String.join(" and ", names),
                                    RULE));
                }
            }
        }
    }

    private static List<String> devicesOfOthers(String own, List<Use> uses, OtherClaims others) throws ClaimException {
        Set<String> names = new LinkedHashSet<>(uses.stream().map(Use::claim).toList());
        names.remove(own);
        List<String> devices = new ArrayList<>();
        for (String name : names) {
            for (DeviceRequestAllocationResult result : results(others.named(name))) {
                if (uses.stream().anyMatch(use -> use.covers(name, AllocationParser.parent(result.getRequest())))) {
                    devices.add(describe(result.getDevice(), name));
                }
            }
        }
        return devices;
    }

    private static List<DeviceRequestAllocationResult> results(@Nullable Claim claim) {
        return claim == null ? List.of() : claim.results();
    }

    private static String describe(String device, String claim) {
        return "%s (claim %s)".formatted(device, claim);
    }

    /** The claims that the container names, and the one that the scheduler made for its extended resources. */
    private static List<Use> uses(Pod pod, Container container) {
        List<Use> uses = new ArrayList<>();
        if (container.getResources() != null) {
            for (var reference : container.getResources().getClaims()) {
                String request = reference.getRequest() == null ? "" : reference.getRequest();
                claimName(pod, reference.getName()).ifPresent(claim -> uses.add(new Use(claim, request)));
            }
        }
        PodExtendedResourceClaimStatus extended =
                pod.getStatus() == null ? null : pod.getStatus().getExtendedResourceClaimStatus();
        if (extended != null) {
            extended.getRequestMappings().stream()
                    .filter(mapping -> mapping.getContainerName().equals(container.getName()))
                    .forEach(mapping -> uses.add(new Use(extended.getResourceClaimName(), mapping.getRequestName())));
        }
        return uses;
    }

    private static Optional<String> claimName(Pod pod, String entry) {
        List<PodResourceClaimStatus> generated =
                pod.getStatus() == null ? List.of() : pod.getStatus().getResourceClaimStatuses();
        return Stream.concat(
                        pod.getSpec().getResourceClaims().stream()
                                .filter(claim -> claim.getName().equals(entry))
                                .map(PodResourceClaim::getResourceClaimName),
                        generated.stream()
                                .filter(status -> status.getName().equals(entry))
                                .map(PodResourceClaimStatus::getResourceClaimName))
                .filter(name -> name != null)
                .findFirst();
    }
}

package io.kerf.node.dra;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestAllocationResult;
import io.kerf.api.device.DeviceName;
import io.kerf.kube.config.DeviceConfig;
import io.kerf.kube.config.DeviceConfig.Kind;
import io.kerf.kube.config.VfioOffer;
import io.kerf.kube.config.VfioOffer.Mode;
import io.kerf.kube.resource.AllocatedConfig;
import io.kerf.kube.resource.Claim;
import io.kerf.node.prepare.ClaimException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Decides whether a request's GPU is passed through. Only the request's own class can allow that, and only by a config
 * that the scheduler has marked as a class's.
 */
final class VfioRequest {
    private VfioRequest() {}

    static boolean passesThrough(
            DeviceRequestAllocationResult result, DeviceName device, RequestConfigs configs, Claim claim)
            throws ClaimException {
        String request = result.getRequest();
        Mode mode = mode(request, configs, claim);
        Optional<Kind> kind = Stream.concat(configs.ofClass().stream(), configs.ofClaim().stream())
                .map(DeviceConfig::kind)
                .reduce((_, later) -> later);
        if (mode == Mode.ALWAYS && !configs.ofClaim().isEmpty() && kind.orElseThrow() != Kind.VFIO) {
            throw new ClaimException(
                    "request \"%s\" has a %s, but its class offers only passthrough; use a %s or no config"
                            .formatted(request, kind.get(), Kind.VFIO));
        }
        // Whatever config follows it, or a claim could have a container's GPU of a class that is for guests alone.
        if (mode == Mode.NEVER && hasVfioConfig(configs.ofClass())) {
            throw new ClaimException(
                    "request \"%s\" is reached by a DeviceClass's %s, but the claim has several classes and the scheduler does not say whose it is; give each class a claim"
                            .formatted(request, Kind.VFIO));
        }
        if (mode != Mode.ALWAYS && !kind.equals(Optional.of(Kind.VFIO))) {
            return false;
        }
        if (mode == Mode.NEVER) {
            throw new ClaimException(
                    "request \"%s\" has a %s, but its class does not offer passthrough; ask for the whole GPUs of a GPUClass with VFIO in spec.offers"
                            .formatted(request, Kind.VFIO));
        }
        requireOwnWholeGpu(result, device);
        return true;
    }

    private static void requireOwnWholeGpu(DeviceRequestAllocationResult result, DeviceName device)
            throws ClaimException {
        String request = result.getRequest();
        if (device.hardware().slot() != null || device.strategy() != null) {
            throw new ClaimException(
                    "request \"%s\" is for passthrough, which takes a whole GPU, and %s is a part of one"
                            .formatted(request, device));
        }
        if (Boolean.TRUE.equals(result.getAdminAccess())) {
            throw new ClaimException(
                    "request \"%s\" is for passthrough, but admin access never changes a GPU".formatted(request));
        }
    }

    private static boolean hasVfioConfig(List<DeviceConfig> configs) {
        return configs.stream().anyMatch(config -> config.kind() == Kind.VFIO);
    }

    private static Mode mode(String request, RequestConfigs configs, Claim claim) {
        boolean oneClass = claim.allocatedRequests().stream()
                        .map(claim::deviceClassOf)
                        .distinct()
                        .count()
                == 1;
        List<AllocatedConfig> ofClasses = claim.configs().stream()
                .filter(config -> config.isFromClass() && RequestConfigs.applies(config, request))
                .toList();
        for (AllocatedConfig config : ofClasses) {
            Optional<VfioOffer> offer = VfioOffer.read(config.parameters());
            if (offer.isPresent() && offer.get().deviceClassName().equals(claim.deviceClassOf(request))) {
                return offer.get().mode();
            }
        }
        // A hand-written class has the config itself, which does not name it.
        boolean attributable = oneClass
                || ofClasses.stream().noneMatch(config -> config.requests().isEmpty());
        return attributable && hasVfioConfig(configs.ofClass()) ? Mode.ALWAYS : Mode.NEVER;
    }
}

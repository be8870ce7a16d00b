package io.kerf.controller.admission.claim;

import static io.kerf.controller.admission.AdmissionResponse.allow;
import static io.kerf.controller.admission.AdmissionResponse.deny;
import static io.kerf.controller.admission.AdmissionResponse.denyIf;
import static io.kerf.controller.admission.AdmissionResponse.ofEach;

import io.kerf.api.Names;
import io.kerf.api.config.SharingConfig;
import io.kerf.api.device.Strategy;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.Shape;
import io.kerf.kube.config.DeviceConfig;
import io.kerf.kube.config.DeviceConfigs;
import io.kerf.kube.config.InvalidConfigException;
import io.kerf.kube.config.VfioOffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Refuses an opaque config that the node would refuse, or that would do nothing. */
final class ConfigValidator {
    private ConfigValidator() {}

    /** {@code ours} are those of the claim's requests that are for Kerf's classes. */
    static AdmissionResponse validate(
            ClaimSummary.Config entry, List<ClaimRequest> all, Map<ClaimRequest, Found> ours) {
        if (!entry.driver().equals(Names.DRIVER)) {
            return checkDriver(entry, all.stream().filter(entry::appliesTo).toList(), ours.keySet());
        }
        DeviceConfig config;
        try {
            config = DeviceConfigs.read(entry.parameters());
        } catch (InvalidConfigException e) {
            return deny(entry + ": " + e.getMessage());
        }
        return ofEach(
                ours.entrySet().stream()
                        .filter(each -> entry.appliesTo(each.getKey()))
                        .toList(),
                each -> denyIf(mismatch(config, each.getValue().offer())
                                .map(why -> "%s does not fit %s: %s".formatted(entry, each.getKey(), why)))
                        .and(() -> config.sharing() instanceof SharingConfig.Mps limits
                                ? new ShareRequest(each.getKey(), each.getValue()).check(limits)
                                : allow()));
    }

    // A config reaches only the driver that it names, and only if that driver has a device in the claim.
    private static AdmissionResponse checkDriver(
            ClaimSummary.Config entry, List<ClaimRequest> configured, Set<ClaimRequest> ours) {
        if (configured.isEmpty() || !ours.containsAll(configured)) {
            return allow();
        }
        return deny(("%s is for the driver %s, and would do nothing on class %s; write driver: %s and"
                        + " apiVersion: %s in it, and for a share use a class that ends in -mps-percent or -ts-percent")
                .formatted(
                        entry,
                        entry.driver(),
                        configured.getFirst().className(),
                        Names.DRIVER,
                        DeviceConfig.API_VERSION));
    }

    private static Optional<String> mismatch(DeviceConfig config, GpuResource resource) {
        if (config.kind() == DeviceConfig.Kind.VFIO) {
            return resource.vfio() != VfioOffer.Mode.NEVER
                    ? Optional.empty()
                    : Optional.of(
                            "class %s does not offer passthrough; that takes the whole GPUs of a GPUClass with VFIO in spec.offers"
                                    .formatted(resource.name()));
        }
        if (resource.vfio() == VfioOffer.Mode.ALWAYS) {
            return Optional.of("class %s offers only passthrough, and takes a %s, not a %s"
                    .formatted(resource.name(), DeviceConfig.Kind.VFIO, config.kind()));
        }
        DeviceConfig.Kind fitting = resource.shape().isPartition() ? DeviceConfig.Kind.MIG : DeviceConfig.Kind.GPU;
        if (config.kind() != fitting
                && !(resource.shape() instanceof Shape.Smallest || resource.shape() instanceof Shape.Any)) {
            return Optional.of("class %s takes a %s, not a %s".formatted(resource.name(), fitting, config.kind()));
        }
        if (config.sharing() == null || config.sharing().strategy() == resource.strategy()) {
            return Optional.empty();
        }
        Strategy wanted = config.sharing().strategy();
        String actual = resource.strategy() == null ? "is exclusive" : "shares by " + resource.strategy();
        return Optional.of("class %s %s, and a device has one strategy; for %s, use a class that ends in -%s-percent"
                .formatted(resource.name(), actual, wanted, wanted.token()));
    }
}

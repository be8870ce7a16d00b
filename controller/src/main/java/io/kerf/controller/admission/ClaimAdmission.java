package io.kerf.controller.admission;

import io.kerf.api.Names;
import io.kerf.api.config.SharingConfig;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Catalog.Lookup;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.NodeCapacity;
import io.kerf.controller.webhook.Verdict;
import io.kerf.kube.config.DeviceConfig;
import io.kerf.kube.config.DeviceConfigs;
import io.kerf.kube.config.InvalidConfigException;
import io.kerf.kube.config.VfioOffer;
import io.kerf.kube.resource.Quantities;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/**
 * Checks a hand-written ResourceClaim or ResourceClaimTemplate, so that its author hears now what a pod would learn
 * much later.
 *
 * @param foreignClasses the hand-written DeviceClasses, and whether each may select Kerf's devices
 */
record ClaimAdmission(Catalog catalog, Map<String, Boolean> foreignClasses) {
    static final String ALL_CRASHES = "allocationMode All on partitionable devices crashes the scheduler of this"
            + " Kubernetes version (kubernetes/kubernetes#138882); give a count instead";

    Verdict decide(JsonNode object) {
        JsonNode spec = object.path("spec");
        JsonNode devices = (spec.has("spec") ? spec.path("spec") : spec).path("devices");
        try {
            List<String> warnings = new ArrayList<>();
            Map<ClaimRequest, Found> ours = new LinkedHashMap<>();
            for (ClaimRequest request : ClaimRequest.of(devices)) {
                checkAll(request);
                if (!foreignClasses.containsKey(request.className())) {
                    switch (catalog.find(request.className())) {
                        case Lookup.Unknown(String why) ->
                            warnings.add("%s: there is no DeviceClass %s yet: %s"
                                    .formatted(request, request.className(), why));
                        case Found found -> {
                            warnings.addAll(check(request, found));
                            ours.put(request, found);
                        }
                    }
                }
            }
            boolean narrowed = !devices.path("constraints").isEmpty()
                    || ours.keySet().stream()
                            .anyMatch(each -> !each.selectors().stream().allMatch(MpsTenantSelector::isOne));
            warnings.addAll(new ClaimTotals(ours, narrowed).check(catalog.features()));
            for (int i = 0; i < devices.path("config").size(); i++) {
                JsonNode entry = devices.path("config").path(i);
                checkDriver("config[" + i + "]", entry, ClaimRequest.of(devices), ours.keySet());
                warnings.addAll(checkConfig("config[" + i + "]", entry, ours));
            }
            return Verdict.allow(warnings);
        } catch (Refusal refusal) {
            return refusal.verdict();
        }
    }

    private void checkAll(ClaimRequest request) throws Refusal {
        if (request.wantsAll()
                && foreignClasses.getOrDefault(request.className(), true)
                && catalog.features().crashesOnAll()) {
            throw new Refusal(request + ": " + ALL_CRASHES);
        }
    }

    private List<String> check(ClaimRequest request, Found found) throws Refusal {
        if (!found.offer().name().equals(request.className())) {
            throw new Refusal("%s: the DeviceClass is spelt %s, not %s"
                    .formatted(request, found.offer().name(), request.className()));
        }
        if (found.offer().share() != null) {
            return new ShareRequest(request, found).check(catalog.features());
        }
        try {
            return checkExclusive(request, found);
        } catch (Refusal refusal) {
            // Another alternative may still be met.
            if (request.isAlternative()) {
                return List.of(String.valueOf(refusal.getMessage()));
            }
            throw refusal;
        }
    }

    private List<String> checkExclusive(ClaimRequest request, Found found) throws Refusal {
        for (String capacity : request.capacities().propertyNames()) {
            if (!capacity.equals(DeviceName.MEMORY)) {
                throw new Refusal(
                        ("%s: class %s is exclusive, and has the capacity memory but not %s; for a share, use a"
                                        + " class that ends in -percent")
                                .formatted(request, request.className(), capacity));
            }
        }
        List<String> warnings =
                new ArrayList<>(Amounts.check(request.toString(), request.count(), found, catalog.features()));
        long largestMiB = found.supplies().stream()
                .mapToLong(NodeCapacity::largestMiB)
                .max()
                .orElse(Long.MAX_VALUE);
        if (Quantities.bytes(request.capacities().path(DeviceName.MEMORY).asString("0"))
                                .orElse(0L)
                        >> 20
                > largestMiB) {
            warnings.add("%s will wait: no device of class %s has more than %dMi"
                    .formatted(request, request.className(), largestMiB));
        }
        if (request.count() > 1 && found.offer().shape().isPartition()) {
            warnings.add(Amounts.severalPartitions(request.toString(), request.count()));
        }
        return warnings;
    }

    // A config reaches only the driver that it names, and only if that driver has a device in the claim.
    private static void checkDriver(String where, JsonNode entry, List<ClaimRequest> all, Set<ClaimRequest> ours)
            throws Refusal {
        String driver = entry.at("/opaque/driver").asString(Names.DRIVER);
        List<ClaimRequest> configured =
                all.stream().filter(request -> request.isConfiguredBy(entry)).toList();
        if (!driver.equals(Names.DRIVER) && !configured.isEmpty() && ours.containsAll(configured)) {
            throw new Refusal(("%s is for the driver %s, and would do nothing on class %s; write driver: %s and"
                            + " apiVersion: %s in it, and for a share use a class that ends in -mps-percent or -ts-percent")
                    .formatted(
                            where, driver, configured.getFirst().className(), Names.DRIVER, DeviceConfig.API_VERSION));
        }
    }

    private static List<String> checkConfig(String where, JsonNode entry, Map<ClaimRequest, Found> requests)
            throws Refusal {
        if (!entry.path("opaque").path("driver").asString("").equals(Names.DRIVER)) {
            return List.of();
        }
        DeviceConfig config;
        try {
            config = DeviceConfigs.read(entry.path("opaque").path("parameters"));
        } catch (InvalidConfigException e) {
            throw new Refusal(where + ": " + e.getMessage());
        }
        List<String> warnings = new ArrayList<>();
        for (var each : requests.entrySet()) {
            ClaimRequest request = each.getKey();
            if (request.isConfiguredBy(entry)) {
                Optional<String> mismatch = mismatch(config, each.getValue().offer());
                if (mismatch.isPresent()) {
                    throw new Refusal("%s does not fit %s: %s".formatted(where, request, mismatch.get()));
                }
                if (config.sharing() instanceof SharingConfig.Mps limits) {
                    warnings.addAll(new ShareRequest(request, each.getValue()).check(limits));
                }
            }
        }
        return warnings;
    }

    private static Optional<String> mismatch(DeviceConfig config, GpuResource offer) {
        if (config.kind() == DeviceConfig.Kind.VFIO) {
            return offer.vfio() != VfioOffer.Mode.NEVER
                    ? Optional.empty()
                    : Optional.of(
                            "class %s does not offer passthrough; that takes the whole GPUs of a GPUClass with VFIO in spec.offers"
                                    .formatted(offer.name()));
        }
        if (offer.vfio() == VfioOffer.Mode.ALWAYS) {
            return Optional.of("class %s offers only passthrough, and takes a %s, not a %s"
                    .formatted(offer.name(), DeviceConfig.Kind.VFIO, config.kind()));
        }
        DeviceConfig.Kind fitting = offer.shape().isPartition() ? DeviceConfig.Kind.MIG : DeviceConfig.Kind.GPU;
        if (config.kind() != fitting) {
            return Optional.of("class %s takes a %s, not a %s".formatted(offer.name(), fitting, config.kind()));
        }
        if (config.sharing() == null || config.sharing().strategy() == offer.strategy()) {
            return Optional.empty();
        }
        Strategy wanted = config.sharing().strategy();
        String actual = offer.strategy() == null ? "is exclusive" : "shares by " + offer.strategy();
        return Optional.of("class %s %s, and a device has one strategy; for %s, use a class that ends in -%s-percent"
                .formatted(offer.name(), actual, wanted, wanted.token()));
    }
}

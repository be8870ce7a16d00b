package io.kerf.controller.admission;

import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.SchedulerQuirk;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/**
 * Holds a name that a device plugin serves too to one number. A plugin's pod has a limit and no claim, and a pod of the
 * template route a claim and no limit, so no key counts both, and Kerf adds them up.
 *
 * @param claims lists those of the namespace
 */
record PluginQuota(Features features, List<Quota> quotas, Supplier<List<JsonNode>> claims) {
    /** Why so many more devices may not be had. */
    Optional<String> excess(GpuResource offer, long asked) {
        String key = Quotas.limitKey(offer);
        List<Quota> limiting = quotas.stream()
                .filter(quota -> !quota.isScoped() && quota.hard().containsKey(key))
                .toList();
        // From 1.35, the key on the resource counts its claims too.
        if (limiting.isEmpty()
                || (!features.has(SchedulerQuirk.RESOURCE_QUOTA_IGNORES_CLAIMS) && offer.isNative(features))) {
            return Optional.empty();
        }
        long claimed = claims.get().stream()
                .filter(claim -> !claim.at("/metadata/annotations").has(ClaimQuota.BY_SCHEDULER))
                .mapToLong(claim -> ClaimRequest.devices(claim, offer))
                .sum();
        for (Quota quota : limiting) {
            long limits = quota.used().getOrDefault(key, BigDecimal.ZERO).longValue();
            long most = quota.hard().getOrDefault(key, BigDecimal.ZERO).longValue();
            if (limits + claimed + asked > most) {
                return Optional.of(
                        "exceeded quota: %s, requested: %s=%d, used: %d by limits and %d by claims, limited: %d"
                                .formatted(quota.name(), key, asked, limits, claimed, most));
            }
        }
        return Optional.empty();
    }
}

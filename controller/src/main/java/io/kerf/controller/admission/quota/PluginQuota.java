package io.kerf.controller.admission.quota;

import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.SchedulerQuirk;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Holds a name that a device plugin serves too to one number. A plugin's pod has a limit and no claim, and a pod of the
 * template route a claim and no limit, so no key counts both, and Kerf adds them up.
 *
 * @param quotas those of the namespace
 */
public record PluginQuota(Features features, List<Quota> quotas, GpuResource resource) {
    /** Whether there is anything to add up. */
    public boolean applies() {
        return limiting().findAny().isPresent()
                && (features.has(SchedulerQuirk.RESOURCE_QUOTA_IGNORES_CLAIMS) || !resource.canStayALimit(features));
    }

    /** Why so many more devices may not be had. {@code claimed} are those of the claims that stand for no limit. */
    public Optional<String> excess(long claimed, long asked) {
        String key = NamespaceQuotas.limitKey(resource);
        for (Quota quota : limiting().toList()) {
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

    private Stream<Quota> limiting() {
        return quotas.stream()
                .filter(quota -> !quota.isScoped() && quota.hard().containsKey(NamespaceQuotas.limitKey(resource)));
    }
}

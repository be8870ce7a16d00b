package io.kerf.controller.admission.quota;

import static io.kerf.controller.admission.quota.NamespaceQuotas.CLAIMED;
import static io.kerf.controller.admission.quota.NamespaceQuotas.REQUESTS;
import static java.util.Objects.requireNonNull;

import io.kerf.api.Names;
import io.kerf.controller.gpuclass.Amount;
import io.kerf.controller.gpuclass.Catalog.Lookup;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.gpuclass.GpuResource;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Tells the author of a ResourceQuota what it will not do. Nobody else would see that it counts nothing.
 *
 * @param quotas those of the namespace, with this one as it is about to be
 */
public record QuotaWarnings(Quota quota, NamespaceQuotas quotas) {
    public List<String> warnings() {
        if (quota.name().equals(NamespaceQuotas.COMPANION)) {
            return List.of("Kerf writes this quota; set a key in a quota of your own, and it will follow");
        }
        List<String> warnings = new ArrayList<>();
        quota.hard().keySet().forEach(key -> about(key).ifPresent(warnings::add));
        return warnings;
    }

    private Optional<String> about(String key) {
        return lookUp(key).flatMap(lookup -> switch (lookup) {
            case Lookup.Unknown(String why) ->
                key.contains(Names.RESOURCE_PREFIX)
                        ? Optional.of("%s counts nothing yet: %s".formatted(key, why))
                        : Optional.empty();
            case Found found -> about(key, found.offer());
        });
    }

    private Optional<String> about(String key, GpuResource offer) {
        if (key.startsWith(REQUESTS) && !key.endsWith(CLAIMED)) {
            BigDecimal most = requireNonNull(quota.hard().get(key));
            int largestShare = most.min(BigDecimal.valueOf(100)).intValue();
            return largestShare == 0
                    ? Optional.empty()
                    : quotas.escapeByLimit(offer)
                            .or(() -> quotas.escapeByClaim(offer, new Amount.Percent(largestShare)))
                            .map(why -> "Kerf will refuse some pods: " + why);
        }
        String counting = key.endsWith(CLAIMED) ? NamespaceQuotas.claimKey(offer) : NamespaceQuotas.limitKey(offer);
        if (!quota.hard().containsKey(counting)) {
            return Optional.of("%s counts nothing; write %s".formatted(key, counting));
        }
        return key.endsWith(CLAIMED) && quota.isScoped()
                ? Optional.of("%s counts nothing in a quota with scopes".formatted(key))
                : Optional.empty();
    }

    private Optional<Lookup> lookUp(String key) {
        return key.endsWith(CLAIMED)
                ? Optional.of(quotas.catalog().find(key.substring(0, key.length() - CLAIMED.length())))
                : quotas.lookUp(key.replaceFirst("^(requests|limits)\\.", ""));
    }
}

package io.kerf.controller.admission.claim;

import static io.kerf.controller.admission.AdmissionResponse.allow;
import static io.kerf.controller.admission.AdmissionResponse.deny;
import static io.kerf.controller.admission.AdmissionResponse.ofEach;
import static io.kerf.controller.admission.AdmissionResponse.warn;

import io.kerf.api.device.DeviceName;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.DeviceCounts;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Catalog.Lookup;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.gpuclass.HandWrittenClass;
import io.kerf.controller.gpuclass.HandWrittenClasses;
import io.kerf.controller.gpuclass.NodeCapacity;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** Checks a hand-written ResourceClaim or ResourceClaimTemplate, so that its author hears now what a pod would learn much later. */
public record ClaimAdmission(Catalog catalog, HandWrittenClasses handWritten) {
    public static final String ALL_CRASHES = "allocationMode All on partitionable devices crashes the scheduler of this"
            + " Kubernetes version (kubernetes/kubernetes#138882); give a count instead";

    public AdmissionResponse decide(ClaimSummary claim) {
        Map<ClaimRequest, Found> ours = new LinkedHashMap<>();
        for (ClaimRequest request : claim.requests()) {
            if (handWritten.named(request.className()).isEmpty()
                    && catalog.find(request.className()) instanceof Found found) {
                ours.put(request, found);
            }
        }
        boolean narrowed = claim.hasConstraints()
                || ours.keySet().stream()
                        .anyMatch(each -> !each.selectors().stream()
                                .allMatch(selector -> MpsTenantSelector.isOne(selector)
                                        || selector.equals(AllDevicesSelector.EXPRESSION)));
        return ofEach(claim.requests(), this::check)
                .and(() -> new ClaimTotals(ours, narrowed).check(catalog.features()))
                .and(() -> ofEach(claim.configs(), config -> ConfigValidator.validate(config, claim.requests(), ours)));
    }

    private AdmissionResponse check(ClaimRequest request) {
        Optional<HandWrittenClass> written = handWritten.named(request.className());
        if (request.wantsAll()
                && written.map(HandWrittenClass::maySelectOurs).orElse(true)
                && catalog.features().crashesOnAll()) {
            return deny(request + ": " + ALL_CRASHES);
        }
        if (written.isPresent()) {
            return allow();
        }
        return switch (catalog.find(request.className())) {
            case Lookup.Unknown(String why) ->
                warn("%s: there is no DeviceClass %s yet: %s".formatted(request, request.className(), why));
            case Found found -> check(request, found);
        };
    }

    private AdmissionResponse check(ClaimRequest request, Found found) {
        if (!found.offer().name().equals(request.className())) {
            return deny("%s: the DeviceClass is spelt %s, not %s"
                    .formatted(request, found.offer().name(), request.className()));
        }
        if (found.offer().share() != null) {
            return new ShareRequest(request, found).check(catalog.features());
        }
        AdmissionResponse response = checkExclusive(request, found);
        // Another alternative may still be met.
        return request.isAlternative() && response instanceof AdmissionResponse.Denied(String message)
                ? warn(message)
                : response;
    }

    private AdmissionResponse checkExclusive(ClaimRequest request, Found found) {
        for (String capacity : request.capacities().keySet()) {
            if (!capacity.equals(DeviceName.MEMORY)) {
                return deny(("%s: class %s is exclusive, and has the capacity memory but not %s; for a share, use a"
                                + " class that ends in -percent")
                        .formatted(request, request.className(), capacity));
            }
        }
        long largestMiB = found.supplies().stream()
                .mapToLong(NodeCapacity::largestMiB)
                .max()
                .orElse(Long.MAX_VALUE);
        return DeviceCounts.check(request.toString(), request.count(), found, catalog.features())
                .and(() -> request.memoryMiB().orElse(0L) > largestMiB
                        ? warn("%s will wait: no device of class %s has more than %dMi"
                                .formatted(request, request.className(), largestMiB))
                        : allow())
                .and(() -> DeviceCounts.checkPartitions(request.toString(), found.isMig() ? request.count() : 0));
    }
}

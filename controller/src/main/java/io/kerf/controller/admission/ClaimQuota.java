package io.kerf.controller.admission;

import io.kerf.api.device.DeviceName;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.webhook.Review;
import io.kerf.controller.webhook.Verdict;
import io.kerf.kube.resource.Quantities;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/**
 * Refuses a ResourceClaim that would get past a quota. Every device is had through a claim, so this
 * also catches a hand-written one, and a template that is older than the quota.
 *
 * @param handWritten the other DeviceClasses that may select Kerf's devices
 * @param pods finds a pod of the claim's namespace by name
 */
record ClaimQuota(Quotas quotas, List<String> handWritten, Function<String, Optional<JsonNode>> pods) {
    static final String BY_SCHEDULER = "resource.kubernetes.io/extended-resource-claim";

    private static final BigDecimal WHOLE = BigDecimal.valueOf(100);

    Verdict decide(Review review) {
        for (ClaimRequest request : ClaimRequest.of(review.object().at("/spec/devices"))) {
            Optional<String> escape = escape(review, request);
            if (escape.isPresent()) {
                return new Verdict.Denied(escape.get());
            }
        }
        return Verdict.allow(List.of());
    }

    private Optional<String> escape(Review review, ClaimRequest request) {
        // A quota counts admin access like any other, so only the companion's zero refuses it.
        if (request.json().path("adminAccess").asBoolean(false)) {
            return Optional.empty();
        }
        if (handWritten.contains(request.className())) {
            return escape(review, (some, _) -> some.escapeByClass(request.className()));
        }
        if (quotas.catalog().find(request.className()) instanceof Found(GpuResource offer, var _)
                && offer.name().equals(request.className())) {
            return escape(
                    review,
                    (some, pod) ->
                            isSchedulers(review) && ClaimRequest.devices(review.object(), offer) <= charged(pod, offer)
                                    ? some.escapeByLimit(offer)
                                    : some.escapeByClaim(offer, percent(request)));
        }
        return Optional.empty();
    }

    // Reading the pod costs a request, so it waits until a quota is at stake or has scopes.
    private Optional<String> escape(Review review, BiFunction<Quotas, JsonNode, Optional<String>> find) {
        Optional<String> escape = find.apply(quotas, MissingNode.getInstance());
        if (escape.isEmpty() && quotas.all().stream().noneMatch(Quota::isScoped)) {
            return escape;
        }
        return owner(review.object())
                .flatMap(pods)
                .map(pod -> find.apply(quotas.covering(pod), pod))
                .orElse(escape);
    }

    /** What a quota has counted of the pod's limits. The scheduler claims more if an init container has one too. */
    static int charged(JsonNode pod, GpuResource offer) {
        var demand = new Demand(offer, Set.of(), null, List.of());
        for (Container container : Container.of(pod)) {
            JsonNode limit = container.resources().path("limits").path(offer.resourceName());
            demand = demand.and(
                    container,
                    Quantities.parse(limit.asString("")).orElse(BigDecimal.ZERO).intValue());
        }
        return demand.count();
    }

    // A tenant can write the annotation too. A second scheduler runs under a service account of another namespace.
    static boolean isSchedulers(Review review) {
        return review.object().at("/metadata/annotations").has(BY_SCHEDULER)
                && review.user().startsWith("system:")
                && !review.user().startsWith("system:serviceaccount:" + review.namespace() + ":");
    }

    private static Optional<String> owner(JsonNode claim) {
        return claim.at("/metadata/ownerReferences")
                .valueStream()
                .filter(owner -> owner.path("kind").asString("").equals("Pod"))
                .map(owner -> owner.path("name").asString(""))
                .findFirst();
    }

    private static int percent(ClaimRequest request) {
        return Quantities.parse(
                        request.capacities().path(DeviceName.SHARE_PERCENT).asString(""))
                .orElse(WHOLE)
                .min(WHOLE)
                .max(BigDecimal.ONE)
                .setScale(0, RoundingMode.CEILING)
                .intValue();
    }
}

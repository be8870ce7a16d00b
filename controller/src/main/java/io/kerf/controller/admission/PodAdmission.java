package io.kerf.controller.admission;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplate;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Catalog.Lookup;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.NodeCapacity;
import io.kerf.controller.webhook.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Decides what becomes of a pod that names Kerf's resources.
 *
 * @param quotas those of the pod's namespace
 * @param isForeign whether a resource name is, for this pod, not Kerf's to judge
 * @param isPublished whether an offer's DeviceClass exists
 */
record PodAdmission(
        Catalog catalog,
        List<Quota> quotas,
        Predicate<String> isForeign,
        Predicate<GpuResource> isPublished,
        Tolerations tolerations) {
    static final String BYPASSES_SCHEDULER = "spec.nodeName bypasses the scheduler, which alone allocates devices; use"
            + " a nodeSelector on kubernetes.io/hostname instead";

    private static final String KUEUE_LABEL = "kueue.x-k8s.io/queue-name";

    /** The verdict, and the templates that must exist for it. */
    record Decision(Verdict verdict, List<ResourceClaimTemplate> templates) {}

    Decision decide(JsonNode reviewed) {
        try {
            var unswapped = Unswapped.of(reviewed, catalog, isForeign);
            JsonNode pod = unswapped.pod();
            var edit = new PodEdit(pod);
            List<String> warnings = new ArrayList<>();
            Map<String, Demand> byKind = new TreeMap<>();
            for (Container container : Container.of(pod)) {
                var wishes = Wishes.read(container, catalog, isForeign);
                wishes.resources().forEach(resource -> edit.remove(container, resource));
                warnings.addAll(wishes.check());
                wishes.addTo(byKind);
            }
            List<Demand> demands = List.copyOf(byKind.values());
            warnings.addAll(check(pod, demands));
            if (!demands.isEmpty()) {
                route(pod, demands, edit);
                edit.add(tolerations.changesTo(pod));
            }
            var changes = Stream.concat(unswapped.changes().stream(), edit.changes().stream())
                    .toList();
            return new Decision(new Verdict.Allowed(warnings, changes), edit.templates());
        } catch (Refusal refusal) {
            return new Decision(refusal.verdict(), List.of());
        }
    }

    private List<String> check(JsonNode pod, List<Demand> demands) throws Refusal {
        if (!demands.isEmpty()
                && !pod.path("spec").path("nodeName").asString("").isEmpty()) {
            throw new Refusal(BYPASSES_SCHEDULER);
        }
        List<String> warnings = new ArrayList<>();
        for (Demand demand : demands) {
            var found = new Lookup.Found(demand.offer(), demand.supplies());
            warnings.addAll(Amounts.check("the pod", demand.count(), found, catalog.features()));
            if (demand.percent() != null) {
                warnings.addAll(checkShares(demand, demand.percent(), demands));
            }
        }
        return warnings;
    }

    private static List<String> checkShares(Demand demand, int percent, List<Demand> all) throws Refusal {
        int devices = demand.supplies().stream()
                .mapToInt(NodeCapacity::capacity)
                .max()
                .orElse(Amounts.MAX_DEVICES);
        List<Demand> asLarge = all.stream()
                .filter(other ->
                        other.offer().equals(demand.offer()) && requireNonNullElse(other.percent(), 0) >= percent)
                .toList();
        int shares = asLarge.stream().mapToInt(Demand::count).sum();
        int total = asLarge.stream()
                .mapToInt(each -> each.count() * requireNonNullElse(each.percent(), 0))
                .sum();
        if (shares > devices * (100 / percent) || total > devices * 100) {
            throw new Refusal("the pod asks for %s, which do not fit the %d such devices of the largest node"
                    .formatted(asLarge.stream().map(Demand::toString).collect(Collectors.joining(" and ")), devices));
        }
        return all.size() > 1
                        && demand.asks().stream()
                                .noneMatch(ask -> ask.container().lasting())
                ? List.of("%s holds its share for the pod's whole life; to borrow a later container's, ask for the same"
                        .formatted(demand.asks().getFirst().container()))
                : List.of();
    }

    private void route(JsonNode pod, List<Demand> demands, PodEdit edit) throws Refusal {
        Quotas covering = new Quotas(catalog, quotas).covering(pod);
        Optional<String> missesClaims = demands.stream()
                .flatMap(demand -> covering.escapeByClaim(demand.offer(), demand.percent()).stream())
                .findFirst();
        boolean needsLimits = demands.stream().anyMatch(demand -> covering.limitsResource(demand.offer()))
                || pod.at("/metadata/labels").has(KUEUE_LABEL);
        switch (Route.choose(demands, catalog.features(), isPublished, needsLimits)) {
            case Route.Native _ -> {
                for (Demand demand : demands) {
                    refuseIf(covering.escapeByLimit(demand.offer()));
                    edit.restore(demand);
                }
            }
            case Route.Rewritten(var legs) -> {
                refuseIf(missesClaims);
                legs.forEach(edit::claim);
            }
        }
    }

    private static void refuseIf(Optional<String> cause) throws Refusal {
        if (cause.isPresent()) {
            throw new Refusal(cause.get());
        }
    }
}

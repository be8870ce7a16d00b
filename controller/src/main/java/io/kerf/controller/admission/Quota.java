package io.kerf.controller.admission;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.ResourceQuotaSpec;
import io.kerf.kube.resource.Quantities;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/** A ResourceQuota. One that has scopes counts the pods that match them all, and no claim. */
record Quota(String name, SortedMap<String, BigDecimal> hard, Map<String, BigDecimal> used, List<Scope> scopes) {
    record Scope(String name, String operator, List<String> values) {
        /** A scope that is not evaluated here is taken to match, which can refuse a pod but never lets one escape. */
        boolean mayMatch(JsonNode pod) {
            JsonNode spec = pod.path("spec");
            return switch (name) {
                case "Terminating" -> spec.hasNonNull("activeDeadlineSeconds");
                case "NotTerminating" -> !spec.hasNonNull("activeDeadlineSeconds");
                case "PriorityClass" -> admits(spec.path("priorityClassName").asString(""));
                default -> true;
            };
        }

        private boolean admits(String priorityClass) {
            return switch (operator) {
                case "In" -> values.contains(priorityClass);
                case "NotIn" -> !values.contains(priorityClass);
                case "DoesNotExist" -> priorityClass.isEmpty();
                default -> !priorityClass.isEmpty();
            };
        }
    }

    static Quota of(ResourceQuota quota) {
        ResourceQuotaSpec spec = quota.getSpec();
        List<Scope> scopes = new ArrayList<>();
        spec.getScopes().forEach(scope -> scopes.add(new Scope(scope, "Exists", List.of())));
        if (spec.getScopeSelector() != null) {
            spec.getScopeSelector()
                    .getMatchExpressions()
                    .forEach(each -> scopes.add(new Scope(each.getScopeName(), each.getOperator(), each.getValues())));
        }
        Map<String, Quantity> used =
                quota.getStatus() == null ? Map.of() : quota.getStatus().getUsed();
        return new Quota(quota.getMetadata().getName(), amounts(spec.getHard()), amounts(used), scopes);
    }

    private static SortedMap<String, BigDecimal> amounts(Map<String, Quantity> quantities) {
        SortedMap<String, BigDecimal> amounts = new TreeMap<>();
        quantities.forEach(
                (key, quantity) -> Quantities.parse(quantity.toString()).ifPresent(amount -> amounts.put(key, amount)));
        return amounts;
    }

    boolean isScoped() {
        return !scopes.isEmpty();
    }

    boolean mayCover(JsonNode pod) {
        return scopes.stream().allMatch(scope -> scope.mayMatch(pod));
    }
}

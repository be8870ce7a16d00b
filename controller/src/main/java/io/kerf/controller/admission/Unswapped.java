package io.kerf.controller.admission;

import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.webhook.Verdict.Change;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A pod with the limits back that an earlier review swapped for claims. A pod comes again when another webhook has added
 * to it, and only if it is judged as a whole can a new init container borrow, or the total be held to what a node has.
 *
 * @param changes those that lead to this pod from the one under review
 */
record Unswapped(JsonNode pod, List<Change> changes) {
    static Unswapped of(JsonNode reviewed, Catalog catalog, Predicate<String> isForeign) {
        Map<String, Templates.Limit> byClaim = new HashMap<>();
        for (JsonNode claim : reviewed.at("/spec/resourceClaims")) {
            if (nameOf(claim).matches("gpu-\\d+")) {
                Templates.limitOf(claim.path("resourceClaimTemplateName").asString(""), catalog)
                        .filter(limit -> !isForeign.test(limit.resource()))
                        .ifPresent(limit -> byClaim.put(nameOf(claim), limit));
            }
        }
        if (byClaim.isEmpty()) {
            return new Unswapped(reviewed, List.of());
        }
        JsonNode pod = reviewed.deepCopy();
        List<Change> changes = new ArrayList<>();
        for (Container container : Container.of(pod)) {
            if (container.resources() instanceof ObjectNode resources && restore(resources, byClaim)) {
                changes.add(new Change(container.path() + "/resources", resources));
            }
        }
        ArrayNode claims = pod.withArray("/spec/resourceClaims");
        claims.removeIf(claim -> byClaim.containsKey(nameOf(claim)));
        changes.add(new Change("/spec/resourceClaims", claims));
        return new Unswapped(pod, changes);
    }

    // A limit beside the claims that replaced it is a default, which a LimitRange or a webhook set on finding it gone.
    private static boolean restore(ObjectNode resources, Map<String, Templates.Limit> byClaim) {
        Map<String, Integer> limits = new TreeMap<>();
        for (JsonNode claim : resources.path("claims")) {
            Templates.Limit limit = byClaim.get(nameOf(claim));
            if (limit != null) {
                limits.merge(limit.resource(), limit.quantity(), Integer::sum);
            }
        }
        if (limits.isEmpty()) {
            return false;
        }
        limits.forEach((resource, quantity) -> List.of("limits", "requests")
                .forEach(field -> resources.withObjectProperty(field).put(resource, quantity.toString())));
        resources.withArrayProperty("claims").removeIf(claim -> byClaim.containsKey(nameOf(claim)));
        return true;
    }

    private static String nameOf(JsonNode claim) {
        return claim.path("name").asString("");
    }
}

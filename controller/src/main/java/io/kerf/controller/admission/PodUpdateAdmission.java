package io.kerf.controller.admission;

import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.webhook.Verdict;
import io.kerf.controller.webhook.Verdict.Change;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Makes the changes of a pod's creation again when its manifest is applied again. The API server would take their
 * absence for an edit of what cannot be edited. A real edit is left in, for it to refuse.
 */
record PodUpdateAdmission(Catalog catalog, Tolerations tolerations) {
    private static final List<String> AMOUNTS = List.of("limits", "requests");

    Verdict decide(JsonNode stored, JsonNode updated) {
        List<Change> changes = new ArrayList<>();
        JsonNode asked = Unswapped.of(stored, catalog, _ -> false).pod();
        Set<String> generated = names(stored.at("/spec/resourceClaims"));
        generated.removeAll(names(asked.at("/spec/resourceClaims")));
        Predicate<JsonNode> isGenerated =
                claim -> generated.contains(claim.path("name").asString(""));

        for (Container container : Container.of(updated)) {
            JsonNode before = stored.at(container.path() + "/resources");
            if (container.resources() instanceof ObjectNode resources
                    && !resources.equals(before)
                    && asksAlike(container, before, asked, isGenerated)) {
                changes.add(new Change(container.path() + "/resources", asStored(resources, before, isGenerated)));
            }
        }
        BiConsumer<String, Predicate<JsonNode>> complete =
                (path, isAdded) -> withAdditions(updated.at(path), stored.at(path), isAdded)
                        .ifPresent(all -> changes.add(new Change(path, all)));
        complete.accept("/spec/resourceClaims", isGenerated);
        complete.accept("/spec/tolerations", toleration -> tolerations.isGiven(toleration, updated));
        return new Verdict.Allowed(List.of(), changes);
    }

    // A patch keeps the stored limits, and adds the manifest's. An update has only the manifest's.
    private boolean asksAlike(Container updated, JsonNode stored, JsonNode asked, Predicate<JsonNode> isGenerated) {
        try {
            Map<String, Integer> wanted =
                    limits(new Container(updated.path(), asked.at(updated.path()), updated.lasting()), _ -> true);
            Map<String, Integer> limits = limits(updated, _ -> true);
            limits.putAll(limits(
                    updated,
                    name -> !stored.path("limits")
                            .path(name)
                            .equals(updated.resources().path("limits").path(name))));
            if (updated.resources().path("claims").valueStream().anyMatch(isGenerated)) {
                wanted.forEach(limits::putIfAbsent);
            }
            return limits.equals(wanted);
        } catch (Refusal _) {
            return false;
        }
    }

    /** By the names that Kerf gives the resources, however the container spells them. */
    private Map<String, Integer> limits(Container container, Predicate<String> which) throws Refusal {
        Map<String, Integer> limits = new HashMap<>();
        for (String name : container.resourceNames()) {
            Optional<String> resource = resource(name).filter(_ -> which.test(name));
            if (resource.isPresent() && container.quantity(name) > 0) {
                limits.merge(resource.get(), container.quantity(name), Integer::sum);
            }
        }
        return limits;
    }

    private Optional<String> resource(String name) {
        return Wishes.mayBeOurs(name, catalog) && catalog.findResource(name) instanceof Found found
                ? Optional.of(found.offer().resourceName())
                : Optional.empty();
    }

    private JsonNode asStored(ObjectNode updated, JsonNode stored, Predicate<JsonNode> isGenerated) {
        ObjectNode resources = updated.deepCopy();
        for (String field : AMOUNTS) {
            ObjectNode amounts = resources.withObjectProperty(field);
            amounts.properties().removeIf(amount -> resource(amount.getKey()).isPresent());
            stored.path(field)
                    .propertyStream()
                    .filter(amount -> resource(amount.getKey()).isPresent())
                    .forEach(amount -> amounts.set(amount.getKey(), amount.getValue()));
            if (amounts.isEmpty()) {
                resources.remove(field);
            }
        }
        withAdditions(updated.path("claims"), stored.path("claims"), isGenerated)
                .ifPresent(all -> resources.set("claims", all));
        return resources;
    }

    /** The list with what Kerf once added to it, in the stored order. Empty if it needs no change. */
    private static Optional<JsonNode> withAdditions(JsonNode updated, JsonNode stored, Predicate<JsonNode> isAdded) {
        List<JsonNode> own = updated.valueStream().toList();
        List<JsonNode> before = stored.valueStream().toList();
        if (before.stream().noneMatch(isAdded)) {
            return Optional.empty();
        }
        JsonNode all = JsonNodeFactory.instance
                .arrayNode()
                .addAll(before.stream()
                        .filter(each -> own.contains(each) || isAdded.test(each))
                        .toList())
                .addAll(own.stream().filter(each -> !before.contains(each)).toList());
        return Optional.of(all).filter(_ -> !all.equals(updated));
    }

    private static Set<String> names(JsonNode claims) {
        return claims.valueStream()
                .map(claim -> claim.path("name").asString(""))
                .collect(Collectors.toCollection(HashSet::new));
    }
}

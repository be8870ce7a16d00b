package io.kerf.controller.admission.pod;

import io.kerf.api.Names;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.AdmissionResponse.PatchOperation;
import io.kerf.controller.gpuclass.Amount;
import io.kerf.controller.gpuclass.Catalog;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Makes the changes of a pod's creation again when its manifest is applied again. The API server would take their
 * absence for an edit of what cannot be edited. A real edit is left in, for it to refuse.
 */
public record PodUpdateAdmission(Catalog catalog, Tolerations tolerations) {
    public AdmissionResponse decide(JsonNode stored, JsonNode updated) {
        List<PatchOperation> patch = new ArrayList<>();
        GpuRequests asked = GpuRequests.parse(PodSummary.parse(stored), catalog, _ -> false);
        Predicate<JsonNode> isGenerated =
                claim -> asked.generatedClaims().contains(claim.path("name").asString(""));
        PodSummary manifest = PodSummary.parse(updated);
        for (ContainerSummary container : manifest.containers()) {
            String path = container.path() + "/resources";
            if (updated.at(path) instanceof ObjectNode resources
                    && !resources.equals(stored.at(path))
                    && asksAlike(container, manifest, asked)) {
                patch.add(new PatchOperation(path, asStored(resources, stored.at(path), isGenerated)));
            }
        }
        BiConsumer<String, Predicate<JsonNode>> complete =
                (path, isAdded) -> withAdditions(updated.at(path), stored.at(path), isAdded)
                        .ifPresent(all -> patch.add(new PatchOperation(path, all)));
        complete.accept(PodPatch.CLAIMS, isGenerated);
        complete.accept(
                "/spec/tolerations",
                toleration -> tolerations.withTaintsOf(catalog).isGiven(toleration, updated)
                        || toleration.path("key").asString("").equals(Names.HOLD_TAINT));
        PluginNodeAffinity.keep(catalog.vendorNames(), stored, updated).ifPresent(patch::add);
        patch.addAll(PlacementTerms.keep(stored, updated));
        return AdmissionResponse.change(patch);
    }

    // A patch keeps the stored limits, and adds the manifest's. An update has only the manifest's.
    private boolean asksAlike(ContainerSummary updated, PodSummary manifest, GpuRequests asked) {
        List<ContainerLimit> before = asked.limitsOf(updated);
        Map<String, String> storedLimits = asked.pod().containers().stream()
                .filter(container -> container.path().equals(updated.path()))
                .findAny()
                .map(ContainerSummary::limits)
                .orElse(Map.of());
        // The request beside a limit of zero is Kerf's, and a patch leaves it.
        Map<String, String> requests = new HashMap<>(updated.requests());
        requests.entrySet()
                .removeIf(request -> request.getValue().equals("0") && "0".equals(storedLimits.get(request.getKey())));
        ContainerSummary asking = updated.withAmounts(updated.limits(), requests);
        List<ContainerLimit> now = GpuRequests.read(asking, manifest, Map.of(), catalog, name -> !isOurs(name));
        if (now.stream().anyMatch(ContainerLimit.Malformed.class::isInstance)) {
            return false;
        }
        Map<Catalog.Lookup.Found, Amount> wanted = GpuRequests.amounts(before);
        Map<Catalog.Lookup.Found, Amount> limits = GpuRequests.amounts(now);
        limits.putAll(GpuRequests.amounts(now.stream()
                .filter(limit -> !Objects.equals(
                        storedLimits.get(limit.name()), updated.limits().get(limit.name())))
                .toList()));
        if (updated.claims().stream().anyMatch(use -> asked.generatedClaims().contains(use.claim()))) {
            wanted.forEach(limits::putIfAbsent);
        }
        return limits.equals(wanted);
    }

    private boolean isOurs(String name) {
        return new HamiNames(catalog.primaryVendorNames()).resources().contains(name)
                || (catalog.mayOffer(name) && catalog.findResource(name) instanceof Catalog.Lookup.Found);
    }

    private JsonNode asStored(ObjectNode updated, JsonNode stored, Predicate<JsonNode> isGenerated) {
        ObjectNode resources = updated.deepCopy();
        for (String field : PodPatch.AMOUNTS) {
            ObjectNode amounts = resources.withObjectProperty(field);
            amounts.properties().removeIf(amount -> isOurs(amount.getKey()));
            stored.path(field)
                    .propertyStream()
                    .filter(amount -> isOurs(amount.getKey()))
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
    static Optional<JsonNode> withAdditions(JsonNode updated, JsonNode stored, Predicate<JsonNode> isAdded) {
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
}

package io.kerf.controller.admission.pod;

import io.kerf.controller.admission.AdmissionResponse.PatchOperation;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * The last stage: the pod's resource names come out, and go back in as limits or as claims. It edits copies of the pod's
 * own JSON, so that fields newer than this program pass through.
 */
final class PodPatch {
    static final List<String> AMOUNTS = List.of("limits", "requests");
    static final String CLAIMS = "/spec/resourceClaims";

    private final JsonNode pod;
    private final Map<String, ObjectNode> resourcesByPath = new LinkedHashMap<>();
    private final ArrayNode claims = JsonNodeFactory.instance.arrayNode();

    private PodPatch(JsonNode pod) {
        this.pod = pod;
        pod.at(CLAIMS).forEach(claims::add);
    }

    static List<PatchOperation> of(JsonNode pod, GpuRequests requests, Route route, LimitRanges limitRanges) {
        var patch = new PodPatch(pod);
        patch.remove(requests);
        switch (route) {
            case Route.ByLimit(GpuRequest request) -> patch.addLimits(request, GpuRequest.Range::size);
            case Route.ByTemplates(var plans) -> {
                for (ClaimPlan plan : plans) {
                    patch.addClaims(plan);
                    if (limitRanges.bounds(plan.request().resource())) {
                        patch.addLimits(plan.request(), _ -> 0);
                    }
                }
            }
            case Route.TooSlow _ -> throw new IllegalArgumentException("a pod that is refused has no patch");
        }
        return patch.operations();
    }

    // A limit of zero is not among them, and stays: a LimitRange with a maximum wants a limit in every container.
    private void remove(GpuRequests requests) {
        Predicate<JsonNode> isGenerated =
                claim -> requests.generatedClaims().contains(claim.path("name").asString(""));
        claims.removeIf(isGenerated);
        for (ContainerLimit limit : requests.limits()) {
            ObjectNode resources = resourcesOf(limit.container());
            for (String field : AMOUNTS) {
                if (resources.path(field) instanceof ObjectNode amounts) {
                    amounts.remove(limit.name());
                }
            }
            if (resources.path("claims") instanceof ArrayNode used) {
                used.removeIf(isGenerated);
            }
        }
    }

    /** Under the resource's own name, however the pod spelt it. */
    private void addLimits(GpuRequest request, ToIntFunction<GpuRequest.Range> quantityOf) {
        for (GpuRequest.ContainerDevices each : request.containers()) {
            String quantity = Integer.toString(quantityOf.applyAsInt(each.devices()));
            AMOUNTS.forEach(field -> resourcesOf(each.container())
                    .withObjectProperty(field)
                    .put(request.resource().resourceName(), quantity));
        }
    }

    /** Claims go last, so that the failure of another driver's claim never sends the scheduler through ours again. */
    private void addClaims(ClaimPlan plan) {
        for (GpuRequest.Range piece : plan.request().pieces()) {
            String name = unusedClaimName();
            claims.addObject()
                    .put("name", name)
                    .put("resourceClaimTemplateName", plan.template(piece).name());
            plan.request().containers().stream()
                    .filter(each -> each.devices().contains(piece))
                    .forEach(each -> resourcesOf(each.container())
                            .withArrayProperty("claims")
                            .addObject()
                            .put("name", name));
        }
    }

    private List<PatchOperation> operations() {
        List<PatchOperation> operations = new ArrayList<>();
        resourcesByPath.forEach((path, edited) -> {
            if (!edited.equals(pod.at(path))) {
                operations.add(new PatchOperation(path, edited));
            }
        });
        if (claims.isEmpty() ? !pod.at(CLAIMS).isEmpty() : !claims.equals(pod.at(CLAIMS))) {
            operations.add(new PatchOperation(CLAIMS, claims));
        }
        return operations;
    }

    private ObjectNode resourcesOf(ContainerSummary container) {
        return resourcesByPath.computeIfAbsent(container.path() + "/resources", path ->
                (ObjectNode) pod.at(path).deepCopy());
    }

    private String unusedClaimName() {
        List<String> used = claims.findValuesAsString("name");
        int number = 0;
        while (used.contains(GpuRequests.CLAIM_PREFIX + number)) {
            number++;
        }
        return GpuRequests.CLAIM_PREFIX + number;
    }
}

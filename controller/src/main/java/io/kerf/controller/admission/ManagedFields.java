package io.kerf.controller.admission;

import io.kerf.controller.admission.AdmissionResponse.PatchOperation;
import java.util.List;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Lets an object that Kerf has changed go from {@code kubectl apply} to {@code kubectl apply --server-side}. The API
 * server hands a field over only if it is as it was last applied, so the client gives up those that Kerf changes. None of
 * them can be edited, so nothing is lost with their owner.
 */
public final class ManagedFields {
    private static final String LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
    private static final String PATH = "/metadata/managedFields";

    private ManagedFields() {}

    public static AdmissionResponse release(JsonNode object, AdmissionResponse response) {
        if (!(response instanceof AdmissionResponse.Allowed allowed)
                || !object.at("/metadata/annotations").has(LAST_APPLIED)) {
            return response;
        }
        JsonNode entries = object.at(PATH).deepCopy();
        for (JsonNode entry : entries) {
            if (entry.path("operation").asString("").equals("Update") && !entry.has("subresource")) {
                allowed.patch().stream()
                        .map(PatchOperation::path)
                        .filter(path -> path.startsWith("/spec/"))
                        .forEach(path -> remove(entry.path("fieldsV1"), object, JsonPointer.compile(path)));
            }
        }
        return entries.equals(object.at(PATH))
                ? response
                : response.and(() -> AdmissionResponse.change(List.of(new PatchOperation(PATH, entries))));
    }

    private static void remove(JsonNode fields, JsonNode value, JsonPointer path) {
        JsonNode child = value.isArray() ? value.path(path.getMatchingIndex()) : value.path(path.getMatchingProperty());
        String key = value.isArray() ? "k:{\"name\":" + child.path("name") + "}" : "f:" + path.getMatchingProperty();
        if (fields instanceof ObjectNode owned && owned.has(key)) {
            // A list that is owned as a whole has no fields below it.
            if (path.tail().matches() || owned.path(key).isEmpty()) {
                owned.remove(key);
            } else {
                remove(owned.path(key), child, path.tail());
            }
            // Left empty, it would say that the whole of it is owned.
            if (owned.path(key).isEmpty()) {
                owned.remove(key);
            }
        }
    }
}

package io.kerf.controller.admission;

import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

public final class Patches {
    private Patches() {}

    /** The object as the API server has it after this response. */
    public static JsonNode changed(JsonNode reviewed, AdmissionResponse response) {
        JsonNode object = reviewed.deepCopy();
        for (AdmissionResponse.PatchOperation operation : ((AdmissionResponse.Allowed) response).patch()) {
            JsonPointer path = JsonPointer.compile(operation.path());
            ((ObjectNode) object.at(path.head())).set(path.last().getMatchingProperty(), operation.value());
        }
        return object;
    }
}

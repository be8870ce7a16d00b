package io.kerf.controller.admission;

import static io.kerf.controller.Fixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

class ManagedFieldsTest {
    private static final String OWNED = """
        f:spec:
          f:containers:
            k:{"name":"main"}: {.: {}, f:image: {}, f:resources: {f:limits: {.: {}, f:gpu.deckhouse.io/gpu: {}}}}
            k:{"name":"other"}: {.: {}, f:resources: {f:limits: {f:cpu: {}}}}
          f:devices: {f:requests: {}}
        """;

    @Test
    void aClientSideApplyGivesUpWhatKerfChangesAndNothingElse() {
        assertThat(ownedAfter("kubectl.kubernetes.io/last-applied-configuration", "Update"))
                .isEqualTo(yaml("""
            f:spec:
              f:containers:
                k:{"name":"main"}: {.: {}, f:image: {}}
                k:{"name":"other"}: {.: {}, f:resources: {f:limits: {f:cpu: {}}}}
            """));
    }

    @ParameterizedTest
    @CsvSource({"other, Update", "kubectl.kubernetes.io/last-applied-configuration, Apply"})
    void everyOtherManagerKeepsItsFields(String annotation, String operation) {
        assertThat(ownedAfter(annotation, operation)).isEqualTo(yaml(OWNED));
    }

    private static JsonNode ownedAfter(String annotation, String operation) {
        JsonNode object = yaml("""
            metadata: {annotations: {%s: ""}, managedFields: [{operation: %s}]}
            spec: {containers: [{name: other}, {name: main}], devices: {requests: [{name: gpu, exactly: {}}]}}
            """.formatted(annotation, operation));
        object.withObject("/metadata/managedFields/0").set("fieldsV1", yaml(OWNED));
        AdmissionResponse response = AdmissionResponse.change(Stream.of(
                        "/spec/containers/1/resources",
                        "/spec/resourceClaims",
                        "/spec/devices/requests/0/exactly/selectors")
                .map(path -> new AdmissionResponse.PatchOperation(path, JsonNodeFactory.instance.arrayNode()))
                .toList());
        return Patches.changed(object, ManagedFields.release(object, response))
                .at("/metadata/managedFields/0/fieldsV1");
    }
}

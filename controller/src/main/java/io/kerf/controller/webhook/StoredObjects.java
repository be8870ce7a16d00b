package io.kerf.controller.webhook;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** Reads a namespace's objects as JSON, since another driver's config need not decode. */
record StoredObjects(KubernetesClient client, String namespace) {
    private static final Pattern NAME = Pattern.compile("[a-z0-9][a-z0-9.-]{0,252}");

    /** The name may be any text: the object that gave it has not been validated yet. */
    Optional<JsonNode> get(Class<? extends HasMetadata> type, String name) {
        return Optional.of(name)
                .filter(NAME.asMatchPredicate())
                .map(_ -> client.genericKubernetesResources(ResourceDefinitionContext.fromResourceType(type))
                        .inNamespace(namespace)
                        .withName(name)
                        .get())
                .map(this::asJson);
    }

    List<JsonNode> list(Class<? extends HasMetadata> type) {
        return client
                .genericKubernetesResources(ResourceDefinitionContext.fromResourceType(type))
                .inNamespace(namespace)
                .list()
                .getItems()
                .stream()
                .map(this::asJson)
                .toList();
    }

    private JsonNode asJson(GenericKubernetesResource object) {
        return client.getKubernetesSerialization().convertValue(object, JsonNode.class);
    }
}

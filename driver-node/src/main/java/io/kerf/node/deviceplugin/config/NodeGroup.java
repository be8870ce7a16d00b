package io.kerf.node.deviceplugin.config;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Deckhouse's group of nodes. Its {@code gpu} stays a tree, so that no value in it can stop the watch. */
@Group("deckhouse.io")
@Version("v1")
public final class NodeGroup extends CustomResource<NodeGroup.Spec, NodeGroup.Status> {
    static final String MEMBER_LABEL = "node.deckhouse.io/group";

    @JsonIgnoreProperties(ignoreUnknown = true)
    public record Spec(@Nullable JsonNode gpu) {}

    @JsonIgnoreProperties(ignoreUnknown = true)
    public record Status() {}
}

package io.kerf.kube.config;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * The opaque config by which a generated DeviceClass tells the node that it offers passthrough. It names its class because
 * the scheduler may apply a class's config to every request of a claim, also to those of other classes.
 */
public record VfioOffer(String deviceClassName, Mode mode) {
    private static final String KIND = "VfioOffer";

    /** When a class's GPUs are passed through. */
    public enum Mode {
        NEVER,
        /** For a claim that has a {@code VfioDeviceConfig}. */
        ON_REQUEST,
        ALWAYS
    }

    /** Empty for a config of another kind. */
    public static Optional<VfioOffer> read(@Nullable Object parameters) {
        JsonNode tree = DeviceConfigs.tree(parameters);
        if (!tree.path("kind").isString() || !KIND.equals(tree.path("kind").stringValue())) {
            return Optional.empty();
        }
        return Optional.of(new VfioOffer(
                tree.path("deviceClassName").stringValue(""),
                tree.path("always").booleanValue(false) ? Mode.ALWAYS : Mode.ON_REQUEST));
    }

    /** Empty where there is nothing to tell. */
    public Optional<JsonNode> write() {
        return mode == Mode.NEVER
                ? Optional.empty()
                : Optional.of(JsonMapper.shared()
                        .createObjectNode()
                        .put("apiVersion", DeviceConfig.API_VERSION)
                        .put("kind", KIND)
                        .put("deviceClassName", deviceClassName)
                        .put("always", mode == Mode.ALWAYS));
    }
}

package io.kerf.kube.config;

import io.kerf.api.state.Tenant;
import java.util.Collection;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * The opaque config by which a generated DeviceClass says that its MPS shares may be of several namespaces. It counts
 * only where it comes from a class. It names that class, because the scheduler may apply a class's config to every
 * request of a claim.
 */
public record MpsTenantConfig(String deviceClassName, String gpuClassName) {
    private static final String KIND = "MpsTenant";

    /** Empty for a config of another kind. */
    public static Optional<MpsTenantConfig> read(@Nullable Object parameters) {
        JsonNode tree = DeviceConfigs.tree(parameters);
        return KIND.equals(tree.path("kind").stringValue(""))
                ? Optional.of(new MpsTenantConfig(
                        tree.path("deviceClassName").stringValue(""),
                        tree.path("gpuClassName").stringValue("")))
                : Optional.empty();
    }

    /** The tenant of an MPS share that a claim in the namespace has through the DeviceClass. */
    public static Tenant tenant(String namespace, String deviceClassName, Collection<MpsTenantConfig> fromClasses) {
        return fromClasses.stream()
                .filter(config -> config.deviceClassName.equals(deviceClassName))
                .<Tenant>map(config -> new Tenant.Group(config.gpuClassName))
                .findFirst()
                .orElse(new Tenant.Namespace(namespace));
    }

    public JsonNode write() {
        return JsonMapper.shared()
                .createObjectNode()
                .put("apiVersion", DeviceConfig.API_VERSION)
                .put("kind", KIND)
                .put("deviceClassName", deviceClassName)
                .put("gpuClassName", gpuClassName);
    }
}

package io.kerf.node.deviceplugin;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.DevicePluginScheme;
import io.kerf.api.adapter.LayoutScheme;
import io.kerf.api.adapter.Vendor;
import java.util.Optional;

/**
 * How the agent speaks to the users of a vendor's device plugin.
 *
 * @param adapter one that has {@link Adapter#devicePlugin}
 * @param namespace that of the ConfigMaps; empty in DRA mode
 * @param configMap that of the vendor's config files; empty if there is none
 */
public record DevicePluginSettings(Adapter adapter, String namespace, String configMap) {
    public Vendor vendor() {
        return adapter.vendor();
    }

    DevicePluginScheme scheme() {
        return adapter.devicePlugin().orElseThrow();
    }

    Optional<String> layoutLabel() {
        return adapter.layouts().map(LayoutScheme::requestLabel);
    }

    boolean enabled() {
        return !namespace.isEmpty();
    }
}

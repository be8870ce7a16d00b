package io.kerf.contract;

import io.kerf.api.adapter.Vendor;
import io.kerf.api.host.VendorRuntime;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the node knows of an adapter without asking it, since it needs that while the adapter is away. It comes from the
 * ConfigMap {@code gpu-supported-vendors}. Each optional part is absent if the node is not to use it.
 *
 * @param layoutLabel as {@link io.kerf.api.adapter.LayoutScheme#requestLabel}
 * @param nodeLabels whether the adapter has {@link io.kerf.api.adapter.Adapter#labels}
 */
public record VendorEntry(
        Vendor vendor,
        @Nullable String layoutLabel,
        @Nullable DevicePlugin devicePlugin,
        @Nullable VendorRuntime containerRuntime,
        boolean nodeLabels) {
    /** As in {@link io.kerf.api.adapter.DevicePluginScheme}. */
    public record DevicePlugin(String configLabel, List<String> rivalSockets) {}
}

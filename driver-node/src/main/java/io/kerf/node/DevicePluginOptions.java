package io.kerf.node;

import io.kerf.api.adapter.Adapter;
import io.kerf.node.deviceplugin.DevicePluginSettings;
import java.util.Optional;
import picocli.CommandLine.Option;

/** The part of the command line that is about Device Plugin mode. */
final class DevicePluginOptions {
    @Option(
            names = "--device-plugin-namespace",
            description = "The namespace of the ConfigMap kerf-device-plugin. With it, GPUs are offered through the"
                    + " device plugin API rather than DRA.")
    private String namespace = "";

    @Option(names = "--device-plugin-config-map", description = "The ConfigMap of the vendor's plugin config files.")
    private String configMap = "";

    /** Takes the adapter that has {@link Adapter#devicePlugin}, if any has. */
    Optional<DevicePluginSettings> settings(Optional<Adapter> adapter) {
        if (adapter.isEmpty() && !namespace.isEmpty()) {
            throw new IllegalArgumentException(
                    "Device Plugin mode would serve no GPU: an entry of gpu-supported-vendors must have devicePlugin, or builtIn: true");
        }
        return adapter.map(found -> new DevicePluginSettings(found, namespace, configMap));
    }
}

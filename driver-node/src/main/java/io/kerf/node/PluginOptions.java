package io.kerf.node;

import io.kerf.api.plugin.PluginDialect;
import java.util.Optional;
import picocli.CommandLine.Option;

/** The part of the command line that is about Device Plugin mode. */
final class PluginOptions {
    @Option(
            names = "--device-plugin-namespace",
            description = "The namespace of the ConfigMap kerf-device-plugin. With it, GPUs are offered through the"
                    + " device plugin API rather than DRA.")
    private String namespace = "";

    @Option(names = "--device-plugin-config-map", description = "The ConfigMap of the vendor's plugin config files.")
    private String configMap = "";

    /** The dialect is that of the built-in adapter, and of no use where that is not among the node's. */
    Optional<PluginSettings> settings(PluginDialect dialect, boolean builtIn) {
        if (!builtIn && !namespace.isEmpty()) {
            throw new IllegalArgumentException(
                    "Device Plugin mode would serve no GPU: gpu-supported-vendors must have %s with builtIn: true"
                            .formatted(dialect.vendor()));
        }
        return builtIn ? Optional.of(new PluginSettings(dialect, namespace, configMap)) : Optional.empty();
    }
}

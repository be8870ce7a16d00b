package io.kerf.node;

import io.kerf.api.adapter.Adapter;
import io.kerf.node.layout.LayoutSettings;
import io.kerf.node.layout.RebootCommand;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Option;

/** The part of the command line that is about layouts. */
final class LayoutOptions {
    @Option(
            names = "--layouts-namespace",
            description = "The namespace of the layouts' ConfigMaps. Without it, the node ignores the layout label.")
    private String namespace = "";

    @Option(names = "--layouts-config-map", description = "The ConfigMap that may hold your own layouts.")
    private String configMap = "";

    @Option(names = "--layouts-drain-seconds", description = "How long the pods of a GPU that changes have to leave.")
    private int drainSeconds = 600;

    @Option(
            names = "--layouts-reboot",
            paramLabel = "WORD",
            description =
                    "One word of the host's command that reboots it. May be repeated. Without it, nothing reboots.")
    private List<String> reboot = new ArrayList<>();

    Optional<LayoutSettings> settings(Adapter adapter, Path hostRoot) {
        return namespace.isEmpty()
                ? Optional.empty()
                : Optional.of(new LayoutSettings(
                        adapter.vendor(),
                        adapter.layouts().orElseThrow(),
                        namespace,
                        configMap,
                        Duration.ofSeconds(drainSeconds),
                        reboot.isEmpty() ? null : new RebootCommand(hostRoot, reboot)));
    }
}

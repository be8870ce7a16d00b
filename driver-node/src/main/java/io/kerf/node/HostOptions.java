package io.kerf.node;

import io.kerf.node.adapters.AdapterFeatures;
import io.kerf.node.host.GuardSettings;
import io.kerf.node.host.HostSettings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import picocli.CommandLine.Help.Visibility;
import picocli.CommandLine.Option;

/** The flags of the checks of the host's set-up. */
final class HostOptions {
    @Option(names = "--host-cdi-dir", description = "The host's path of the folder that is mounted at --cdi-dir.")
    private Path cdiDirectory = Path.of("/var/run/cdi");

    @Option(names = "--expect-passthrough", description = "Report a missing IOMMU or vfio-pci module as a problem.")
    private boolean passthrough;

    @Option(
            names = "--guard-visible-devices",
            arity = "1",
            description = "Keep containers from taking GPUs through a variable that the vendor's runtime honours.")
    private boolean guard = true;

    @Option(
            names = "--exempt-namespace",
            paramLabel = "NAME",
            showDefaultValue = Visibility.NEVER,
            description = "A namespace whose containers may do so. May be repeated.")
    private List<String> exemptNamespaces = new ArrayList<>();

    @Option(names = "--nri-socket", description = "The host's path of the container runtime's NRI socket.")
    private Path nriSocket = GuardSettings.DEFAULT_NRI_SOCKET;

    HostSettings settings(Path hostRoot, Path procRoot, AdapterFeatures features) {
        Optional<GuardSettings> guarding = features.containerRuntime()
                .filter(_ -> guard)
                .map(runtime -> new GuardSettings(runtime, nriSocket, Set.copyOf(exemptNamespaces)));
        return new HostSettings(hostRoot, procRoot, cdiDirectory, passthrough, features.hostChecks(), guarding);
    }
}

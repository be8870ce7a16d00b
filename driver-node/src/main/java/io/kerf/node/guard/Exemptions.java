package io.kerf.node.guard;

import io.kerf.api.host.Root;
import io.kerf.node.host.GuardSettings;
import io.kerf.node.kubelet.DeviceManagerCheckpoint;
import io.kerf.node.nri.NriContainer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Which containers may take GPUs by the variable. Each ground takes a right that a tenant lacks under the baseline Pod
 * Security Standard, or an allocation, and none needs the API server.
 */
final class Exemptions {
    private final GuardSettings settings;
    private final Root host;
    private final DeviceManagerCheckpoint allocations;
    private final List<Path> kubeletFolders;

    Exemptions(GuardSettings settings, Root host, Path kubeletDirectory) {
        this.settings = settings;
        this.host = host;
        this.allocations = new DeviceManagerCheckpoint(kubeletDirectory);
        this.kubeletFolders = List.of(
                // Whatever the kubelet's own folder is.
                Path.of("/var/lib/kubelet/device-plugins"),
                kubeletDirectory.resolve("device-plugins"),
                kubeletDirectory.resolve("plugins_registry"),
                kubeletDirectory.resolve("pod-resources"));
    }

    boolean cover(NriContainer container) throws IOException {
        return container.privileged()
                || settings.exemptNamespaces().contains(container.pod().namespace())
                || mountsKubeletSockets(container)
                || allocations.hasVariable(
                        container.pod().uid(),
                        container.name(),
                        settings.runtime().variable());
    }

    /**
     * As a device plugin or an exporter does. The vendor's plugin is unprivileged and finds its GPUs by the variable, and
     * Kerf gives way only once it has.
     */
    private boolean mountsKubeletSockets(NriContainer container) throws IOException {
        Set<String> sources = new HashSet<>();
        for (Path folder : kubeletFolders) {
            sources.add(folder.toString());
            // The runtime follows links.
            host.find(folder).ifPresent(found -> sources.add(found.onHost().toString()));
        }
        return container.mountSources().stream()
                .map(source -> source.replaceFirst("/(kubelet\\.sock)?$", ""))
                .anyMatch(sources::contains);
    }
}

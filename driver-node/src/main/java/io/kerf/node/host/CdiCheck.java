package io.kerf.node.host;

import io.kerf.api.host.Finding;
import io.kerf.api.host.Root;
import io.kerf.api.host.Root.Entry;
import io.kerf.kube.v1alpha1.ConditionReason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Judges whether a runtime will give containers the devices in Kerf's CDI specs. */
final class CdiCheck {
    static final String SUBJECT = "CDI";

    private final Root host;
    private final Path folder;
    private final Map<ContainerRuntime, Finding> passed = new ConcurrentHashMap<>();

    /** Takes the host's path of the folder that Kerf writes its specs to. */
    CdiCheck(Root host, Path folder) {
        this.host = host;
        this.folder = folder;
    }

    Finding of(RuntimeSearch.Result search) throws IOException {
        return switch (search) {
            case RuntimeSearch.NotFound(String why) -> unknown(why);
            case RuntimeSearch.Found(ContainerRuntime runtime, Path _) ->
                switch (runtime.cdi()) {
                    case ON -> folders(runtime);
                    case OFF ->
                        ignored(
                                runtime + " has CDI off",
                                "set enable_cdi = true for its CRI plugin and restart it, or have the chart prepare the node");
                    case UNSUPPORTED -> ignored(runtime + " is too old for CDI", "upgrade it to 1.7.2 or newer");
                    case UNKNOWN -> unknown(runtime + " does not say");
                };
        };
    }

    private static Finding unknown(String why) {
        return Finding.unknown(SUBJECT, "RuntimeUnknown", "cannot tell whether CDI is on: " + why);
    }

    /** containerd then drops the kubelet's list of devices without a word. */
    private static Finding ignored(String cause, String remedy) {
        return Finding.problem(
                SUBJECT,
                ConditionReason.CDI_DISABLED.toString(),
                "%s, and would start containers without their GPUs; %s".formatted(cause, remedy));
    }

    private Finding folders(ContainerRuntime runtime) throws IOException {
        if (runtime.specFolders().isEmpty()) {
            return Finding.ok(SUBJECT, runtime + " has CDI on, and does not say where it looks for specs");
        }
        Finding known = passed.get(runtime);
        if (known != null) {
            return known;
        }
        for (String read : runtime.specFolders()) {
            if (isSame(Path.of(read), folder)) {
                return passed.computeIfAbsent(
                        runtime,
                        _ -> Finding.ok(SUBJECT, "%s has CDI on, and reads specs from %s".formatted(runtime, read)));
            }
        }
        return Finding.problem(
                SUBJECT,
                ConditionReason.CDI_FOLDER_NOT_READ.toString(),
                "%s reads CDI specs from %s, but Kerf writes them to %s; add that to its cdi_spec_dirs, or set node.cdiDir"
                        .formatted(runtime, String.join(" and ", runtime.specFolders()), folder));
    }

    /** Through links, as from /var/run to /run, and also before the folder has been made. */
    private boolean isSame(Path one, Path other) throws IOException {
        Optional<Entry> first = host.find(one);
        Optional<Entry> second = host.find(other);
        if (first.isPresent() && second.isPresent()) {
            return Files.isSameFile(first.get().local(), second.get().local());
        }
        Path firstParent = one.getParent();
        Path secondParent = other.getParent();
        return firstParent != null
                && secondParent != null
                && String.valueOf(one.getFileName()).equals(String.valueOf(other.getFileName()))
                && isSame(firstParent, secondParent);
    }
}

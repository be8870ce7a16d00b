package io.kerf.adapter.nvidia;

import io.kerf.adapter.nvidia.process.Program;
import io.kerf.api.host.FileBackedCache;
import io.kerf.api.host.Finding;
import io.kerf.api.host.Root;
import io.kerf.api.host.Root.Entry;
import io.kerf.cdi.ContainerEdits.Hook;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The host's NVIDIA Container Toolkit. Its hooks run as root on the host and write into a tenant's image, so a version
 * with a known way out of the image is never used.
 */
final class Toolkit {
    /** The first with the fix for CVE-2026-24260. It also passes over a hook that only a later version has. */
    private static final String OLDEST_TRUSTED = "1.19.1";

    private static final String SUBJECT = "toolkit";
    private static final String WITHOUT =
            "each library is mounted under all its names, and containers get no CUDA forward compatibility";
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final Pattern VERSION = Pattern.compile("version v?(\\d{1,9}\\.\\d{1,9}\\.\\d{1,9})");

    /** After a package's folders, the GPU Operator's and its container's. */
    private static final List<Path> FOLDERS = Stream.concat(
                    DriverFiles.PROGRAM_FOLDERS.stream(),
                    DriverFiles.paths("/usr/local/nvidia/toolkit", "/toolkit").stream())
            .toList();

    /** Each is the start of an argument vector, up to the hook's name. GKE has only the second. */
    private static final List<List<String>> COMMANDS =
            List.of(List.of("nvidia-cdi-hook"), List.of("nvidia-ctk", "hook"));

    sealed interface Installation {}

    record Absent() implements Installation {}

    record TooOld(Entry file, String version) implements Installation {}

    record UnknownVersion(Entry file, String cause) implements Installation {}

    record Trusted(Entry file, List<String> command, String version) implements Installation {
        Hook hook(String name, List<String> options) {
            List<String> args = Stream.of(command, List.of(name), options)
                    .flatMap(List::stream)
                    .toList();
            return new Hook("createContainer", file.onHost().toString(), args);
        }
    }

    private final HostPaths paths;
    private final FileBackedCache<Installation> last = new FileBackedCache<>();

    Toolkit(HostPaths paths) {
        this.paths = paths;
    }

    /** The first that can be trusted, or else the first. */
    Installation find() throws IOException {
        Installation found = last.get(paths, this::search);
        if (found instanceof UnknownVersion) {
            // A busy node may have kept it from answering.
            last.forget();
        }
        return found;
    }

    Finding finding() throws IOException {
        return switch (find()) {
            case Trusted(Entry file, var _, String version) ->
                Finding.ok(SUBJECT, "%s %s links the libraries in each container".formatted(file.onHost(), version));
            case Absent() -> Finding.note(SUBJECT, "the NVIDIA Container Toolkit is not installed, so " + WITHOUT);
            case TooOld(Entry file, String version) ->
                untrusted("%s is of version %s, whose hooks an image can misuse to become root on the node"
                        .formatted(file.onHost(), version));
            case UnknownVersion(Entry file, String cause) ->
                untrusted("%s does not tell its version (%s)".formatted(file.onHost(), cause));
        };
    }

    private static Finding untrusted(String why) {
        return Finding.problem(
                SUBJECT,
                "ToolkitNotTrusted",
                "%s, so Kerf does not use it: %s; install the NVIDIA Container Toolkit %s or newer"
                        .formatted(why, WITHOUT, OLDEST_TRUSTED));
    }

    private Installation search(Consumer<Path> consulted) throws IOException {
        Root host = new Root(paths.host().top(), consulted);
        List<Root> roots = new ArrayList<>(List.of(host));
        host.folder(paths.driverRoot()).ifPresent(driver -> roots.add(new Root(driver, consulted)));
        Installation first = new Absent();
        for (List<String> command : COMMANDS) {
            for (Entry file : programs(roots, command.getFirst())) {
                Installation found = ask(file, command);
                if (found instanceof Trusted) {
                    return found;
                }
                first = first instanceof Absent ? found : first;
            }
        }
        return first;
    }

    /** The GPU Operator may put a shell script under the program's name, and the program beside it as NAME.real. */
    private static Set<Entry> programs(List<Root> roots, String name) throws IOException {
        Set<Entry> programs = new LinkedHashSet<>();
        for (Root root : roots) {
            for (Path folder : FOLDERS) {
                Optional<Entry> file = root.file(folder.resolve(name));
                if (file.isPresent() && Files.isExecutable(file.get().local())) {
                    programs.add(root.file(folder.resolve(name + ".real")).orElse(file.get()));
                }
            }
        }
        return programs;
    }

    private static Installation ask(Entry file, List<String> command) {
        String answer;
        try {
            answer = new Program(file.local(), Map.of())
                    .run(TIMEOUT, "", "--version")
                    .output();
        } catch (IOException e) {
            return new UnknownVersion(file, String.valueOf(e.getMessage()));
        }
        Matcher version = VERSION.matcher(answer);
        if (!version.find()) {
            return new UnknownVersion(file, "it says " + Program.quote(answer));
        }
        return Arrays.compare(numbers(version.group(1)), numbers(OLDEST_TRUSTED)) < 0
                ? new TooOld(file, version.group(1))
                : new Trusted(file, command, version.group(1));
    }

    private static int[] numbers(String version) {
        return Arrays.stream(version.split("\\.")).mapToInt(Integer::parseInt).toArray();
    }
}

package io.kerf.doctor;

import io.kerf.api.host.Finding;
import io.kerf.cdi.ContainerEdits;
import io.kerf.cdi.ContainerEdits.DeviceNode;
import io.kerf.cdi.ContainerEdits.Hook;
import io.kerf.cdi.ContainerEdits.Mount;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The files that a CDI spec gives a container, as links in a temporary folder. Making them takes neither a runtime nor
 * root, and no hook is run.
 */
final class SpecFiles implements AutoCloseable {
    private final Path root = Files.createTempDirectory("kerf-spec");
    private final Set<Path> sources = new HashSet<>();
    private final NodeFiles site;

    SpecFiles(NodeFiles site) throws IOException {
        this.site = site;
    }

    void add(ContainerEdits edits) throws IOException {
        for (Mount mount : edits.mounts()) {
            Path source = site.local(Path.of(mount.hostPath())).toRealPath();
            sources.add(source);
            // Nothing is to be linked into a folder of the host's.
            if (!Files.isDirectory(source)) {
                link(mount.containerPath(), source);
            }
        }
        for (Hook hook : edits.hooks()) {
            for (String argument : hook.args()) {
                String[] ends = argument.replaceFirst("^--link=", "").split("::", -1);
                if (ends.length == 2) {
                    link(ends[1], ends[0].startsWith("/") ? inside(ends[0]) : Path.of(ends[0]));
                }
            }
        }
    }

    private void link(String containerPath, Path target) throws IOException {
        Path link = inside(containerPath);
        Path folder = link.resolveSibling("");
        if (!Files.exists(link, LinkOption.NOFOLLOW_LINKS)) {
            Files.createDirectories(folder);
            Files.createSymbolicLink(link, target);
        }
    }

    private Path inside(String containerPath) {
        return Path.of(root.toString(), Path.of("/", containerPath).normalize().toString());
    }

    /** The folders that have the library, for LD_LIBRARY_PATH. */
    String foldersOf(String library) throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            return files.filter(file -> file.endsWith(library) && Files.exists(file))
                    .map(file -> String.valueOf(file.getParent()))
                    .sorted()
                    .collect(Collectors.joining(":"));
        }
    }

    /** On the host, the loader also finds what the spec lacks. In a container it would not. */
    Finding covers(List<String> loaded) {
        List<String> others =
                loaded.stream().filter(file -> !sources.contains(Path.of(file))).toList();
        return others.isEmpty()
                ? Finding.ok("libraries", "all that CUDA loaded are in the spec: " + String.join(" ", loaded))
                : Finding.problem(
                        "libraries", "NotInSpec", "CUDA loaded %s, which the spec does not give".formatted(others));
    }

    /** The probe opens the host's device nodes, which stand for the spec's only if their numbers are the same. */
    List<Finding> otherNodes(ContainerEdits edits) throws IOException {
        List<Finding> findings = new ArrayList<>();
        for (DeviceNode node : edits.deviceNodes()) {
            Path onHost = site.local(Path.of(node.path()));
            long number = ((long) node.major() << 8) | (node.minor() & 0xff) | ((node.minor() & ~0xffL) << 12);
            if (Files.exists(onHost) && !Files.getAttribute(onHost, "unix:rdev").equals(number)) {
                findings.add(Finding.problem(
                        "device nodes",
                        "WrongDeviceNode",
                        "the spec has %s as %d:%d, and the host has it with other numbers"
                                .formatted(node.path(), node.major(), node.minor())));
            }
        }
        return findings;
    }

    @Override
    public void close() throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
    }
}

package io.kerf.node.guard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.kerf.node.checkpoint.AtomicFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A file that exists while the node is guarded. After its version comes the installation, since an uninstall leaves the
 * file behind. The other lines are the ids of the containers that are spared.
 */
record GuardCheckpoint(Path file) {
    private static final String VERSION = "version 1";

    /** Notes that another driver has the GPUs, under which containers may take them by the variable. */
    void markStoodAside() throws IOException {
        if (!hasStoodAside()) {
            AtomicFile.write(marker(), (VERSION + "\n").getBytes(UTF_8));
        }
    }

    /** Whether that was so since the node was last guarded. */
    boolean hasStoodAside() {
        return Files.exists(marker());
    }

    private Path marker() {
        return file.resolveSibling(file.getFileName() + "-aside");
    }

    boolean exists() {
        return Files.exists(file);
    }

    /** Empty if this installation has not guarded the node. */
    Optional<Set<String>> sparedContainers(String installation) throws IOException {
        List<String> lines = exists() ? Files.readAllLines(file) : List.of();
        return lines.size() >= 2 && lines.subList(0, 2).equals(List.of(VERSION, installation))
                ? Optional.of(Set.copyOf(lines.subList(2, lines.size())))
                : Optional.empty();
    }

    void write(String installation, Collection<String> containerIds) throws IOException {
        String text = Stream.concat(Stream.of(VERSION, installation), containerIds.stream())
                .collect(joining("\n", "", "\n"));
        AtomicFile.write(file, text.getBytes(UTF_8));
        Files.deleteIfExists(marker());
    }

    void delete() throws IOException {
        Files.deleteIfExists(file);
    }
}

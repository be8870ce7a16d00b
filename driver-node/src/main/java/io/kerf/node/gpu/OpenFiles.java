package io.kerf.node.gpu;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.kerf.cdi.ContainerEdits.DeviceNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the processes that have a device open. It goes by numbers, since each container has nodes of its own. */
public final class OpenFiles {
    private static final int TYPE_BITS = 0xf000;
    private static final int CHARACTER_DEVICE = 0x2000;

    private final Path proc;

    public OpenFiles(Path proc) {
        this.proc = proc;
    }

    /** Each as {@code name (pid N)}. */
    List<String> holdersOf(List<DeviceNode> nodes) throws IOException {
        return processesWith(nodes).stream()
                .flatMap(process -> describe(process).stream())
                .sorted()
                .toList();
    }

    /** Their folders in procfs. */
    public List<Path> processesWith(List<DeviceNode> nodes) throws IOException {
        Set<Long> devices = nodes.stream().map(OpenFiles::number).collect(Collectors.toSet());
        try (Stream<Path> entries = Files.list(proc)) {
            return entries.filter(entry -> String.valueOf(entry.getFileName()).matches("\\d+"))
                    .filter(process -> holds(process, devices))
                    .toList();
        }
    }

    /** As the C library's {@code makedev}. */
    private static long number(DeviceNode node) {
        long major = node.major();
        long minor = node.minor();
        return ((major & ~0xfffL) << 32) | ((major & 0xfff) << 8) | ((minor & ~0xffL) << 12) | (minor & 0xff);
    }

    private static boolean holds(Path process, Set<Long> devices) {
        try (Stream<Path> descriptors = Files.list(process.resolve("fd"))) {
            return descriptors.anyMatch(descriptor -> isOneOf(descriptor, devices));
        } catch (IOException | UncheckedIOException ended) {
            return false;
        }
    }

    private static Optional<String> describe(Path process) {
        try {
            // A process chooses its own name, and this one goes into Events.
            String name = new String(Files.readAllBytes(process.resolve("comm")), UTF_8)
                    .strip()
                    .replaceAll("[^ -~]", "?");
            return Optional.of("%s (pid %s)".formatted(name, process.getFileName()));
        } catch (IOException ended) {
            return Optional.empty();
        }
    }

    /** Follows only links into a {@code dev} folder: a file on a dead network mount would never answer. */
    private static boolean isOneOf(Path descriptor, Set<Long> devices) {
        try {
            if (!Files.readSymbolicLink(descriptor).toString().contains("/dev/")) {
                return false;
            }
            Map<String, Object> file = Files.readAttributes(descriptor, "unix:mode,rdev");
            return file.get("mode") instanceof Integer mode
                    && (mode & TYPE_BITS) == CHARACTER_DEVICE
                    && file.get("rdev") instanceof Long device
                    && devices.contains(device);
        } catch (IOException closed) {
            return false;
        }
    }
}

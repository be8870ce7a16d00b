package io.kerf.api.host;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A folder of the host in which paths resolve as they would after a chroot. Left to the kernel, an absolute link such as
 * Debian's to {@code /etc/alternatives} would lead into this process's own file system.
 *
 * @param consulted told of each folder and file that an answer depends on, so that it can be {@link FileBackedCache}
 */
public record Root(Entry top, Consumer<Path> consulted) {
    /** The kernel's own limit. */
    private static final int MAX_LINKS = 40;

    /**
     * Something that exists, by paths that have no link in them.
     *
     * @param local for this process to read
     * @param onHost for the container runtime to mount or run
     */
    public record Entry(Path local, Path onHost) {}

    public Root(Entry top) {
        this(top, _ -> {});
    }

    public static Root ofHost(Path local) {
        return new Root(new Entry(local.toAbsolutePath(), Path.of("/")));
    }

    /** Empty if the path leads nowhere, or round in a circle. */
    public Optional<Entry> find(Path path) throws IOException {
        Deque<Path> remaining = new ArrayDeque<>();
        path.forEach(remaining::add);
        Path reached = Path.of("");
        int links = 0;
        while (!remaining.isEmpty()) {
            Path next = reached.resolve(remaining.remove()).normalize();
            if (next.startsWith("..")) {
                continue;
            }
            Path local = top.local().resolve(next);
            BasicFileAttributes entry = attributes(local);
            if (entry == null || !entry.isDirectory() || remaining.isEmpty()) {
                // A folder on the way needs no mention: were it replaced, so would be the one that comes last.
                consulted.accept(top.local().resolve(reached));
            }
            if (entry == null) {
                return Optional.empty();
            } else if (entry.isSymbolicLink() && !next.toString().isEmpty()) {
                if (++links > MAX_LINKS) {
                    return Optional.empty();
                }
                Path target = Files.readSymbolicLink(local);
                for (int i = target.getNameCount() - 1; i >= 0; i--) {
                    remaining.addFirst(target.getName(i));
                }
                reached = target.isAbsolute() ? Path.of("") : reached;
            } else {
                reached = next;
            }
        }
        return Optional.of(new Entry(top.local().resolve(reached), top.onHost().resolve(reached)));
    }

    private static @Nullable BasicFileAttributes attributes(Path local) {
        try {
            return Files.readAttributes(local, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
        } catch (IOException missing) {
            return null;
        }
    }

    public Optional<Entry> file(Path path) throws IOException {
        Optional<Entry> file = find(path).filter(entry -> Files.isRegularFile(entry.local()));
        // An installer may yet fill it, or make it executable.
        file.map(Entry::local).ifPresent(consulted);
        return file;
    }

    /** The file of this name in the first folder that has one. */
    public Optional<Entry> firstFile(List<Path> folders, String name) throws IOException {
        for (Path folder : folders) {
            Optional<Entry> found = file(folder.resolve(name));
            if (found.isPresent()) {
                return found;
            }
        }
        return Optional.empty();
    }

    public Optional<Entry> folder(Path path) throws IOException {
        return find(path).filter(entry -> Files.isDirectory(entry.local()));
    }

    /** The names in a folder, sorted. None if there is no such folder. */
    public List<String> list(Path path) throws IOException {
        Optional<Entry> folder = folder(path);
        List<String> names = new ArrayList<>();
        if (folder.isPresent()) {
            consulted.accept(folder.get().local());
            try (DirectoryStream<Path> children =
                    Files.newDirectoryStream(folder.get().local())) {
                children.forEach(child -> names.add(child.getFileName().toString()));
            }
        }
        return names.stream().sorted().toList();
    }

    public Optional<String> read(Path path) throws IOException {
        Optional<Entry> file = file(path);
        return file.isEmpty()
                ? Optional.empty()
                : Optional.of(Files.readString(file.get().local()));
    }
}

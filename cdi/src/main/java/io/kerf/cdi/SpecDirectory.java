package io.kerf.cdi;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The specs of one kind in a folder that a runtime watches, such as {@code /var/run/cdi}. */
public final class SpecDirectory {
    private static final Pattern ID = Pattern.compile("[A-Za-z0-9_.-]+");

    private final Path directory;
    private final Kind kind;
    private final SpecJson json = new SpecJson();

    public SpecDirectory(Path directory, Kind kind) {
        this.directory = directory;
        this.kind = kind;
    }

    /**
     * Replaces the file in one step, so that a runtime never reads half of it. It is not synced: a spec describes one
     * boot of the machine, and is written again after the next. One id has one writer at a time. A file that
     * is already right is left alone, since every write has the runtime read the whole folder.
     */
    public void write(String id, Spec spec) throws IOException {
        if (!spec.kind().equals(kind)) {
            throw new IllegalArgumentException(
                    "a spec of kind %s does not belong among those of %s".formatted(spec.kind(), kind));
        }
        byte[] content = json.of(spec);
        if (Arrays.equals(content, content(id))) {
            return;
        }
        Path draft = draft(id);
        Files.createDirectories(directory);
        try {
            Files.write(draft, content);
            Files.move(draft, file(id), ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    /** Succeeds if there is no such spec. */
    public void remove(String id) throws IOException {
        Files.deleteIfExists(draft(id));
        Files.deleteIfExists(file(id));
    }

    public boolean has(String id) {
        return Files.exists(file(id));
    }

    /** The ids of all specs of this kind, and of those whose writer died before it had finished. */
    public Set<String> ids() throws IOException {
        Pattern names = Pattern.compile(Pattern.quote(prefix()) + "(" + ID + ")\\.(json|tmp)");
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.map(entry -> names.matcher(String.valueOf(entry.getFileName())))
                    .filter(Matcher::matches)
                    .map(name -> name.group(1))
                    .collect(Collectors.toSet());
        } catch (NoSuchFileException e) {
            return Set.of();
        }
    }

    /** None if the spec is missing or damaged. */
    public List<String> deviceNames(String id) throws IOException {
        return SpecJson.deviceNames(content(id));
    }

    private byte[] content(String id) throws IOException {
        try {
            return Files.readAllBytes(file(id));
        } catch (NoSuchFileException e) {
            return new byte[0];
        }
    }

    private String prefix() {
        return kind.vendor() + "-" + kind.deviceClass() + "_";
    }

    private Path file(String id) {
        return path(id, ".json");
    }

    /** Runtimes read only files that end in .json or .yaml. */
    private Path draft(String id) {
        return path(id, ".tmp");
    }

    private Path path(String id, String suffix) {
        if (!ID.matcher(id).matches()) {
            throw new IllegalArgumentException("spec id \"%s\" may hold only letters, digits and _-.".formatted(id));
        }
        return directory.resolve(prefix() + id + suffix);
    }
}

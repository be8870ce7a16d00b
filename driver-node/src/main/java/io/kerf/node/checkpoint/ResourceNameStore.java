package io.kerf.node.checkpoint;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The resource names that Kerf has put on the Node. They outlast the process and the mode, and nothing on the Node says
 * whose they are, so they are on disk before the kubelet hears of them.
 */
public final class ResourceNameStore {
    private static final String VERSION = "version 1";
    private static final String ADVERTISED = "advertised ";
    private static final String WITHDRAWN = "withdrawn ";

    private final Path file;
    private @Nullable Names known;

    /**
     * Each name is in one of the two sets.
     *
     * @param advertised any capacity under these is Kerf's
     * @param withdrawn their capacity has been seen at zero, and only the name is left to remove
     */
    public record Names(Set<String> advertised, Set<String> withdrawn) {}

    public ResourceNameStore(Path file) {
        this.file = file;
    }

    /** What is on disk now, for an instance that does not write it. A line of any other kind is skipped. */
    public Names read() throws IOException {
        try {
            List<String> lines = Files.readAllLines(file, ISO_8859_1);
            return new Names(after(ADVERTISED, lines), after(WITHDRAWN, lines));
        } catch (NoSuchFileException _) {
            return new Names(Set.of(), Set.of());
        }
    }

    /** For the active instance, which reads the file once. A file that cannot be read is never taken for an empty one. */
    public synchronized Names get() throws IOException {
        if (known == null) {
            known = read();
        }
        return known;
    }

    private static Set<String> after(String word, List<String> lines) {
        return lines.stream()
                .filter(line -> line.startsWith(word))
                .map(line -> line.substring(word.length()))
                .collect(toSet());
    }

    public synchronized void write(Names names) throws IOException {
        if (!names.equals(get())) {
            String text = Stream.concat(
                            names.advertised().stream().map(ADVERTISED::concat),
                            names.withdrawn().stream().map(WITHDRAWN::concat))
                    .sorted()
                    .collect(joining("\n", VERSION + "\n", "\n"));
            AtomicFile.write(file, text.getBytes(ISO_8859_1));
            known = names;
        }
    }
}

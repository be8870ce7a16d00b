package io.kerf.adapter.nvidia.mps;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import io.kerf.adapter.nvidia.process.Program;
import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * The files of one daemon.
 *
 * <pre>
 * order       what to run; the daemon is wanted for as long as this exists
 * waiting     the containers that wait for the server, if any do
 * lib/        links to the driver's libraries
 * log/
 * mem/        a file system of its own, and all that tenants can write to
 *   pipe/     mounted in containers
 *   shm/      the /dev/shm of the daemon and of those containers
 * </pre>
 */
record DaemonFolder(Path path) {
    private static final String ENVIRONMENT = "env.";
    private static final int STICKY_AND_OPEN = 01777;
    private static final int PASSABLE = 0711;

    Path libraries() {
        return path.resolve("lib");
    }

    Path logs() {
        return path.resolve("log");
    }

    Path pipes() {
        return memory().resolve("pipe");
    }

    Path sharedMemory() {
        return memory().resolve("shm");
    }

    WaitingList waiting() {
        return new WaitingList(path.resolve("waiting"));
    }

    private Path memory() {
        return path.resolve("mem");
    }

    private Path orderFile() {
        return path.resolve("order");
    }

    /** Keeps what exists, which running containers may have mounted. */
    void create(Mounts mounts, Map<String, Path> librariesBySoname) throws IOException {
        Files.createDirectories(logs());
        mounts.mountMemory(Files.createDirectories(memory()));
        for (Path open : List.of(pipes(), sharedMemory())) {
            Files.setAttribute(Files.createDirectories(open), "unix:mode", STICKY_AND_OPEN);
        }
        Files.createDirectories(libraries());
        for (Map.Entry<String, Path> library : librariesBySoname.entrySet()) {
            Path draft = path.resolve("link.tmp");
            Files.deleteIfExists(draft);
            Files.createSymbolicLink(draft, library.getValue());
            Files.move(draft, libraries().resolve(library.getKey()), ATOMIC_MOVE);
        }
    }

    /** Lets a process of any uid that starts in this folder reach the pipes and the libraries. */
    void openToServers() throws IOException {
        for (Path passage : List.of(path, memory(), libraries())) {
            Files.setAttribute(passage, "unix:mode", PASSABLE);
        }
    }

    void place(Program order) throws IOException {
        Properties fields = new Properties();
        fields.setProperty("version", SupervisorProtocol.VERSION);
        fields.setProperty("program", order.file().toString());
        order.environment().forEach((name, value) -> fields.setProperty(ENVIRONMENT + name, value));
        Path draft = path.resolve("order.tmp");
        try (Writer out = Files.newBufferedWriter(draft)) {
            fields.store(out, null);
        }
        Files.move(draft, orderFile(), ATOMIC_MOVE);
    }

    boolean hasOrder() {
        return Files.exists(orderFile());
    }

    Optional<Program> order() throws IOException {
        Properties fields = new Properties();
        try (Reader in = Files.newBufferedReader(orderFile())) {
            fields.load(in);
        } catch (NoSuchFileException _) {
            return Optional.empty();
        }
        SupervisorProtocol.requireVersion(fields.getProperty("version", "none"));
        Map<String, String> environment = new HashMap<>();
        for (String key : fields.stringPropertyNames()) {
            if (key.startsWith(ENVIRONMENT)) {
                environment.put(key.substring(ENVIRONMENT.length()), fields.getProperty(key, ""));
            }
        }
        return Optional.of(new Program(Path.of(fields.getProperty("program", "")), environment));
    }

    void withdrawOrder() throws IOException {
        Files.deleteIfExists(orderFile());
    }

    /** Clears a new daemon's way of whatever tenants put there. A folder of theirs is moved, never entered. */
    void clearPipes() throws IOException {
        try (Stream<Path> entries = Files.list(pipes())) {
            for (Path entry : entries.toList()) {
                try {
                    Files.deleteIfExists(entry);
                } catch (DirectoryNotEmptyException _) {
                    Files.move(entry, memory().resolve(UUID.randomUUID().toString()), ATOMIC_MOVE);
                }
            }
        }
    }

    /** What tenants wrote goes with the file system, unread. */
    void remove(Mounts mounts) throws IOException {
        mounts.unmount(memory());
        deleteTree(path);
    }

    static void deleteTree(Path top) throws IOException {
        if (Files.exists(top, NOFOLLOW_LINKS)) {
            try (Stream<Path> tree = Files.walk(top)) {
                for (Path entry : tree.sorted(Comparator.reverseOrder()).toList()) {
                    Files.deleteIfExists(entry);
                }
            }
        }
    }
}

package io.kerf.adapter.nvidia.mps;

import static java.lang.System.Logger.Level.WARNING;
import static java.net.StandardProtocolFamily.UNIX;

import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs a daemon for each folder that holds an order, whether or not kerf-node is there. */
public final class Supervisor implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger(Supervisor.class.getName());
    private static final Pattern REQUEST = Pattern.compile("([0-9]{1,9}) ([a-z0-9-]{1,63})");
    private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(5);

    private final Path directory;
    private final Mounts mounts;
    private final ServerSocketChannel listener;
    private final Map<String, DaemonRunner> keepers = new HashMap<>();

    /** Listens before it reads the orders, so that none can change unnoticed. */
    public Supervisor(Path directory, Mounts mounts) throws IOException {
        this.directory = directory;
        this.mounts = mounts;
        Files.setPosixFilePermissions(Files.createDirectories(directory), PosixFilePermissions.fromString("rwx------"));
        Files.deleteIfExists(SupervisorProtocol.address(directory).getPath());
        listener = ServerSocketChannel.open(UNIX).bind(SupervisorProtocol.address(directory));
        try (Stream<Path> entries = Files.list(directory)) {
            entries.filter(entry -> new DaemonFolder(entry).hasOrder())
                    .forEach(entry -> keeper(entry.getFileName().toString()));
        }
    }

    /** Answers kerf-node until closed. */
    public void serve() throws IOException {
        try {
            while (true) {
                SocketChannel peer = listener.accept();
                Thread.ofPlatform().daemon().name("request").start(() -> answer(peer));
            }
        } catch (ClosedChannelException _) {
            // The end that close() asked for.
        }
    }

    private void answer(SocketChannel peer) {
        try (peer) {
            String request = SupervisorProtocol.receive(peer, REQUEST_TIMEOUT);
            SupervisorProtocol.send(peer, act(request).join());
        } catch (IOException e) {
            LOG.log(WARNING, "cannot answer kerf-node: " + e);
        }
    }

    private synchronized CompletableFuture<String> act(String request) {
        Matcher words = REQUEST.matcher(request);
        if (!words.matches() || !listener.isOpen()) {
            return CompletableFuture.completedFuture(
                    listener.isOpen() ? "kerf-mps takes only \"VERSION FOLDER\"" : "kerf-mps is stopping");
        }
        try {
            SupervisorProtocol.requireVersion(words.group(1));
        } catch (MpsException e) {
            return CompletableFuture.completedFuture(MpsException.describe(e));
        }
        String name = words.group(2);
        if (new DaemonFolder(directory.resolve(name)).hasOrder()) {
            return keeper(name).prove();
        }
        DaemonRunner keeper = keepers.remove(name);
        return keeper == null ? CompletableFuture.completedFuture(SupervisorProtocol.OK) : keeper.dismiss();
    }

    private DaemonRunner keeper(String name) {
        return keepers.computeIfAbsent(
                name, _ -> new DaemonRunner(name, new DaemonFolder(directory.resolve(name)), mounts).start());
    }

    /** Ends the daemons. Their folders stay for the next supervisor, since containers have them mounted. */
    @Override
    public synchronized void close() throws IOException {
        listener.close();
        CompletableFuture.allOf(
                        keepers.values().stream().map(DaemonRunner::dismiss).toArray(CompletableFuture<?>[]::new))
                .join();
        keepers.clear();
    }
}

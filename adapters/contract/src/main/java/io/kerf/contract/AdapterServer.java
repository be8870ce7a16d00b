package io.kerf.contract;

import static java.lang.System.Logger.Level.ERROR;
import static java.lang.System.Logger.Level.INFO;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.BindableService;
import io.grpc.Server;
import io.kerf.api.adapter.Adapter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Serves any {@link Adapter} on a unix socket, and keeps for it the contract's rules on order, errors and faults. */
public final class AdapterServer implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger(AdapterServer.class.getName());

    /** Time for a change to finish, within the 30 s that the kubelet gives a pod to end. */
    private static final int GRACE_SECONDS = 20;

    private final Server server;
    private final FileChannel lock;

    private AdapterServer(Server server, FileChannel lock) {
        this.server = server;
        this.lock = lock;
    }

    /** The whole of an adapter's {@code main}: serves until a signal ends the process. */
    public static void run(Function<Environment, Adapter> adapters) throws InterruptedException {
        try {
            Environment environment = Environment.of(System.getenv());
            Adapter adapter = adapters.apply(environment);
            AdapterServer server = serve(adapter, environment.socket());
            Runtime.getRuntime().addShutdownHook(new Thread(server::close));
            LOG.log(INFO, "serving {0} GPUs on {1}", adapter.vendor().name(), environment.socket());
            server.server.awaitTermination();
        } catch (IOException | IllegalArgumentException e) {
            LOG.log(ERROR, "cannot start: {0}", e.toString());
            System.exit(1);
        }
    }

    /** Returns once it listens. It replaces the socket of a server that has died, and refuses that of a live one. */
    public static AdapterServer serve(Adapter adapter, Path socket) throws IOException {
        Files.createDirectories(requireNonNull(socket.toAbsolutePath().getParent()));
        if (Files.exists(socket, NOFOLLOW_LINKS)
                && !Files.readAttributes(socket, BasicFileAttributes.class, NOFOLLOW_LINKS)
                        .isOther()) {
            throw new IOException(socket + " exists, and is not a socket");
        }
        FileChannel lock = FileChannel.open(Path.of(socket + ".lock"), CREATE, WRITE);
        try {
            if (!acquire(lock)) {
                throw new IOException("another adapter serves " + socket);
            }
            Files.deleteIfExists(socket);
            Server server = Transport.listen(socket, services(adapter));
            Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-------"));
            return new AdapterServer(server, lock);
        } catch (IOException | RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    private static BindableService[] services(Adapter adapter) {
        List<BindableService> services = new ArrayList<>(List.of(new AdapterService(adapter)));
        adapter.layouts().map(LayoutSchemeService::new).ifPresent(services::add);
        adapter.devicePlugin()
                .<BindableService>map(DevicePluginSchemeService::new)
                .or(() -> adapter.labels().map(LabelSchemeService::new))
                .ifPresent(services::add);
        return services.toArray(BindableService[]::new);
    }

    /** A pod that was deleted by force may still be changing a GPU. The lock goes only with its process. */
    private static boolean acquire(FileChannel lock) throws IOException {
        try {
            return lock.tryLock() != null;
        } catch (OverlappingFileLockException heldByThisProcess) {
            return false;
        }
    }

    /** Lets the calls that run finish, and removes the socket. */
    @Override
    public void close() {
        try (lock) {
            if (!server.shutdown().awaitTermination(GRACE_SECONDS, SECONDS)) {
                server.shutdownNow();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

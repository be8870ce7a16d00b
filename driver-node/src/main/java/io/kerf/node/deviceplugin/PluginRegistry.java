package io.kerf.node.deviceplugin;

import io.grpc.Server;
import io.grpc.StatusRuntimeException;
import io.kerf.api.DnsNames;
import io.kerf.api.host.FileBackedCache;
import io.kerf.node.kubelet.SocketPaths;
import io.kerf.node.kubelet.UnixSockets;
import io.kerf.node.kubelet.wire.plugin.DevicePluginOptions;
import io.kerf.node.kubelet.wire.plugin.RegisterRequest;
import io.kerf.node.kubelet.wire.plugin.RegistrationGrpc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a socket for each resource in the kubelet's folder of device plugins, and registered there. */
final class PluginRegistry implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PluginRegistry.class);
    /** Every poll of a GPU looks for another plugin. */
    private static final FileBackedCache<List<Path>> LISTING = new FileBackedCache<>();

    private static final Duration REGISTER_TIMEOUT = Duration.ofSeconds(15);

    /** For the kubelet to act on a closed connection, of which nothing tells. */
    private static final Duration DISCONNECT_DELAY = Duration.ofSeconds(1);

    private record Endpoint(Path socket, Server server, DevicePluginService service) {
        /** A kubelet that starts empties the folder. */
        boolean isLost() {
            return service.isDropped() || Files.notExists(socket);
        }
    }

    private final Path directory;
    private final AllocateHandler handler;
    private final Map<String, Endpoint> endpoints = new HashMap<>();
    private @Nullable UnixSockets sockets;
    private Map<String, List<ListedDevice>> shown = Map.of();
    private boolean silent;
    private boolean closed;
    private volatile @Nullable String failure;

    public PluginRegistry(Path kubeletDirectory, AllocateHandler handler) {
        this.directory = directory(kubeletDirectory);
        this.handler = handler;
    }

    private static Path directory(Path kubeletDirectory) {
        return kubeletDirectory.resolve("device-plugins");
    }

    /** The names of the sockets that begin in one of these ways, and at which something listens. */
    public static List<String> listening(Path kubeletDirectory, List<String> prefixes) {
        try {
            return files(directory(kubeletDirectory)).stream()
                    .filter(file -> prefixes.stream().anyMatch(String.valueOf(file.getFileName())::startsWith))
                    .filter(file -> !SocketPaths.refusesConnections(file))
                    .map(file -> String.valueOf(file.getFileName()))
                    .toList();
        } catch (IOException noFolder) {
            return List.of();
        }
    }

    private static List<Path> files(Path folder) throws IOException {
        return LISTING.get(folder, consulted -> {
            consulted.accept(folder);
            try (Stream<Path> files = Files.list(folder)) {
                return files.toList();
            }
        });
    }

    /** Lists exactly these resources and devices, from now on. */
    synchronized void show(Map<String, List<ListedDevice>> entries) throws IOException {
        if (silent) {
            // The kubelet listens to whoever registered last.
            List.copyOf(endpoints.keySet()).forEach(this::stop);
            silent = false;
        }
        shown = entries;
        maintain();
    }

    /**
     * Falls silent until the next {@link #show}, but stays connected: a kubelet that loses one plugin of a resource
     * drops whichever registered for it last.
     */
    public synchronized void giveWay() {
        silent = true;
        endpoints.values().forEach(endpoint -> endpoint.service().giveWay());
        failure = null;
    }

    /**
     * Hangs up, and registers the other plugin's socket in its name. The kubelet drops that plugin whenever Kerf hangs
     * up, if only in its next upgrade, and a plugin registers again only when the kubelet restarts.
     *
     * @return those of the resources that a socket is named after, and that are now its plugin's
     */
    synchronized Set<String> handOver(Set<String> resources, List<String> rivalSockets) throws IOException {
        Map<String, String> heirs = new TreeMap<>();
        for (String resource : resources) {
            String suffix = "-%s.sock".formatted(resource.substring(resource.indexOf('/') + 1));
            rivalSockets.stream()
                    .filter(socket -> socket.endsWith(suffix))
                    .findFirst()
                    .ifPresent(socket -> heirs.put(resource, socket));
        }
        if (heirs.isEmpty() || closed) {
            return Set.of();
        }
        heirs.keySet().forEach(this::stop);
        try {
            Thread.sleep(DISCONNECT_DELAY);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return Set.of();
        }
        for (var heir : heirs.entrySet()) {
            // The kubelet asks the plugin itself for its options.
            register(heir.getKey(), heir.getValue(), DevicePluginOptions.getDefaultInstance());
            LOG.info("handed {} over to the device plugin at {}", heir.getKey(), heir.getValue());
        }
        return heirs.keySet();
    }

    /** Registers again whatever the kubelet has lost. It is cheap; call it often. */
    public synchronized void maintain() throws IOException {
        if (silent || closed) {
            return;
        }
        for (var entry : Map.copyOf(endpoints).entrySet()) {
            List<ListedDevice> entries = shown.get(entry.getKey());
            Endpoint endpoint = entry.getValue();
            if (entries == null || endpoint.isLost() || endpoint.service().hasStaleOptions()) {
                stop(entry.getKey());
            } else {
                endpoint.service().list(entries);
            }
        }
        for (var resource : shown.entrySet()) {
            if (!endpoints.containsKey(resource.getKey())) {
                start(resource.getKey(), resource.getValue());
            }
        }
        failure = null;
    }

    /** The kubelet calls back during the registration, so the socket comes first. */
    private void start(String resource, List<ListedDevice> entries) throws IOException {
        String name = "kerf-%s.sock".formatted(DnsNames.digest(resource));
        var service = new DevicePluginService(resource, handler);
        Path socket = directory.resolve(name);
        endpoints.put(resource, new Endpoint(socket, sockets().listen(socket, service), service));
        service.list(entries);
        try {
            register(resource, name, service.options());
            LOG.info("registered with the kubelet for {}", resource);
        } catch (IOException e) {
            stop(resource);
            failure = e.getMessage();
            throw e;
        }
    }

    private void register(String resource, String socket, DevicePluginOptions options) throws IOException {
        RegisterRequest request = RegisterRequest.newBuilder()
                .setVersion("v1beta1")
                .setEndpoint(socket)
                .setResourceName(resource)
                .setOptions(options)
                .build();
        try {
            sockets()
                    .call(
                            directory.resolve("kubelet.sock"),
                            channel -> RegistrationGrpc.newBlockingStub(channel)
                                    .withDeadlineAfter(REGISTER_TIMEOUT)
                                    .register(request));
        } catch (StatusRuntimeException e) {
            throw new IOException("the kubelet has not registered %s: %s".formatted(resource, e.getMessage()), e);
        }
    }

    private UnixSockets sockets() {
        if (sockets == null) {
            sockets = new UnixSockets();
        }
        return sockets;
    }

    private void stop(String resource) {
        Endpoint endpoint = endpoints.remove(resource);
        if (endpoint != null) {
            endpoint.service().endWatches();
            UnixSockets.drain(endpoint.server());
        }
    }

    public Optional<String> whyNotReady() {
        return Optional.ofNullable(failure);
    }

    @Override
    public synchronized void close() {
        closed = true;
        List.copyOf(endpoints.keySet()).forEach(this::stop);
        if (sockets != null) {
            sockets.close();
        }
    }
}

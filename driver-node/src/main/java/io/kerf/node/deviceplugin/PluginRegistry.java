package io.kerf.node.deviceplugin;

import io.grpc.Server;
import io.grpc.StatusRuntimeException;
import io.kerf.api.DnsNames;
import io.kerf.node.kubelet.SocketPaths;
import io.kerf.node.kubelet.UnixSockets;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a socket for each resource in the kubelet's folder of device plugins, and registered there. */
final class PluginRegistry implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PluginRegistry.class);
    private static final Duration REGISTER_TIMEOUT = Duration.ofSeconds(15);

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
        try (Stream<Path> files = Files.list(directory(kubeletDirectory))) {
            return files.filter(file -> prefixes.stream().anyMatch(String.valueOf(file.getFileName())::startsWith))
                    .filter(file -> !SocketPaths.refusesConnections(file))
                    .map(file -> String.valueOf(file.getFileName()))
                    .toList();
        } catch (IOException noFolder) {
            return List.of();
        }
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
        if (sockets == null) {
            sockets = new UnixSockets();
        }
        String name = "kerf-%s.sock".formatted(DnsNames.digest(resource));
        var service = new DevicePluginService(resource, handler);
        Path socket = directory.resolve(name);
        endpoints.put(resource, new Endpoint(socket, sockets.listen(socket, service), service));
        service.list(entries);
        RegisterRequest request = RegisterRequest.newBuilder()
                .setVersion("v1beta1")
                .setEndpoint(name)
                .setResourceName(resource)
                .setOptions(service.options())
                .build();
        try {
            sockets.call(
                    directory.resolve("kubelet.sock"),
                    channel -> RegistrationGrpc.newBlockingStub(channel)
                            .withDeadlineAfter(REGISTER_TIMEOUT)
                            .register(request));
            LOG.info("registered with the kubelet for {}", resource);
        } catch (StatusRuntimeException e) {
            stop(resource);
            failure = "the kubelet has not registered %s: %s".formatted(resource, e.getMessage());
            throw new IOException(failure, e);
        }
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

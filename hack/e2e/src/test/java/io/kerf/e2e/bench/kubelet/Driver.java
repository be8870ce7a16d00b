package io.kerf.e2e.bench.kubelet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingLong;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * The driver that is measured, on a cluster of one node.
 *
 * @param folder where its service has its socket, and no other
 * @param pods the label selector of its DaemonSet's pod
 */
record Driver(DirectApi api, String name, Path folder, String pods) {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    record Device(String driver, String node, String pool, String name) {}

    List<Device> awaitDevices(Pattern wanted) {
        await(
                "a device of %s that matches %s".formatted(name, wanted),
                () -> !published(wanted).isEmpty());
        return published(wanted);
    }

    private List<Device> published(Pattern wanted) {
        return api.json("GET", "/apis/resource.k8s.io/v1/resourceslices?fieldSelector=spec.driver%3D" + name, "")
                .path("items")
                .valueStream()
                .flatMap(slice -> slice.at("/spec/devices")
                        .valueStream()
                        .map(device -> new Device(
                                name,
                                slice.at("/spec/nodeName").asString(),
                                slice.at("/spec/pool/name").asString(),
                                device.path("name").asString())))
                .filter(device -> wanted.matcher(device.name()).matches())
                .distinct()
                .toList();
    }

    DraSocket connect() {
        await("a socket in " + folder, () -> socket().isPresent());
        return new DraSocket(socket().orElseThrow());
    }

    /** Returns as soon as the new pod has made its socket. */
    void restart() {
        JsonNode pod = itsPods().findFirst().orElseThrow(() -> new AssertionError("no pod has the labels " + pods));
        long before = socket().map(Driver::made).orElse(0L);
        api.send(
                "DELETE",
                "/api/v1/namespaces/%s/pods/%s"
                        .formatted(
                                pod.at("/metadata/namespace").asString(),
                                pod.at("/metadata/name").asString()),
                "");
        await("a new socket", () -> socket().filter(each -> made(each) > before).isPresent());
    }

    void awaitReady() {
        await(
                "the driver's pod to be ready",
                Duration.ofMillis(100),
                () -> itsPods()
                        .anyMatch(pod ->
                                pod.at("/status/containerStatuses/0/ready").asBoolean(false)));
    }

    private Stream<JsonNode> itsPods() {
        return api.json("GET", "/api/v1/pods?labelSelector=" + URLEncoder.encode(pods, UTF_8), "")
                .path("items")
                .valueStream()
                .filter(pod -> !pod.path("metadata").has("deletionTimestamp"));
    }

    /** The newest, since a pod that ends may overlap with its successor. */
    private Optional<Path> socket() {
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> file.toString().endsWith(".sock")).max(comparingLong(Driver::made));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Zero once it is gone. */
    private static long made(Path socket) {
        return socket.toFile().lastModified();
    }

    static void await(String what, BooleanSupplier condition) {
        await(what, Duration.ofMillis(10), condition);
    }

    private static void await(String what, Duration poll, BooleanSupplier condition) {
        long end = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - end > 0) {
                throw new AssertionError("gave up waiting for " + what);
            }
            LockSupport.parkNanos(poll.toNanos());
        }
    }
}

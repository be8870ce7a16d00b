package io.kerf.e2e.bench.kubelet;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import io.kerf.e2e.bench.kubelet.Driver.Device;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import tools.jackson.databind.json.JsonMapper;

/**
 * Calls a DRA driver in the kubelet's place, and prints lists of milliseconds as JSON. It runs on the node, as root, and
 * knows nothing of Kerf. Its one argument is {@code prepare}, {@code burst} or {@code start}, and the rest are properties.
 */
public final class KubeletClient {
    /** Before each measurement, so that none runs into what the last has set off. */
    private static final Duration PAUSE = Duration.ofMillis(100);

    /** The kubelet looks this often whether a new pod's volumes are mounted, and then prepares its claims. */
    private static final Duration VOLUME_POLL = Duration.ofMillis(300);

    private static final int RECORD_BYTES = 400;
    private static final int RETRIES = 5;

    private final Map<String, List<Double>> millis = new TreeMap<>();
    private final Driver driver;
    private final Allocator allocator;
    private final List<Device> devices;
    private final Path scratch;

    private interface Step {
        void run() throws Exception;
    }

    private KubeletClient(Driver driver, Allocator allocator, List<Device> devices, Path scratch) {
        this.driver = driver;
        this.allocator = allocator;
        this.devices = devices;
        this.scratch = scratch;
    }

    public static void main(String[] args) throws Exception {
        DirectApi api = new DirectApi(property("api.server"), property("api.authority"), property("api.token"));
        Driver driver = new Driver(api, property("dra.driver"), Path.of(property("dra.folder")), property("dra.pods"));
        List<Device> devices = driver.awaitDevices(Pattern.compile(property("dra.devices")));
        // Beside the driver's folder, and so on the same disk.
        Path scratch = Files.createTempDirectory(driver.folder().getParent(), "bench");
        KubeletClient client =
                new KubeletClient(driver, new Allocator(api, property("api.namespace")), devices, scratch);
        client.warmUp();
        int rounds = Integer.parseInt(property("rounds"));
        switch (args[0]) {
            case "prepare" -> client.oneByOne(rounds);
            case "burst" -> client.allAtOnce(rounds, Boolean.parseBoolean(System.getProperty("pods", "true")));
            case "start" -> client.afterRestarts(rounds);
            default -> throw new IllegalArgumentException("unknown measurement " + args[0]);
        }
        client.millis.put("claims", List.of((double) devices.size()));
        System.out.println(JsonMapper.shared().writeValueAsString(client.millis));
    }

    private static String property(String name) {
        return requireNonNull(System.getProperty(name), name);
    }

    private void warmUp() throws IOException {
        DraSocket.warmUp(scratch.resolve("own"), 3000);
        Claim claim = allocator.allocate(devices.getFirst());
        for (int i = 0; i < 500; i++) {
            driver.api().send("GET", claim.path(), "");
            Files.delete(writeSynced("warm"));
        }
        delete(claim);
    }

    /** The floor is taken between the calls, so that both meet the same machine. */
    private void oneByOne(int rounds) throws Exception {
        try (DraSocket socket = driver.connect()) {
            for (int i = 0; i < rounds; i++) {
                Claim claim = allocator.allocateAndBind(devices.get(i % devices.size()));
                String file = "record-" + i;
                Thread.sleep(VOLUME_POLL);
                // The kubelet reads a claim just before it calls.
                driver.api().send("GET", claim.path(), "");
                timeNow("prepare", () -> socket.prepare(claim));
                time("release", () -> socket.unprepare(claim));
                time("floor", () -> {
                    driver.api().send("GET", claim.path(), "");
                    writeSynced(file);
                });
                time("atomic floor", () -> {
                    driver.api().send("GET", claim.path(), "");
                    Files.move(writeSynced("draft"), scratch.resolve(file + "-atomic"), ATOMIC_MOVE);
                    try (FileChannel folder = FileChannel.open(scratch, READ)) {
                        folder.force(true);
                    }
                });
                allocator.deleteWithPod(claim);
            }
        }
    }

    /** A call for each claim. Without their pods, no driver can know of the claims before the calls. */
    private void allAtOnce(int rounds, boolean withPods) throws Exception {
        AtomicInteger refusals = new AtomicInteger();
        try (DraSocket socket = driver.connect();
                ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < rounds; i++) {
                List<Claim> claims = devices.stream()
                        .map(withPods ? allocator::allocateAndBind : allocator::allocate)
                        .toList();
                List<Callable<Integer>> calls = claims.stream()
                        .<Callable<Integer>>map(claim -> () -> prepareUntilDone(socket, claim))
                        .toList();
                Thread.sleep(PAUSE.multipliedBy(20));
                time("burst", () -> {
                    for (Future<Integer> call : threads.invokeAll(calls)) {
                        refusals.addAndGet(call.get());
                    }
                });
                claims.forEach(socket::unprepare);
                claims.forEach(withPods ? allocator::deleteWithPod : this::delete);
            }
        }
        millis.put("refusals", List.of(refusals.doubleValue()));
    }

    /** Returns how often it was refused. A driver that serves one call at a time may give up on those that wait. */
    private static int prepareUntilDone(DraSocket socket, Claim claim) {
        for (int refusals = 0; ; refusals++) {
            try {
                socket.prepare(claim);
                return refusals;
            } catch (AssertionError refusal) {
                if (refusals == RETRIES) {
                    throw refusal;
                }
            }
        }
    }

    private void delete(Claim claim) {
        driver.api().send("DELETE", claim.path(), "");
    }

    private void afterRestarts(int rounds) throws Exception {
        Claim claim = allocator.allocate(devices.getFirst());
        for (int i = 0; i < rounds; i++) {
            driver.restart();
            firstCall("first at once", claim);
            driver.awaitReady();
            driver.restart();
            driver.awaitReady();
            firstCall("first when ready", claim);
        }
        delete(claim);
    }

    private void firstCall(String figure, Claim claim) throws Exception {
        try (DraSocket socket = driver.connect()) {
            timeNow(figure, () -> socket.prepare(claim));
            socket.unprepare(claim);
        }
    }

    private Path writeSynced(String name) throws IOException {
        Path file = scratch.resolve(name);
        try (FileChannel channel = FileChannel.open(file, CREATE_NEW, WRITE)) {
            channel.write(ByteBuffer.allocate(RECORD_BYTES));
            channel.force(true);
        }
        return file;
    }

    private void time(String figure, Step step) throws Exception {
        Thread.sleep(PAUSE);
        timeNow(figure, step);
    }

    private void timeNow(String figure, Step step) throws Exception {
        long start = System.nanoTime();
        step.run();
        double taken = (System.nanoTime() - start) / 1e6;
        millis.computeIfAbsent(figure, _ -> new ArrayList<>()).add(taken);
    }
}

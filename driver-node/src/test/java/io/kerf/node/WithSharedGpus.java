package io.kerf.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceAllocationConfiguration;
import io.kerf.adapter.nvidia.HostPaths;
import io.kerf.adapter.nvidia.NvidiaAdapter;
import io.kerf.adapter.nvidia.mps.Mounts;
import io.kerf.adapter.nvidia.mps.MpsDaemons;
import io.kerf.adapter.nvidia.mps.Supervisor;
import io.kerf.api.adapter.Adapter;
import io.kerf.node.kubelet.wire.Claim;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The agent with the real NVIDIA adapter and MPS supervisor, on simulated GPUs. Only mounting is faked. */
abstract class WithSharedGpus {
    static final String MPS = TestNode.WHOLE + "-mps";
    static final String TS = TestNode.WHOLE + "-ts";
    static final String SMALL_MPS = TestNode.mig("1g10gb-at6-mps");

    @TempDir
    Path root;

    Simulator machine;
    Adapter adapter;
    TestNode node;
    FakeCluster cluster;
    FakeKubelet kubelet;
    Path mpsDirectory;
    Supervisor supervisor;
    final FakeMounts mounts = new FakeMounts();

    void start(String... options) throws IOException {
        machine = Simulator.init(root.resolve("m"), options);
        node = new TestNode(machine.root());
        cluster = node.cluster;
        kubelet = node.kubelet;
        mpsDirectory = root.resolve("mps");
        startSupervisor();
        restartNode();
    }

    void startSupervisor() throws IOException {
        Supervisor started = new Supervisor(mpsDirectory, mounts);
        Thread.ofPlatform().daemon().start(new FutureTask<>(() -> {
            started.serve();
            return true;
        }));
        supervisor = started;
    }

    void restartNode() throws IOException {
        stopNode();
        adapter = new NvidiaAdapter(paths(), new MpsDaemons(mpsDirectory, mounts));
        node.start(adapter);
    }

    void stopNode() {
        node.stop();
        if (adapter != null) {
            adapter.disconnect();
        }
    }

    HostPaths paths() {
        return new HostPaths(machine.root(), Path.of("/"), Path.of("/proc"), Path.of("/sys"));
    }

    @AfterEach
    void stop() throws IOException {
        machine.gpusim("clear");
        supervisor.close();
        node.close();
        adapter.disconnect();
    }

    Claim share(String name, String device, int percent, DeviceAllocationConfiguration... configs) {
        return cluster.store(Allocated.claim(name, List.of(Allocated.share("gpu", device, percent)), List.of(configs)));
    }

    String setting(String name) {
        return machine.firstGpu().path(name).stringValue();
    }

    /** The process ids of the control daemons. */
    List<Long> daemons() {
        return machine.status()
                .path("mpsDaemons")
                .valueStream()
                .map(daemon -> daemon.path("pid").longValue())
                .toList();
    }

    /** What a CUDA program prints with the variables and the pipe directory of the claim's first device. */
    String probe(Claim claim, String... arguments) throws IOException {
        ProcessBuilder probe = new ProcessBuilder(Stream.concat(
                                Stream.of(System.getProperty("gpusim.home") + "/bin/cuda-probe", "--show"),
                                Stream.of(arguments))
                        .toList())
                .redirectErrorStream(true);
        Map<String, String> env = probe.environment();
        env.put("LD_LIBRARY_PATH", machine.root() + "/usr/lib/x86_64-linux-gnu");
        for (JsonNode variable : edits(node.spec(claim)).path("env")) {
            String[] parts = variable.stringValue().split("=", 2);
            env.put(parts[0], parts[1]);
        }
        env.computeIfPresent(
                "CUDA_MPS_PIPE_DIRECTORY", (_, inside) -> mounted(claim, inside).toString());
        return new String(probe.start().getInputStream().readAllBytes(), UTF_8);
    }

    /** The host's folder that the claim's container has at this path. */
    Path mounted(Claim claim, String containerPath) {
        return mounted(node.spec(claim), containerPath);
    }

    static Path mounted(Path spec, String containerPath) {
        return edits(spec)
                .path("mounts")
                .valueStream()
                .filter(mount -> mount.path("containerPath").stringValue().equals(containerPath))
                .map(mount -> Path.of(mount.path("hostPath").stringValue()))
                .findFirst()
                .orElseThrow();
    }

    private static JsonNode edits(Path spec) {
        return JsonMapper.shared().readTree(spec).at("/devices/0/containerEdits");
    }

    void assertNothingRemains() throws IOException {
        assertThat(machine.status().path("users")).isEmpty();
        assertThat(machine.status().path("mpsDaemons"))
                .noneMatch(daemon -> daemon.path("pipeDirectory").stringValue().startsWith(root.toString()));
        assertThat(machine.instances()).isEmpty();
        assertThat(mounts.points).isEmpty();
        assertThat(mpsDirectory).isDirectoryNotContaining(Files::isDirectory);
        try (Stream<Path> files = Files.walk(root)) {
            assertThat(files).noneMatch(file -> List.of(node.records, node.cdi).contains(file.getParent()));
        }
    }

    static final class FakeMounts implements Mounts {
        final Set<Path> points = ConcurrentHashMap.newKeySet();

        @Override
        public void mountMemory(Path folder) {
            points.add(folder);
        }

        @Override
        public void unmount(Path folder) {
            points.remove(folder);
        }

        @Override
        public Closeable useAsSharedMemory(Path folder) {
            points.add(folder);
            return () -> points.remove(folder);
        }
    }
}

package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.eventually;
import static io.kerf.node.TestNode.mig;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The program as a pod runs it: a process of its own, with flags and signals. */
class MainIT {
    @TempDir
    Path root;

    private final List<Process> processes = new ArrayList<>();
    private Simulator machine;
    private TestNode node;

    @AfterEach
    void stop() {
        processes.forEach(process -> process.destroyForcibly().onExit().join());
        node.close();
    }

    @Test
    void aSuccessorReleasesWhatAKilledProcessPreparedAndLeavesNoSocket() throws IOException {
        build("h100:1");
        Process first = launch("first");
        node.kubelet.register(node.sockets("first").registration());
        Claim claim = node.cluster.allocate("train", mig("1g10gb-at6"));
        node.kubelet.prepare(claim);
        node.cluster.awaitStatus(GPU, status -> assertThat(status.holders()).hasSize(1));
        first.destroyForcibly().onExit().join();
        assertThat(machine.instances()).containsExactly("1g.10gb at 6");
        assertThat(log("first")).content().containsOnlyOnce(claim.getUid()).doesNotContain(" WARN ", " ERROR ");

        Process second = launch("second");
        node.kubelet.register(node.sockets("second").registration());
        node.kubelet.unprepare(claim);
        assertThat(machine.instances()).isEmpty();

        second.destroy();
        second.onExit().join();
        assertThat(node.sockets("second").registration().getParent()).isEmptyDirectory();
        assertThat(node.sockets("second").service()).doesNotExist();
    }

    @Test
    void aNodeWithoutGpusLogsOneLine() throws IOException {
        build("none");
        Process process = launch("idle");
        eventually(() -> assertThat(node.cluster.requests)
                .filteredOn(request -> request.contains("watch=true"))
                .hasSize(3));
        process.destroy();
        process.onExit().join();

        assertThat(Files.readAllLines(log("idle"))).singleElement().asString().contains("has no nvidia GPU");
        assertThat(node.cluster.gpus()).isEmpty();
    }

    private void build(String gpus) {
        machine = Simulator.init(root.resolve("m"), "--gpus", gpus);
        node = new TestNode(machine.root());
    }

    private Process launch(String pod) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin/java").toString(),
                "-XX:TieredStopAtLevel=1",
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "--class-path=" + System.getProperty("java.class.path"),
                Main.class.getName(),
                "--node-name=" + FakeCluster.NODE,
                "--pod-uid=" + pod,
                "--host-root=" + root,
                "--driver-root=/m",
                "--proc-root=/m/proc",
                "--sys-root=/m/sys",
                "--kubelet-dir=" + node.kubeletDirectory,
                "--cdi-dir=" + node.cdi,
                "--health-port=0");
        builder.environment().clear();
        builder.environment()
                .putAll(Map.of(
                        "KUBERNETES_MASTER", node.cluster.client.getMasterUrl().toString(),
                        "KUBERNETES_AUTH_TRYKUBECONFIG", "false",
                        "KUBERNETES_AUTH_TRYSERVICEACCOUNT", "false"));
        Process process = builder.redirectErrorStream(true)
                .redirectOutput(log(pod).toFile())
                .start();
        processes.add(process);
        return process;
    }

    private Path log(String pod) {
        return root.resolve(pod + ".log");
    }
}

package io.kerf.node;

import static io.kerf.node.TestNode.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.kerf.adapter.metax.MetaxAdapter;
import io.kerf.adapter.nvidia.HostPaths;
import io.kerf.adapter.nvidia.NvidiaAdapter;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.device.PciAddress;
import io.kerf.contract.AdapterServer;
import io.kerf.contract.RemoteAdapter;
import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The agent with NVIDIA's adapter inside it and MetaX's behind a socket, on simulated GPUs. */
class MetaxNodeIT {
    private static final PciAddress GPU = PciAddress.parse("0000:40:00.0");
    private static final String WHOLE = "gpu-0000-40-00-0";

    @TempDir
    Path root;

    private Simulator machine;
    private TestNode node;
    private Adapter nvidia;
    private Adapter metax;
    private AdapterServer server;
    private RemoteAdapter remote;

    @BeforeEach
    void start() throws IOException {
        machine = Simulator.init(root.resolve("m"), "--gpus", "t4,metax");
        node = new TestNode(machine.root());
        nvidia = new NvidiaAdapter(new HostPaths(machine.root(), Path.of("/"), Path.of("/proc"), Path.of("/sys")));
        serve();
        remote = new RemoteAdapter(metax.vendor(), root.resolve("metax.sock"), Duration.ofSeconds(20));
        assumeTrue(Files.exists(machine.root().resolve("dev/mxcd")), "the simulator may not make device nodes");
        node.start(nvidia, remote);
    }

    @AfterEach
    void stop() {
        node.close();
        remote.close();
        endServer();
        nvidia.disconnect();
    }

    @Test
    void aClaimOnBothVendorsGetsTheNodesOfBoth() {
        Claim claim = node.cluster.allocate("both", TestNode.WHOLE, WHOLE);

        node.kubelet.prepare(claim);

        assertThat(node.spec(claim)).content().contains("/dev/nvidiactl", "/dev/mxcd", "/dev/dri/renderD128");
    }

    @Test
    void aShareThatFailsOrEndsTakesOnlyItsOwnSgpuAlong() {
        Claim first = share("first", 25);
        Claim second = share("second", 50);
        node.kubelet.prepare(first, second);
        node.kubelet.prepare(first);
        assertThat(node.spec(first)).content().contains("/dev/sgpu", "/dev/mxcd", "/dev/dri/renderD128");

        machine.gpusim("fail", "mxSmlSetSgpuAlias", "5", "--skip", "1");
        Claim twins = node.cluster.store(Allocated.claim(
                "twins",
                List.of(Allocated.share("a", WHOLE + "-ts", 10), Allocated.share("b", WHOLE + "-ts", 10)),
                List.of()));
        assertThat(node.kubelet.tryPrepare(twins)).contains("mxSmlSetSgpuAlias");
        assertThat(percents()).containsExactlyInAnyOrder(25, 50);

        node.kubelet.unprepare(first);
        assertThat(percents()).containsExactly(50);
        node.kubelet.unprepare(second);
        assertThat(gpu().path("sgpuMode").booleanValue()).isFalse();
    }

    @Test
    void aShareThatEndsWhileTheAdapterIsAwayLosesItsSgpuWhenItReturns() throws IOException {
        Claim first = share("first", 25);
        Claim second = share("second", 50);
        node.kubelet.prepare(first, second);

        endServer();
        node.cluster.awaitCondition(GPU, "DriverReady", "False", "");
        node.kubelet.unprepare(first);
        node.kubelet.prepare(node.cluster.allocate("other", TestNode.WHOLE));
        assertThat(percents()).hasSize(2);

        serve();
        eventually(() -> assertThat(percents()).containsExactly(50));
        node.kubelet.unprepare(second);
        assertThat(gpu().path("sgpuMode").booleanValue()).isFalse();
    }

    @Test
    void aPluginThatOnlyTheKubeletRemembersKeepsItsVendorsGpus() throws IOException {
        Path checkpoint = Files.createDirectories(node.kubeletDirectory.resolve("device-plugins"))
                .resolve("kubelet_internal_checkpoint");

        Files.writeString(checkpoint, "{\"Data\": {\"RegisteredDevices\": {\"metax-tech.com/gpu\": []}}}");
        node.cluster.awaitCondition(GPU, "Managed", "False", "metax-tech.com/gpu");
        node.kubelet.prepare(node.cluster.allocate("other", TestNode.WHOLE));

        Files.writeString(checkpoint, "{\"Data\": {}}");
        node.cluster.awaitCondition(GPU, "Managed", "True", "");
    }

    private void serve() throws IOException {
        metax = new MetaxAdapter(machine.root(), Path.of("/"), Path.of("/sys"));
        server = AdapterServer.serve(metax, root.resolve("metax.sock"));
    }

    private void endServer() {
        server.close();
        metax.disconnect();
    }

    private Claim share(String name, int percent) {
        return node.cluster.store(
                Allocated.claim(name, List.of(Allocated.share("gpu", WHOLE + "-ts", percent)), List.of()));
    }

    private JsonNode gpu() {
        return machine.status().path("metax").path(0);
    }

    private List<Integer> percents() {
        return gpu().path("sgpus")
                .valueStream()
                .map(sgpu -> sgpu.path("computePercent").intValue())
                .toList();
    }
}

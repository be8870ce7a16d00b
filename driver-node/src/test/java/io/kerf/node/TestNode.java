package io.kerf.node;

import static org.awaitility.Awaitility.await;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.HostCheck;
import io.kerf.api.device.PciAddress;
import io.kerf.node.deviceplugin.DevicePluginSettings;
import io.kerf.node.gpu.GpuSelector;
import io.kerf.node.host.GuardSettings;
import io.kerf.node.host.HostSettings;
import io.kerf.node.kubelet.SocketPaths;
import io.kerf.node.kubelet.wire.Claim;
import io.kerf.node.layout.LayoutSettings;
import io.kerf.node.mps.MpsSettings;
import io.kerf.node.state.NodeSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.awaitility.core.ThrowingRunnable;

/** A whole agent on real files and sockets, between a fake API server and a fake kubelet. */
final class TestNode implements AutoCloseable {
    static final PciAddress GPU = PciAddress.parse("0000:18:00.0");
    static final PciAddress OTHER_GPU = PciAddress.parse("0000:2a:00.0");
    static final String WHOLE = "gpu-0000-18-00-0";
    static final String OTHER_WHOLE = "gpu-0000-2a-00-0";

    final FakeCluster cluster = new FakeCluster();
    final FakeKubelet kubelet;
    final Path root;
    final Path sys;
    final Path proc;
    final Path bootId;
    final Path pods;
    final Path cdi;
    final Path kubeletDirectory;
    final Path records;
    Duration period = Duration.ofMillis(100);
    Duration callTimeout = Duration.ofSeconds(20);
    List<GpuSelector> excluded = List.of();
    boolean expectsPassthrough;
    Map<String, HostCheck> hostChecks = Map.of();
    GuardSettings guard;
    List<LayoutSettings> layouts = List.of();
    DevicePluginSettings devicePlugin;
    MpsSettings mps;

    private final AtomicLong skippedNanos = new AtomicLong();
    private final List<NodeAgent> agents = new ArrayList<>();

    TestNode(Path root) {
        this.root = root;
        sys = root.resolve("sys");
        proc = root.resolve("proc");
        bootId = root.resolve("proc/sys/kernel/random/boot_id");
        pods = root.resolve("k/pods");
        cdi = root.resolve("cdi");
        kubeletDirectory = root.resolve("k");
        records = kubeletDirectory.resolve("plugins/gpu.deckhouse.io/claims");
        kubelet = new FakeKubelet(kubeletDirectory);
    }

    static String mig(String slot) {
        return "mig-0000-18-00-0-" + slot;
    }

    static void eventually(ThrowingRunnable assertions) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(25))
                .atMost(Duration.ofSeconds(30))
                .untilAsserted(assertions);
    }

    /** Starts an agent and registers it. */
    NodeAgent start(Adapter... adapters) throws IOException {
        String pod = UUID.randomUUID().toString();
        NodeAgent agent = launch(List.of(adapters), pod);
        kubelet.register(sockets(pod).registration());
        return agent;
    }

    NodeAgent launch(Adapter adapter, String pod) throws IOException {
        return launch(List.of(adapter), pod);
    }

    private NodeAgent launch(List<Adapter> adapters, String pod) throws IOException {
        NodeSettings settings = new NodeSettings(
                FakeCluster.NODE,
                pod,
                sys,
                proc,
                kubeletDirectory.resolveSibling("dev"),
                bootId,
                pods,
                kubeletDirectory,
                cdi,
                period,
                callTimeout,
                Duration.ofSeconds(40),
                () -> System.nanoTime() + skippedNanos.get(),
                excluded);
        var host = new HostSettings(
                root, Path.of("/proc"), Path.of("/cdi"), expectsPassthrough, hostChecks, Optional.ofNullable(guard));
        NodeAgent agent = new NodeAgent(
                settings,
                host,
                cluster.client,
                adapters,
                layouts,
                Optional.ofNullable(devicePlugin),
                Optional.ofNullable(mps));
        agents.add(agent);
        agent.start();
        return agent;
    }

    /** Has every call to an adapter that is running now time out. */
    void skipCallTimeout() {
        skippedNanos.addAndGet(callTimeout.toNanos());
    }

    SocketPaths sockets(String pod) {
        return SocketPaths.of(kubeletDirectory, pod);
    }

    void stop() {
        agents.forEach(NodeAgent::close);
        agents.clear();
    }

    Path record(Claim claim) {
        return records.resolve(claim.getUid() + ".json");
    }

    Path spec(Claim claim) {
        return cdi.resolve("gpu.deckhouse.io-claim_" + claim.getUid() + ".json");
    }

    void plug(PciAddress address) throws IOException {
        plug(address, FakeAdapter.VENDOR.pciId(), "030200");
    }

    Path plug(PciAddress address, String vendor, String classCode) throws IOException {
        Path device = Files.createDirectories(sys.resolve("devices/pci0000:17/0000:17:01.0/" + address));
        Files.writeString(device.resolve("vendor"), "0x" + vendor + "\n");
        Files.writeString(device.resolve("device"), "0x2330\n");
        Files.writeString(device.resolve("class"), "0x" + classCode + "\n");
        Files.writeString(device.resolve("numa_node"), "1\n");
        Path bus = Files.createDirectories(sys.resolve("bus/pci/devices"));
        Files.createSymbolicLink(bus.resolve(address.toString()), bus.relativize(device));
        return device;
    }

    void unplug(PciAddress address) throws IOException {
        Files.delete(sys.resolve("bus/pci/devices/" + address));
    }

    @Override
    public void close() {
        stop();
        kubelet.close();
        cluster.close();
    }
}

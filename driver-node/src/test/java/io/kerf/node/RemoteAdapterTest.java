package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.contract.AdapterServer;
import io.kerf.contract.RemoteAdapter;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A node with one adapter in its own process, and another behind a socket. */
class RemoteAdapterTest extends WithFakeGpus {
    private static final PciAddress ZED_GPU = PciAddress.parse("0000:3b:00.0");
    private static final String ZED_PARTITION = "mig-0000-3b-00-0-1g10gb-at6";

    private final FakeAdapter zed = new FakeAdapter(new Vendor("zed", "abcd", List.of(), List.of(), Map.of()));
    private Path socket;
    private RemoteAdapter remote;

    @BeforeEach
    void plugZed() throws IOException {
        node.plug(ZED_GPU, "abcd", "120000");
        socket = node.sys.resolveSibling("zed.sock");
    }

    @AfterEach
    void hangUp() {
        node.stop();
        remote.close();
    }

    @Test
    void podsEndWhileAnAdapterIsDeadAndTheirPartitionsGoWhenItReturns() throws IOException {
        start(Duration.ofSeconds(20));
        var claim = cluster.allocate("train", ZED_PARTITION);
        try (var _ = AdapterServer.serve(zed, socket)) {
            kubelet.prepare(claim);
        }

        cluster.awaitCondition(ZED_GPU, "DriverReady", "False", "the zed adapter is not running");
        cluster.awaitCondition(ZED_GPU, "HardwareHealthy", "Unknown", "");
        assertOtherVendorServes();
        assertThat(kubelet.tryPrepare(cluster.allocate("late", "mig-0000-3b-00-0-1g10gb-at5")))
                .contains("the zed adapter is not running");
        kubelet.unprepare(claim);
        assertThat(zed.partitions).hasSize(1);

        try (var _ = AdapterServer.serve(zed, socket)) {
            cluster.awaitCondition(ZED_GPU, "DriverReady", "True", "");
            eventually(() -> assertThat(zed.partitions).isEmpty());
            kubelet.prepare(cluster.allocate("again", "gpu-0000-3b-00-0"));
        }
    }

    @Test
    void aFrozenAdapterTakesOnlyItsOwnGpus() throws IOException {
        try (var _ = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket))) {
            start(Duration.ofSeconds(2));
            cluster.awaitCondition(ZED_GPU, "DriverReady", "False", "the zed adapter is hung");
            assertOtherVendorServes();
        }

        try (var _ = AdapterServer.serve(zed, socket)) {
            cluster.awaitCondition(ZED_GPU, "DriverReady", "True", "");
        }
    }

    private void start(Duration timeout) throws IOException {
        remote = new RemoteAdapter(zed.vendor(), socket, timeout);
        node.start(adapter, remote);
    }

    private void assertOtherVendorServes() {
        cluster.awaitCondition(GPU, "DriverReady", "True", "");
        var claim = cluster.allocate("other", WHOLE);
        kubelet.prepare(claim);
        kubelet.unprepare(claim);
    }
}

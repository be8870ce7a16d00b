package io.kerf.node;

import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.node.kubelet.wire.Claim;
import io.kerf.node.metrics.Scrape;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;

class PassthroughMetricsIT extends WithPassthrough {
    private static final String POWER = "DCGM_FI_DEV_POWER_USAGE";

    @Test
    void aGpuInAVirtualMachineIsHeldButNotRead() throws IOException {
        machine.gpusim("set", "0", "power=410");
        machine.gpusim("set", "1", "power=70");
        int port = restart().exporter().serve(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        eventually(() -> assertThat(Scrape.of(port).values(POWER)).containsExactlyInAnyOrder(410.0, 70.0));
        Claim claim = passthrough("vm", WHOLE);

        kubelet.prepare(claim);

        machine.gpusim("set", "1", "power=71");
        eventually(() -> {
            Scrape scrape = Scrape.of(port);
            assertThat(scrape.values(POWER)).containsExactly(71.0);
            assertThat(scrape.values("kerf_workload_gpus", "claim=\"vm\"")).containsExactly(1.0);
            assertThat(scrape.values("kerf_gpu_telemetry_up")).containsExactly(1.0);
        });
        assertThat(drivers()).containsExactly("vfio-pci", "nvidia");

        kubelet.unprepare(claim);
        eventually(() -> assertThat(Scrape.of(port).values(POWER)).containsExactlyInAnyOrder(410.0, 71.0));
    }
}

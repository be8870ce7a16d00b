package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.OTHER_GPU;
import static io.kerf.node.TestNode.OTHER_WHOLE;
import static io.kerf.node.TestNode.WHOLE;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.Names;
import io.kerf.api.device.PciAddress;
import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;

/** A GPU that the driver takes after NVML was opened. */
class LateGpuIT extends WithPassthrough {
    @Test
    void itIsServedWithoutARestartAndTheOtherStaysWatched() throws IOException {
        startWatching();
        label(Names.MAINTENANCE_LABEL, "true");
        awaitDriver(GPU, "False", "maintenance");
        tell("unbind", GPU);
        tell("unbind", OTHER_GPU);
        label(Names.MAINTENANCE_LABEL, null);
        awaitDriver(GPU, "False", "does not have this GPU");

        tell("bind", GPU);
        awaitWell(GPU);
        Claim running = cluster.allocate("running", WHOLE);
        kubelet.prepare(running);
        String spec = Files.readString(node.spec(running));
        int earlierEvents = events(GPU).size();

        int opened = machine.calls("InitWithFlags");
        awaitPolls();
        assertThat(machine.calls("InitWithFlags"))
                .as("while the GPU is unbound")
                .isEqualTo(opened);

        tell("bind", OTHER_GPU);
        awaitWell(OTHER_GPU);
        kubelet.prepare(cluster.allocate("late", OTHER_WHOLE));
        assertThat(machine.calls("InitWithFlags")).isEqualTo(opened + 1);
        assertThat(node.spec(running)).hasContent(spec);
        assertThat(events(GPU).stream().skip(earlierEvents)).doesNotContain("DriverUnavailable");

        machine.gpusim("xid", "0", "61");
        awaitSick(GPU, "XID 61");
    }

    @Test
    void oneThatTheLibraryNeverShowsDoesNotKeepInterruptingTheWatch() throws IOException {
        machine.gpusim("fail", "DeviceGetHandleByPciBusId", "NOT_FOUND", "--gpu", "1");
        restart();
        awaitWell(GPU);
        awaitDriver(OTHER_GPU, "False", "does not have this GPU");

        int polls = machine.calls("DeviceGetFieldValues");
        TestNode.eventually(
                () -> assertThat(machine.calls("DeviceGetFieldValues")).isGreaterThan(polls + 30));
        assertThat(machine.calls("InitWithFlags")).isBetween(2, 4);
    }

    private void tell(String verb, PciAddress gpu) throws IOException {
        Files.writeString(node.sys.resolve("bus/pci/drivers/nvidia/" + verb), gpu.toString());
    }
}

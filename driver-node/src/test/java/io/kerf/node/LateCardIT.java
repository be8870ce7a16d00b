package io.kerf.node;

import static io.kerf.node.TestNode.CARD;
import static io.kerf.node.TestNode.OTHER_CARD;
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
class LateCardIT extends WithPassthrough {
    @Test
    void itIsServedWithoutARestartAndTheOtherStaysWatched() throws IOException {
        startWatching();
        label(Names.MAINTENANCE_LABEL, "true");
        awaitDriver(CARD, "False", "maintenance");
        tell("unbind", CARD);
        tell("unbind", OTHER_CARD);
        label(Names.MAINTENANCE_LABEL, null);
        awaitDriver(CARD, "False", "does not have this GPU");

        tell("bind", CARD);
        awaitWell(CARD);
        Claim running = cluster.allocate("running", WHOLE);
        kubelet.prepare(running);
        String spec = Files.readString(node.spec(running));
        int earlierEvents = events(CARD).size();

        int opened = machine.calls("InitWithFlags");
        awaitPolls();
        assertThat(machine.calls("InitWithFlags"))
                .as("while the GPU is unbound")
                .isEqualTo(opened);

        tell("bind", OTHER_CARD);
        awaitWell(OTHER_CARD);
        kubelet.prepare(cluster.allocate("late", OTHER_WHOLE));
        assertThat(machine.calls("InitWithFlags")).isEqualTo(opened + 1);
        assertThat(node.spec(running)).hasContent(spec);
        assertThat(events(CARD).stream().skip(earlierEvents)).doesNotContain("DriverUnavailable");

        machine.gpusim("xid", "0", "61");
        awaitSick(CARD, "XID 61");
    }

    @Test
    void oneThatTheLibraryNeverShowsDoesNotKeepInterruptingTheWatch() throws IOException {
        machine.gpusim("fail", "DeviceGetHandleByPciBusId", "NOT_FOUND", "--gpu", "1");
        restart();
        awaitWell(CARD);
        awaitDriver(OTHER_CARD, "False", "does not have this GPU");

        int polls = machine.calls("DeviceGetFieldValues");
        TestNode.eventually(
                () -> assertThat(machine.calls("DeviceGetFieldValues")).isGreaterThan(polls + 30));
        assertThat(machine.calls("InitWithFlags")).isBetween(2, 4);
    }

    private void tell(String verb, PciAddress card) throws IOException {
        Files.writeString(node.sys.resolve("bus/pci/drivers/nvidia/" + verb), card.toString());
    }
}

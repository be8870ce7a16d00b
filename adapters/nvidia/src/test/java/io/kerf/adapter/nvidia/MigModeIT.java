package io.kerf.adapter.nvidia;

import static io.kerf.adapter.nvidia.Machine.FIRST;
import static io.kerf.adapter.nvidia.Machine.assertFails;
import static io.kerf.adapter.nvidia.Machine.slot;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MigModeIT {
    @TempDir
    Path host;

    @Test
    void anErrorFromBeforeASwitchIsStillReportedOnce() throws Exception {
        try (Machine machine = new Machine(host, "--gpus h100")) {
            assertThat(machine.adapter.newFaults(FIRST)).isEmpty();
            machine.gpusim("xid 0 61");

            machine.adapter.setPartitioned(FIRST, true);

            assertThat(machine.adapter.newFaults(FIRST))
                    .singleElement()
                    .asString()
                    .contains("XID 61");
            assertThat(machine.adapter.newFaults(FIRST)).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"--gpus h100", "--gpus a100-40", "--gpus h100 --vm"})
    void switchesBothWaysAndOnlyWhenNeeded(String options) throws Exception {
        try (Machine machine = new Machine(host, options)) {
            for (boolean wanted : List.of(false, true, true, false)) {
                machine.adapter.setPartitioned(FIRST, wanted);
                assertMode(machine, wanted);
                assertThat(machine.adapter.inspect(FIRST).partitioned()).isEqualTo(wanted);
            }
            assertThat(machine.calls()).containsEntry("DeviceSetMigMode", 2);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aHolderFailsTheSwitchLeavingNothingPendingUntilItLeaves(boolean wanted) throws Exception {
        try (Machine machine = new Machine(host, "--gpus h100")) {
            machine.adapter.setPartitioned(FIRST, !wanted);
            machine.gpusim("hold 0");

            assertFails(Reason.BUSY, () -> machine.adapter.setPartitioned(FIRST, wanted))
                    .withMessageContaining("something holds the GPU");
            assertMode(machine, !wanted);

            machine.gpusim("release 0");
            machine.adapter.setPartitioned(FIRST, wanted);
            assertMode(machine, wanted);
        }
    }

    @Test
    void aChangeLeftPendingByACrashIsWithdrawn() throws Exception {
        try (Machine machine = new Machine(host, "--gpus a30")) {
            machine.gpusim("hold 0");
            machine.withFirstGpu(gpu -> gpu.mig().requestMode(true));
            assertThat(machine.status(0).get("migPending").asBoolean()).isTrue();

            machine.adapter.setPartitioned(FIRST, false);

            assertMode(machine, false);
        }
    }

    @Test
    void aResetThatTheMachineForbidsUnannouncedLeavesNothingPending() throws Exception {
        try (Machine machine = new Machine(host, "--gpus a30 --vm")) {
            machine.gpusim("fail DeviceGetVirtualizationMode NOT_SUPPORTED");

            assertFails(Reason.UNSUPPORTED, () -> machine.adapter.setPartitioned(FIRST, true))
                    .withMessageContaining("RESET_REQUIRED");
            assertMode(machine, false);
        }
    }

    @Test
    void ampereInAVmIsCutButNeverAskedToSwitch() throws Exception {
        try (Machine machine = new Machine(host, "--gpus a100-40 --vm")) {
            machine.withFirstGpu(gpu -> gpu.mig().requestMode(true));
            machine.gpusim("reboot");
            machine.gpusim("calls --reset");

            Card card = machine.adapter.inspect(FIRST);
            machine.adapter.setPartitioned(FIRST, true);
            machine.adapter.createPartition(FIRST, slot("1g.5gb", 0));
            machine.adapter.destroyPartition(FIRST, slot("1g.5gb", 0));

            assertThat(card.partitioned()).isTrue();
            assertThat(card.capabilities().profiles()).hasSize(7);
            assertFails(Reason.UNSUPPORTED, () -> machine.adapter.setPartitioned(FIRST, false))
                    .withMessageEndingWith(card.modeLock());
            assertThat(machine.calls()).doesNotContainKey("DeviceSetMigMode");
        }
    }

    @Test
    void anAdministratorsChangeThatAwaitsARebootIsLeftPending() throws Exception {
        try (Machine machine = new Machine(host, "--gpus a100-40 --vm")) {
            machine.withFirstGpu(gpu -> gpu.mig().requestMode(true));

            machine.adapter.setPartitioned(FIRST, false);

            assertThat(machine.status(0).get("migPending").asBoolean()).isTrue();
        }
    }

    @Test
    void partitionsKeepTheModeOn() throws Exception {
        try (Machine machine = new Machine(host, "--gpus h100")) {
            machine.nvidiaSmi("-mig 1");
            machine.nvidiaSmi("mig -cgi 2g.20gb:2");

            assertFails(Reason.BUSY, () -> machine.adapter.setPartitioned(FIRST, false))
                    .withMessage("cannot disable MIG mode on 0000:18:00.0: it still has the partitions [2g.20gb at 2]");
            assertMode(machine, true);
        }
    }

    @Test
    void aGpuWithoutMigIsAlwaysWhole() throws Exception {
        try (Machine machine = new Machine(host, "--gpus t4")) {
            machine.adapter.setPartitioned(FIRST, false);

            assertFails(Reason.UNSUPPORTED, () -> machine.adapter.setPartitioned(FIRST, true))
                    .withMessageEndingWith("Tesla T4 has no MIG");
        }
    }

    @Test
    void nvidiaDrmLocksTheModeOfAmpereAloneAndOnlyWhileItIsLoaded() throws Exception {
        try (Machine machine = new Machine(host, "--gpus a100-40,h100")) {
            machine.gpusim("module load nvidia-drm");

            assertThat(machine.adapter.inspect(FIRST).modeLock()).contains("nvidia_drm");
            assertThat(machine.adapter.inspect(Machine.SECOND).modeLock()).isNull();
            assertFails(Reason.BUSY, () -> machine.adapter.setPartitioned(FIRST, true))
                    .withMessageContaining("modprobe -r nvidia-drm");
            assertThat(machine.calls()).doesNotContainKey("DeviceSetMigMode");

            machine.gpusim("module unload nvidia-drm");
            assertThat(machine.adapter.inspect(FIRST).modeLock()).isNull();
            machine.adapter.setPartitioned(FIRST, true);
            assertMode(machine, true);
        }
    }

    private static void assertMode(Machine machine, boolean enabled) throws IOException {
        assertThat(machine.status(0).get("migCurrent").asBoolean())
                .as("current")
                .isEqualTo(enabled);
        assertThat(machine.status(0).get("migPending").asBoolean())
                .as("pending")
                .isEqualTo(enabled);
    }
}

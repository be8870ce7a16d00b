package io.kerf.adapter.amd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Partition;
import io.kerf.api.device.Profile;
import io.kerf.api.device.Slot;
import io.kerf.api.device.Strategy;
import io.kerf.cdi.ContainerEdits;
import io.kerf.cdi.ContainerEdits.DeviceNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AmdDiscoveryIT extends AmdMachine {
    private static final long GIB = 1L << 30;

    @BeforeEach
    void twoGpusAndARadeon() throws Exception {
        boot("mi300x:2,radeon:1");
    }

    @Test
    void aWholeGpuHasAProfileForEachMode() throws Exception {
        Card gpu = adapter.inspect(FIRST);

        assertThat(gpu.uuid())
                .matches("GPU-\\p{XDigit}{16}")
                .isNotEqualTo(adapter.inspect(SECOND).uuid());
        assertThat(gpu.driverVersion()).isEqualTo("6.12.12");
        assertThat(gpu.partitioned()).isFalse();
        assertThat(gpu.modeLock()).isNull();
        assertThat(gpu.capabilities().productName()).isEqualTo("AMD Instinct MI300X OAM");
        assertThat(gpu.capabilities().architecture()).isEqualTo("gfx942");
        assertThat(gpu.capabilities().memoryMiB()).isEqualTo(196_592);
        assertThat(gpu.capabilities().partitionsUniformly()).isTrue();
        assertThat(gpu.capabilities().profiles())
                .extracting(
                        each -> each.name().toString(), Profile::memoryMiB, Profile::multiprocessors, Profile::starts)
                .containsExactlyInAnyOrder(
                        tuple("4g.96gb", 98_296L, 152, List.of(0, 4)),
                        tuple("2g.48gb", 49_148L, 76, List.of(0, 2, 4, 6)),
                        tuple("1g.24gb", 24_574L, 38, List.of(0, 1, 2, 3, 4, 5, 6, 7)));
    }

    @Test
    void theFilterTakesAnInstinctAndLeavesARadeon() {
        assertThat(adapter.vendor().pciFilter().matches("74a1", "1200")).isTrue();
        assertThat(adapter.vendor().pciFilter().matches("740f", "0380")).isTrue();
        assertThat(adapter.vendor().pciFilter().matches("744c", "0300")).isFalse();
    }

    @Test
    void aHiveIsALinkGroup() throws Exception {
        assertThat(adapter.inspect(FIRST).linkGroup())
                .isEqualTo(adapter.inspect(SECOND).linkGroup());

        setProperty("1/properties", "hive_id", 0);
        setProperty("2/properties", "hive_id", 0);

        assertThat(adapter.inspect(FIRST).linkGroup())
                .isNotEqualTo(adapter.inspect(SECOND).linkGroup());
    }

    @Test
    void aDeviceGetsKfdAndItsOwnDrmNodes() throws Exception {
        gpusim("amd 1 mode CPX");

        assertThat(adapter.driverEdits()).isEqualTo(edits(new DeviceNode("/dev/kfd", 241, 0)));
        assertThat(adapter.deviceEdits(DeviceId.whole(FIRST))).isEqualTo(drm(3, 130));
        assertThat(adapter.deviceEdits(new DeviceId(SECOND, new Slot(CPX, 0)))).isEqualTo(drm(2, 129));
        assertThat(adapter.deviceEdits(new DeviceId(SECOND, new Slot(CPX, 7)))).isEqualTo(drm(26, 153));
        assertFails(Reason.FAILED, () -> adapter.deviceEdits(DeviceId.whole(SECOND)));
        assertFails(Reason.FAILED, () -> adapter.deviceEdits(new DeviceId(FIRST, new Slot(CPX, 0))));
    }

    @Test
    void aMissingPartitionIsNotOfferedAndChangesNoProfile() throws Exception {
        Card whole = adapter.inspect(FIRST);
        gpusim("amd 0 mode CPX");
        gpusim("amd 0 short");

        Card gpu = adapter.inspect(FIRST);

        assertThat(gpu.capabilities()).isEqualTo(whole.capabilities());
        assertThat(gpu.partitions()).map(each -> each.slot().start()).containsExactly(0, 1, 2, 3, 4, 5, 6);
        assertThat(gpu.partitions()).map(Partition::uuid).doesNotHaveDuplicates();
        assertFails(Reason.FAILED, () -> adapter.deviceEdits(new DeviceId(FIRST, new Slot(CPX, 7))));
    }

    @Test
    void partitionsMayBeNumberedInTheTopBitsAndHaveIdsOfTheirOwn() throws Exception {
        gpusim("amd 0 mode DPX");
        Card before = adapter.inspect(FIRST);
        setProperty("2/properties", "location_id", 0x1000_4000);
        setProperty("2/properties", "unique_id", 7);

        assertThat(adapter.inspect(FIRST)).isEqualTo(before);
        assertThat(before.partitions()).map(each -> each.slot().start()).containsExactly(0, 4);
    }

    @Test
    void anotherFunctionOfTheSamePciDeviceIsNoPartition() throws Exception {
        Card before = adapter.inspect(FIRST);
        setProperty("2/properties", "location_id", 0x4001);

        assertThat(adapter.inspect(FIRST)).isEqualTo(before);
    }

    @Test
    void aGpuWithoutModesOrOptionalFilesIsServedWhole() throws Exception {
        delete(FIRST, "current_compute_partition", "available_compute_partition", "product_name", "unique_id");
        Files.delete(host.resolve("sys/module/amdgpu/version"));
        Files.writeString(file(FIRST, "device"), "0x740f\n");
        setProperty("1/properties", "gfx_target_version", 90_010);

        Card gpu = adapter.inspect(FIRST);

        assertThat(gpu.capabilities().partitionSupport()).isNull();
        assertThat(gpu.capabilities().productName()).isEqualTo("AMD Instinct MI210");
        assertThat(gpu.capabilities().architecture()).isEqualTo("gfx90a");
        assertThat(gpu.uuid()).matches("GPU-\\p{XDigit}{16}");
        assertThat(gpu.driverVersion()).isEmpty();
        adapter.setUniformPartitions(FIRST, null);
        assertFails(Reason.UNSUPPORTED, () -> adapter.setUniformPartitions(FIRST, CPX));
    }

    @Test
    void aGuestHasWhatItSeesWhateverModeItIsTold() throws Exception {
        gpusim("amd 1 mode CPX");
        delete(FIRST, "available_compute_partition");
        delete(SECOND, "available_compute_partition");
        Files.writeString(file(FIRST, "current_compute_partition"), "CPX\n");

        assertThat(adapter.inspect(FIRST).capabilities().partitionSupport()).isNull();
        assertThat(adapter.inspect(SECOND).partitions()).hasSize(8);
        assertThat(adapter.inspect(SECOND).modeLock()).contains("guest");
    }

    @Test
    void anApuHasTheMemoryOfItsNodes() throws Exception {
        gpusim("amd 0 mode DPX");
        Files.writeString(file(FIRST, "mem_info_vram_total"), "0\n");
        setProperty("1/mem_banks/0/properties", "size_in_bytes", 64 * GIB);

        assertThat(adapter.inspect(FIRST).capabilities().memoryMiB()).isEqualTo(128 * 1024);
    }

    @Test
    void partitionsThatShareAllMemoryAreNotReady() throws Exception {
        gpusim("amd 0 mode DPX");
        assertThat(adapter.diagnose(FIRST).notReady()).isNull();

        setProperty("1/mem_banks/0/properties", "size_in_bytes", 196_592L << 20);

        assertThat(adapter.diagnose(FIRST).notReady().reason()).isEqualTo("PartitionMemoryNotCapped");
    }

    @Test
    void nodesOfAnotherModeAreNotTakenForPartitions() throws Exception {
        gpusim("amd 0 mode CPX");
        Files.writeString(file(FIRST, "current_compute_partition"), "DPX\n");

        assertFails(Reason.BUSY, () -> adapter.inspect(FIRST));
    }

    @Test
    void aGpuThatAmdgpuDoesNotHaveIsUnavailable() throws Exception {
        Files.delete(host.resolve("sys/bus/pci/drivers/amdgpu/" + FIRST));

        assertFails(Reason.DRIVER_UNAVAILABLE, () -> adapter.inspect(FIRST)).withMessageContaining("not bound");
        assertFails(Reason.DRIVER_UNAVAILABLE, () -> new AmdAdapter(host, Path.of("/none")).inspect(SECOND))
                .withMessageContaining("not loaded");
    }

    @Test
    void onlyTimeSlicingWithoutAnIntervalIsServed() throws Exception {
        var sliced = new DeviceName(DeviceId.whole(FIRST), Strategy.TIME_SLICING);

        adapter.startSharing(sliced, Interval.DEFAULT);

        assertFails(Reason.UNSUPPORTED, () -> adapter.startSharing(sliced, Interval.LONG));
        assertFails(
                Reason.UNSUPPORTED, () -> adapter.startSharing(new DeviceName(sliced.hardware(), Strategy.MPS), null));
    }

    private static ContainerEdits drm(int card, int render) {
        return edits(
                new DeviceNode("/dev/dri/card" + card, 226, card),
                new DeviceNode("/dev/dri/renderD" + render, 226, render));
    }

    private static ContainerEdits edits(DeviceNode... nodes) {
        return new ContainerEdits(List.of(), List.of(nodes), List.of(), List.of());
    }
}

package io.kerf.adapter.nvidia;

import static io.kerf.adapter.nvidia.Machine.FIRST;
import static io.kerf.adapter.nvidia.Machine.SECOND;
import static io.kerf.adapter.nvidia.Machine.assertFails;
import static io.kerf.adapter.nvidia.Machine.slot;
import static io.kerf.api.adapter.Measure.BUSY_PERCENT;
import static io.kerf.api.adapter.Measure.CORE_CLOCK_MHZ;
import static io.kerf.api.adapter.Measure.CORE_TEMPERATURE_CELSIUS;
import static io.kerf.api.adapter.Measure.CORRECTABLE_REMAPPED_ROWS_TOTAL;
import static io.kerf.api.adapter.Measure.DECODER_BUSY_PERCENT;
import static io.kerf.api.adapter.Measure.ENCODER_BUSY_PERCENT;
import static io.kerf.api.adapter.Measure.ENERGY_MILLIJOULES;
import static io.kerf.api.adapter.Measure.ENGINE_ACTIVE_PERCENT;
import static io.kerf.api.adapter.Measure.LAST_ERROR_CODE;
import static io.kerf.api.adapter.Measure.MEMORY_BANDWIDTH_PERCENT;
import static io.kerf.api.adapter.Measure.MEMORY_BUSY_PERCENT;
import static io.kerf.api.adapter.Measure.MEMORY_CLOCK_MHZ;
import static io.kerf.api.adapter.Measure.MEMORY_FREE_BYTES;
import static io.kerf.api.adapter.Measure.MEMORY_RESERVED_BYTES;
import static io.kerf.api.adapter.Measure.MEMORY_TEMPERATURE_CELSIUS;
import static io.kerf.api.adapter.Measure.MEMORY_USED_BYTES;
import static io.kerf.api.adapter.Measure.MULTIPROCESSORS_ACTIVE_PERCENT;
import static io.kerf.api.adapter.Measure.MULTIPROCESSOR_OCCUPANCY_PERCENT;
import static io.kerf.api.adapter.Measure.PCIE_RECEIVED_BYTES_PER_SECOND;
import static io.kerf.api.adapter.Measure.PCIE_REPLAYS_TOTAL;
import static io.kerf.api.adapter.Measure.PCIE_SENT_BYTES_PER_SECOND;
import static io.kerf.api.adapter.Measure.POWER_WATTS;
import static io.kerf.api.adapter.Measure.ROW_REMAP_FAILED;
import static io.kerf.api.adapter.Measure.TENSOR_ACTIVE_PERCENT;
import static io.kerf.api.adapter.Measure.UNCORRECTABLE_REMAPPED_ROWS_TOTAL;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Measure;
import io.kerf.api.adapter.Readings;
import io.kerf.api.adapter.Telemetry;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TelemetryIT {
    private static final double MIB = 1 << 20;

    @TempDir
    Path host;

    @Test
    void aHopperGpuReportsEveryMeasure() throws Exception {
        try (Machine machine = new Machine(host, "--gpus h100:2")) {
            machine.gpusim("set 0 sm-clock=1980 memory-clock=2619 temperature=61 memory-temperature=70 power=410"
                    + " energy=5000000 utilization=80 memory-utilization=35 encoder=3 decoder=4 memory-used=1000"
                    + " pcie-replays=4000000000 remapped-correctable=5 remapped-uncorrectable=2 remap-failed=1"
                    + " graphics=79 sm=66 occupancy=41 tensor=52 dram=33 pcie-tx=7 pcie-rx=9");
            machine.adapter.newFaults(FIRST);
            machine.gpusim("xid 0 31");
            assertThat(machine.adapter.newFaults(FIRST)).isEmpty();

            Telemetry telemetry = withCounters(machine);

            assertThat(telemetry.deviceFile())
                    .isEqualTo("nvidia" + machine.status(0).get("minor"));
            assertThat(telemetry.card().index()).isZero();
            assertThat(telemetry.card().values())
                    .containsOnlyKeys(Measure.values())
                    .containsOnly(
                            entry(CORE_CLOCK_MHZ, 1980.0),
                            entry(MEMORY_CLOCK_MHZ, 2619.0),
                            entry(CORE_TEMPERATURE_CELSIUS, 61.0),
                            entry(MEMORY_TEMPERATURE_CELSIUS, 70.0),
                            entry(POWER_WATTS, 410.0),
                            entry(ENERGY_MILLIJOULES, 5e9),
                            entry(MEMORY_USED_BYTES, 1000 * MIB),
                            entry(MEMORY_FREE_BYTES, (81559 - 480 - 1000) * MIB),
                            entry(MEMORY_RESERVED_BYTES, 480 * MIB),
                            entry(BUSY_PERCENT, 80.0),
                            entry(MEMORY_BUSY_PERCENT, 35.0),
                            entry(ENCODER_BUSY_PERCENT, 3.0),
                            entry(DECODER_BUSY_PERCENT, 4.0),
                            entry(ENGINE_ACTIVE_PERCENT, 79.0),
                            entry(MULTIPROCESSORS_ACTIVE_PERCENT, 66.0),
                            entry(MULTIPROCESSOR_OCCUPANCY_PERCENT, 41.0),
                            entry(TENSOR_ACTIVE_PERCENT, 52.0),
                            entry(MEMORY_BANDWIDTH_PERCENT, 33.0),
                            entry(PCIE_SENT_BYTES_PER_SECOND, 7 * MIB),
                            entry(PCIE_RECEIVED_BYTES_PER_SECOND, 9 * MIB),
                            entry(PCIE_REPLAYS_TOTAL, 4e9),
                            entry(CORRECTABLE_REMAPPED_ROWS_TOTAL, 5.0),
                            entry(UNCORRECTABLE_REMAPPED_ROWS_TOTAL, 2.0),
                            entry(ROW_REMAP_FAILED, 1.0),
                            entry(LAST_ERROR_CODE, 31.0));
            assertThat(machine.adapter.telemetry(SECOND).card().values()).doesNotContainKey(LAST_ERROR_CODE);
        }
    }

    @Test
    void whatAGpuLacksOrFailsToReadIsAbsent() throws Exception {
        try (Machine machine = new Machine(host, "--gpus p4")) {
            machine.gpusim("fail DeviceGetPowerUsage UNKNOWN");

            assertThat(machine.adapter.telemetry(FIRST).card().values())
                    .containsEntry(BUSY_PERCENT, 0.0)
                    .containsKey(CORE_TEMPERATURE_CELSIUS)
                    .doesNotContainKeys(POWER_WATTS, ENERGY_MILLIJOULES, MEMORY_TEMPERATURE_CELSIUS, ROW_REMAP_FAILED);
            assertThat(machine.calls()).doesNotContainKey("GpmSampleAlloc");

            machine.gpusim("lose 0");
            assertFails(Reason.CARD_LOST, () -> machine.adapter.telemetry(FIRST));
        }
    }

    @Test
    void aPartitionHasItsOwnMemoryAndOnHopperItsOwnCounters() throws Exception {
        try (Machine machine = new Machine(host, "--gpus h100,a100-80")) {
            machine.adapter.setPartitioned(FIRST, true);
            machine.adapter.setPartitioned(SECOND, true);
            String busy =
                    machine.adapter.createPartition(FIRST, slot("3g.40gb", 4)).uuid();
            String idle =
                    machine.adapter.createPartition(FIRST, slot("1g.10gb", 0)).uuid();
            String ampere =
                    machine.adapter.createPartition(SECOND, slot("1g.10gb", 0)).uuid();
            int id = machine.status(0).at("/instances/1/gi").asInt();
            machine.gpusim("set 0 --gi %d graphics=90 memory-used=100".formatted(id));

            Telemetry telemetry = withCounters(machine);

            Map<String, Readings> partitions = telemetry.partitions();
            assertThat(partitions.get(busy).index()).isEqualTo(id);
            assertThat(partitions.get(busy).values())
                    .contains(entry(ENGINE_ACTIVE_PERCENT, 90.0), entry(MEMORY_USED_BYTES, 100 * MIB))
                    .doesNotContainKeys(POWER_WATTS, PCIE_SENT_BYTES_PER_SECOND);
            assertThat(partitions.get(idle).values()).containsEntry(ENGINE_ACTIVE_PERCENT, 0.0);
            assertThat(telemetry.card().values()).containsKey(POWER_WATTS).doesNotContainKey(BUSY_PERCENT);
            assertThat(machine.adapter
                            .telemetry(SECOND)
                            .partitions()
                            .get(ampere)
                            .values())
                    .containsOnlyKeys(MEMORY_USED_BYTES, MEMORY_FREE_BYTES, MEMORY_RESERVED_BYTES);
        }
    }

    @Test
    void everySampleIsFreed() throws Exception {
        try (Machine machine = new Machine(host, "--gpus h100")) {
            machine.adapter.setPartitioned(FIRST, true);
            machine.adapter.createPartition(FIRST, slot("3g.40gb", 4));
            machine.adapter.createPartition(FIRST, slot("1g.10gb", 0));
            withCounters(machine);
            machine.adapter.destroyPartition(FIRST, slot("1g.10gb", 0));
            machine.gpusim("fail GpmMigSampleGet UNKNOWN");
            await().until(() -> machine.adapter.telemetry(FIRST).partitions().values().stream()
                    .noneMatch(partition -> partition.values().containsKey(ENGINE_ACTIVE_PERCENT)));

            Map<String, Integer> calls = machine.calls();
            assertThat(calls.get("GpmSampleAlloc") - calls.get("GpmSampleFree"))
                    .as("only the GPU's own is kept")
                    .isOne();
            machine.adapter.disconnect();
            assertThat(machine.calls()).containsEntry("GpmSampleFree", calls.get("GpmSampleAlloc"));
        }
    }

    /** Counters take two readings, some time apart. */
    private static Telemetry withCounters(Machine machine) {
        return await().until(
                        () -> machine.adapter.telemetry(FIRST),
                        telemetry -> Stream.concat(
                                        Stream.of(telemetry.card()), telemetry.partitions().values().stream())
                                .allMatch(readings -> readings.values().containsKey(ENGINE_ACTIVE_PERCENT)));
    }
}

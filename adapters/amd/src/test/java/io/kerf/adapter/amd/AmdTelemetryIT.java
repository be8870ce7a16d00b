package io.kerf.adapter.amd;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.DeviceProcess;
import io.kerf.api.adapter.Measure;
import io.kerf.api.adapter.Readings;
import io.kerf.api.adapter.Telemetry;
import io.kerf.api.device.Partition;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AmdTelemetryIT extends AmdMachine {
    private static final long MIB = 1L << 20;

    @BeforeEach
    void twoGpus() throws Exception {
        boot("mi300x:2");
    }

    @Test
    void readingsAreInTheContractsUnitsAndCoverNoWindow() throws Exception {
        gpusim("amd 1 use 4242 0 1000");

        Telemetry telemetry = adapter.telemetry(SECOND);

        Map<Measure, Double> values = Map.of(
                Measure.MEMORY_USED_BYTES, 1284.0 * MIB,
                Measure.MEMORY_FREE_BYTES, (196_592.0 - 1284) * MIB,
                Measure.BUSY_PERCENT, 80.0,
                Measure.MEMORY_BUSY_PERCENT, 0.0,
                Measure.PCIE_REPLAYS_TOTAL, 0.0,
                Measure.CORE_TEMPERATURE_CELSIUS, 41.0,
                Measure.MEMORY_TEMPERATURE_CELSIUS, 35.0,
                Measure.POWER_WATTS, 138.0,
                Measure.CORE_CLOCK_MHZ, 132.0,
                Measure.MEMORY_CLOCK_MHZ, 900.0);
        var process = new DeviceProcess(4242, 1000 * MIB, null);
        assertThat(telemetry)
                .isEqualTo(new Telemetry("dri/renderD128", new Readings(1, values, null, List.of(process)), Map.of()));
        assertThat(adapter.telemetry(FIRST).card().processes()).isEmpty();
    }

    @Test
    void aPartitionHasItsOwnProcessesAndTheirMemory() throws Exception {
        gpusim("amd 0 mode CPX");
        gpusim("amd 0 use 4242 5 1000");
        List<Partition> partitions = adapter.inspect(FIRST).partitions();

        Map<String, Readings> readings = adapter.telemetry(FIRST).partitions();

        assertThat(readings.get(partitions.get(5).uuid()))
                .isEqualTo(new Readings(
                        5,
                        Map.of(Measure.MEMORY_USED_BYTES, 1000.0 * MIB, Measure.MEMORY_FREE_BYTES, 23_574.0 * MIB),
                        null,
                        List.of(new DeviceProcess(4242, 1000 * MIB, null))));
        assertThat(readings.get(partitions.get(4).uuid()).processes()).isEmpty();
    }

    @Test
    void whatCannotBeReadIsLeftOut() throws Exception {
        delete(FIRST, "hwmon/hwmon2/temp3_input");
        Files.move(file(FIRST, "hwmon/hwmon2/power1_input"), file(FIRST, "hwmon/hwmon2/power1_average"));
        Files.writeString(file(FIRST, "mem_busy_percent"), "65535\n");
        Files.delete(kfd("proc"));

        Readings readings = adapter.telemetry(FIRST).card();

        assertThat(readings.values())
                .containsEntry(Measure.POWER_WATTS, 138.0)
                .doesNotContainKeys(Measure.MEMORY_TEMPERATURE_CELSIUS, Measure.MEMORY_BUSY_PERCENT);
        assertThat(readings.processes()).isNull();
    }
}

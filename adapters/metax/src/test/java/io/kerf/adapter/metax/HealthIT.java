package io.kerf.adapter.metax;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Diagnosis;
import io.kerf.api.adapter.Diagnosis.Recovery;
import io.kerf.api.adapter.Fault;
import io.kerf.api.adapter.Measure;
import io.kerf.api.adapter.Telemetry;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class HealthIT extends Machine {
    private static final Diagnosis WELL = new Diagnosis(Recovery.NOT_NEEDED, null);

    @BeforeEach
    void twoGpus() throws IOException {
        boot("metax:2");
    }

    @Test
    void anUnavailableGpuNeedsRecoveryUntilItsDriverSaysOtherwise() throws Exception {
        gpusim("metax 0 unavailable");
        Diagnosis sick = adapter.diagnose(FIRST);
        assertThat(sick.recovery()).isEqualTo(Recovery.NEEDED);
        assertThat(sick.fault().message()).endsWith("not available: simulated fault (code 1)");
        assertThat(adapter.diagnose(SECOND)).isEqualTo(WELL);

        gpusim("fail mxSmlGetDeviceUnavailableReason 3");
        assertThat(adapter.diagnose(FIRST).fault().reason()).isEqualTo("CardUnavailable");

        gpusim("metax 0 heal");
        assertThat(adapter.diagnose(FIRST)).isEqualTo(WELL);
    }

    @Test
    void onlyANewUncorrectableErrorIsAFaultAndItIsToldOnce() throws Exception {
        gpusim("metax 0 ecc-double");
        assertThat(adapter.newFaults(FIRST)).isEmpty();
        gpusim("metax 0 ecc-single");
        assertThat(adapter.newFaults(FIRST)).isEmpty();

        gpusim("metax 0 ecc-double");
        gpusim("fail mxSmlGetTotalEccErrors 1 --times 1");
        assertFails(Reason.FAILED, () -> adapter.newFaults(FIRST));

        assertThat(adapter.newFaults(FIRST))
                .containsExactly(Fault.ofCard("EccError", "its count of uncorrectable ECC errors rose from 1 to 2"));
        assertThat(adapter.newFaults(FIRST)).isEmpty();
    }

    @Test
    void aGpuWithoutEccStateOrSgpusIsServedWhole() throws Exception {
        gpusim("fail mxSmlGetTotalEccErrors 3");
        gpusim("fail mxSmlGetDeviceState 3");
        gpusim("fail mxSmlGetSgpuToggle 3");

        assertThat(adapter.newFaults(FIRST)).isEmpty();
        assertThat(adapter.diagnose(FIRST)).isEqualTo(Diagnosis.SILENT);
        assertThat(adapter.inspect(FIRST).capabilities().strategies()).isEmpty();
    }

    @Test
    void readingsComeInTheContractsUnits() throws Exception {
        Telemetry telemetry = adapter.telemetry(SECOND);

        assertThat(telemetry.deviceFile()).isEqualTo("dri/renderD128");
        assertThat(telemetry.card().index()).isOne();
        assertThat(telemetry.card().values())
                .isEqualTo(Map.ofEntries(
                        Map.entry(Measure.MEMORY_USED_BYTES, 826.0 * (1 << 20)),
                        Map.entry(Measure.MEMORY_FREE_BYTES, 64710.0 * (1 << 20)),
                        Map.entry(Measure.CORE_TEMPERATURE_CELSIUS, 36.25),
                        Map.entry(Measure.MEMORY_TEMPERATURE_CELSIUS, 32.0),
                        Map.entry(Measure.POWER_WATTS, 54.0),
                        Map.entry(Measure.CORE_CLOCK_MHZ, 1600.0),
                        Map.entry(Measure.MEMORY_CLOCK_MHZ, 1800.0),
                        Map.entry(Measure.BUSY_PERCENT, 0.0),
                        Map.entry(Measure.ENCODER_BUSY_PERCENT, 0.0),
                        Map.entry(Measure.DECODER_BUSY_PERCENT, 0.0),
                        Map.entry(Measure.PCIE_SENT_BYTES_PER_SECOND, 1e6),
                        Map.entry(Measure.PCIE_RECEIVED_BYTES_PER_SECOND, 2e6)));
    }

    @Test
    void aSensorThatFailsIsLeftOut() throws Exception {
        gpusim("fail mxSmlGetBoardPowerInfo 4");

        assertThat(adapter.telemetry(FIRST).card().values())
                .doesNotContainKey(Measure.POWER_WATTS)
                .containsKey(Measure.CORE_CLOCK_MHZ);
    }
}

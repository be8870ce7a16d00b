package io.kerf.adapter.amd;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Diagnosis.Recovery;
import io.kerf.api.adapter.Fault;
import io.kerf.api.device.PciAddress;
import java.nio.file.Files;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AmdHealthIT extends AmdMachine {
    @BeforeEach
    void twoGpus() throws Exception {
        boot("mi300x:2");
    }

    @Test
    void anUncorrectableErrorIsToldOnceAndOfThatGpuAlone() throws Exception {
        assertThat(adapter.newFaults(FIRST)).isEmpty();
        gpusim("amd 0 ue");

        assertThat(adapter.newFaults(FIRST)).map(Fault::reason).containsExactly("UncorrectableError");
        assertThat(adapter.newFaults(FIRST)).isEmpty();
        assertThat(adapter.diagnose(FIRST).fault().message()).contains("1 in umc");
        assertHealthy(SECOND);
    }

    @Test
    void anErrorThatStruckBeforeTheAdapterStartedCountsUntilTheDriverIsReloaded() throws Exception {
        gpusim("amd 0 ue");
        restartAdapter();

        assertThat(adapter.newFaults(FIRST)).hasSize(1);
        adapter.disconnect();
        assertThat(adapter.newFaults(FIRST)).hasSize(1);

        gpusim("amd 0 reload");
        assertHealthy(FIRST);
        // So that the node keeps the fault if a count starts again for another reason.
        assertThat(adapter.diagnose(FIRST).recovery()).isEqualTo(Recovery.UNKNOWN);
    }

    @Test
    void anErrorOfAnyBlockCountsInEitherKindOfFile() throws Exception {
        Files.writeString(file(FIRST, "ras/xgmi_wafl_err_count"), "ue: 2\nce: 0\n");
        Files.writeString(file(FIRST, "ras/aca_gfx"), "ue: 1\nce: 0\nde: 0\n");

        assertThat(adapter.diagnose(FIRST).fault().message()).contains("1 in gfx, 2 in xgmi_wafl");
    }

    @Test
    void handledErrorsAndAbsentFilesAreNoFault() throws Exception {
        gpusim("amd 0 ce");
        gpusim("amd 0 de");
        Files.move(file(SECOND, "ras"), host.resolve("elsewhere"));

        assertHealthy(FIRST);
        assertHealthy(SECOND);
    }

    @Test
    void aPageThatCouldNotBeRetiredIsAFault() throws Exception {
        gpusim("amd 0 bad-page");

        assertThat(adapter.diagnose(FIRST).fault().reason()).isEqualTo("BadPageNotRetired");
    }

    @Test
    void anErrorIsNotLostInTheResetThatFollowsIt() throws Exception {
        gpusim("amd 0 reset");
        gpusim("amd 0 ue");
        assertFails(Reason.BUSY, () -> adapter.newFaults(FIRST));
        assertFails(Reason.BUSY, () -> adapter.diagnose(FIRST));

        gpusim("amd 0 heal");
        assertThat(adapter.newFaults(FIRST)).hasSize(1);
    }

    @Test
    void aGpuThatKfdDropsIsLost() throws Exception {
        Card second = adapter.inspect(SECOND);
        gpusim("amd 0 lose");

        assertFails(Reason.CARD_LOST, () -> adapter.inspect(FIRST));
        assertThat(adapter.inspect(SECOND)).isEqualTo(second);
    }

    private void assertHealthy(PciAddress gpu) throws AdapterException {
        assertThat(adapter.newFaults(gpu)).isEmpty();
        assertThat(adapter.diagnose(gpu).fault()).isNull();
    }
}

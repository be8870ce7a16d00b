package io.kerf.adapter.metax;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.ShareLimits;
import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.DeviceName;
import io.kerf.cdi.ContainerEdits;
import io.kerf.cdi.ContainerEdits.DeviceNode;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SgpuIT extends Machine {
    private static final DeviceName SHARED =
            DeviceName.parse("gpu-0000-40-00-0-ts").orElseThrow();

    @BeforeEach
    void oneGpu() throws IOException {
        boot("metax");
        assumeDeviceNodes();
    }

    @Test
    void eachShareIsAnSgpuOfItsOwnThatOutlivesTheAdapter() throws Exception {
        Map<String, String> found = start();
        ContainerEdits quarter = open("a", 0, 25);
        open("b", 0, 50);
        open("b", 1, 25);
        assertThat(quarter.deviceNodes()).containsExactly(new DeviceNode("/dev/sgpu000", 509, 0));
        assertThat(sgpus()).containsExactly("25% 15872Mi", "50% 31744Mi", "25% 15872Mi");
        assertThat(status(0).get("schedClass").asInt()).isEqualTo(2);
        assertThat(adapter.diagnose(FIRST).fault()).isNull();

        restartAdapter();
        adapter.startSharing(SHARED, null);
        assertThat(open("a", 0, 25)).isEqualTo(quarter);
        adapter.closeShares(SHARED, "a");
        adapter.closeShares(SHARED, "a");
        assertThat(sgpus()).containsExactly("50% 31744Mi", "25% 15872Mi");

        adapter.closeShares(SHARED, "b");
        adapter.restoreSettings(FIRST, found);
        adapter.restoreSettings(FIRST, found);
        assertThat(sgpus()).isEmpty();
        assertThat(status(0).get("sgpuMode").asBoolean()).isFalse();
    }

    @Test
    void everyShareOfAFullGpuHasAtLeastItsPartOfTheReportedMemory() throws Exception {
        long reportedMiB = adapter.inspect(FIRST).capabilities().memoryMiB();
        start();
        List<Integer> percents = List.of(1, 1, 1, 1, 3, 3, 3, 3, 5, 5, 5, 7, 7, 11, 11, 33);
        for (int position = 0; position < percents.size(); position++) {
            open("a", position, percents.get(position));
        }

        assertThat(sgpus()).hasSameSizeAs(percents).allSatisfy(sgpu -> {
            String[] numbers = sgpu.split("% |Mi", -1);
            assertThat(Long.parseLong(numbers[1]))
                    .as(sgpu)
                    .isGreaterThanOrEqualTo(reportedMiB * Long.parseLong(numbers[0]) / 100);
        });
    }

    @Test
    void aShareIsMadeAgainAfterAReboot() throws Exception {
        start();
        open("a", 0, 100);
        gpusim("reboot");
        restartAdapter();

        adapter.startSharing(SHARED, null);
        open("a", 0, 100);

        assertThat(sgpus()).containsExactly("100% 63488Mi");
    }

    @Test
    void aModeThatWasOnStaysOn() throws Exception {
        start();
        Map<String, String> found = start();
        open("a", 0, 10);

        adapter.closeShares(SHARED, "a");
        adapter.restoreSettings(FIRST, found);

        assertThat(status(0).get("sgpuMode").asBoolean()).isTrue();
    }

    @Test
    void aGpuThatSomeoneElseSlicedIsWithdrawnAndLeftAlone() throws Exception {
        gpusim("metax 0 slice");

        assertThat(adapter.diagnose(FIRST).fault().message()).contains("[0]", "mx-smi sgpu -i 0 --remove");
        assertFails(Reason.BUSY, this::start).withMessageContaining("belong to no claim");
        adapter.closeShares(SHARED, "a");
        assertThat(sgpus()).containsExactly("5% 4096Mi");
    }

    @Test
    void anSgpuThatSomeoneAddsMeanwhileKeepsItsMode() throws Exception {
        Map<String, String> found = start();
        open("a", 0, 10);
        gpusim("metax 0 slice");

        adapter.closeShares(SHARED, "a");
        adapter.restoreSettings(FIRST, found);

        assertThat(sgpus()).containsExactly("5% 4096Mi");
        assertThat(status(0).get("sgpuMode").asBoolean()).isTrue();
    }

    @Test
    void anSgpuThatCannotBeNamedGoesAtOnceOrWithTheLastShare() throws Exception {
        Map<String, String> found = start();
        gpusim("fail mxSmlSetSgpuAlias 5");
        assertFails(Reason.FAILED, () -> open("a", 0, 10)).withMessageContaining("mxSmlSetSgpuAlias");
        assertThat(sgpus()).isEmpty();

        gpusim("fail mxSmlRemoveSgpu 5 --times 1");
        assertFails(Reason.FAILED, () -> open("a", 0, 10));
        assertThat(adapter.diagnose(FIRST).fault().reason()).isEqualTo("ForeignSgpus");
        adapter.restoreSettings(FIRST, found);

        assertThat(sgpus()).isEmpty();
        assertThat(adapter.diagnose(FIRST).fault()).isNull();
    }

    @Test
    void anSgpuInUseIsRemovedOnceItIsFree() throws Exception {
        start();
        open("a", 0, 10);
        gpusim("metax 0 hold");
        assertFails(Reason.FAILED, () -> adapter.closeShares(SHARED, "a")).withMessageContaining("mxSmlRemoveSgpu");

        gpusim("metax 0 release");
        adapter.closeShares(SHARED, "a");

        assertThat(sgpus()).isEmpty();
    }

    @Test
    void aShareThatDoesNotFitIsToldWhy() throws Exception {
        start();
        for (int position = 0; position < 15; position++) {
            open("a", position, 1);
        }
        assertFails(Reason.BUSY, () -> open("b", 0, 90))
                .withMessageContaining("needs 90%")
                .withMessageContaining("only 85%");

        open("b", 0, 1);
        assertFails(Reason.BUSY, () -> open("c", 0, 1)).withMessageContaining("16 sGPUs, which is the limit");
    }

    @Test
    void whatAnSgpuCannotDoIsRefusedWithNothingChanged() throws Exception {
        DeviceName mps = DeviceName.parse("gpu-0000-40-00-0-mps").orElseThrow();

        assertFails(Reason.UNSUPPORTED, () -> adapter.startSharing(mps, null))
                .withMessageContaining("only by TimeSlicing");
        assertFails(Reason.UNSUPPORTED, () -> adapter.startSharing(SHARED, Interval.LONG))
                .withMessageContaining("remove timeSlicingConfig.interval");
        assertThat(status(0).get("sgpuMode").asBoolean()).isFalse();
    }

    private Map<String, String> start() throws AdapterException {
        Map<String, String> found = adapter.sharingSettings(SHARED, null);
        adapter.startSharing(SHARED, null);
        return found;
    }

    private ContainerEdits open(String claim, int position, int percent) throws AdapterException {
        long reportedMiB = adapter.inspect(FIRST).capabilities().memoryMiB();
        return adapter.openShare(SHARED, claim, position, new ShareLimits(percent, reportedMiB * percent / 100));
    }

    private List<String> sgpus() throws IOException {
        return status(0)
                .get("sgpus")
                .valueStream()
                .map(sgpu -> "%s%% %sMi".formatted(sgpu.get("computePercent"), sgpu.get("memoryMiB")))
                .toList();
    }
}

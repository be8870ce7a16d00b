package io.kerf.controller.visibility;

import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.SecondVendor.CLASS_SPEC;
import static io.kerf.controller.SecondVendor.RESOURCE;
import static io.kerf.controller.SecondVendor.SETTINGS;
import static io.kerf.controller.SecondVendor.cut;
import static io.kerf.controller.SecondVendor.whole;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.DeviceName;
import io.kerf.api.visibility.PodExplanation;
import io.kerf.controller.Fixtures;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** On two MI300X, of which the second is cut, in a cluster with no other GPU. */
class SecondVendorAdviceTest {
    private static final String CLASS = "gpu.deckhouse.io/amd";

    @AutoClose
    private final AdvisedCluster cluster =
            new AdvisedCluster(List.of(whole("amd", 0), cut("amd", 1)), SETTINGS, gpuClass("amd", CLASS_SPEC));

    SecondVendorAdviceTest() throws Exception {}

    @Test
    void whatIsFreeIsOfThePresentModes() {
        cluster.claims.add(AdvisedCluster.allocated(
                "other", "one", "amd", DeviceName.exclusive(Fixtures.slot(1, "1g.24gb", 2)), 100));

        assertThat(cluster.advisor().free())
                .filteredOn(free -> free.free() > 0)
                .map(free -> free.metadata().name() + "=" + free.largest())
                .containsExactlyInAnyOrder(CLASS + "=1", CLASS + "-1g24gb=7", CLASS + "-memory=192Gi", RESOURCE + "=8");
    }

    @Test
    void aGpuQuotaLeavesOnlyPartitions() {
        cluster.gpuQuota("50Gi", 0);

        assertThat(cluster.advisor().free())
                .filteredOn(free -> free.largest() != null)
                .map(free -> free.metadata().name() + "=" + free.largest())
                .containsExactlyInAnyOrder(CLASS + "-1g24gb=2", CLASS + "-memory=24Gi", RESOURCE + "=2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        gpu.deckhouse.io/amd-memory: 20Gi  | FITS    |
        gpu.deckhouse.io/amd-memory: 100Gi | FITS    |
        gpu.deckhouse.io/amd-memory: 200Gi | REFUSED | 192Gi would fit
        gpu.deckhouse.io/amd-1g24gb: 2     | FITS    |
        gpu.deckhouse.io/amd-4g96gb: 1     | WAITS   | layout
        gpu.deckhouse.io/amd: 2            | REFUSED | no node has more than 1
        amd.com/gpu: 8                     | FITS    |
        gpu.deckhouse.io/gpu: 1            | WAITS   | ask for gpu.deckhouse.io/amd
        gpu.deckhouse.io/gpu-memory: 20Gi  | WAITS   | ask for gpu.deckhouse.io/amd
        """)
    void whyAnswersInTheVendorsTerms(String limit, PodExplanation.State state, String words) {
        PodExplanation answer = cluster.advisor().review(AdvisedCluster.withLimit(limit));

        assertThat(answer.state()).as("%s", answer).isEqualTo(state);
        assertThat(answer.toString())
                .contains(words == null ? "" : words)
                .doesNotContain("MIG", "NCCL", "feature gate");
    }
}

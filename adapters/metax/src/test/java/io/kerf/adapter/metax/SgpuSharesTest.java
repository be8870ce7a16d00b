package io.kerf.adapter.metax;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.ShareLimits;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SgpuSharesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        25  | 16000 | 16000
        25  | 0     | 16000
        25  | 8192  | 8192
        33  | 21121 | 21248
        100 | 65536 | 64000
        1   | 1     | 128
        """)
    void aMemoryQuotaIsRoundedUpToAStep(int percent, long askedMiB, int quota) {
        assertThat(SgpuShares.memoryQuota(new ShareLimits(percent, askedMiB), 64000))
                .isEqualTo(quota);
    }
}

package io.kerf.api.device;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class DeviceNameEqualityTest {
    /** Each differs from the first in one component of one record. */
    private static final List<String> NAMES = List.of(
            "mig-0000-18-00-0-1g10gb-at6",
            "mig-0001-18-00-0-1g10gb-at6",
            "mig-0000-19-00-0-1g10gb-at6",
            "mig-0000-18-01-0-1g10gb-at6",
            "mig-0000-18-00-1-1g10gb-at6",
            "mig-0000-18-00-0-2g10gb-at6",
            "mig-0000-18-00-0-1g20gb-at6",
            "mig-0000-18-00-0-1g10gb-me-at6",
            "mig-0000-18-00-0-1g10gb-at5",
            "mig-0000-18-00-0-1g10gb-at6-mps",
            "gpu-0000-18-00-0");

    @Test
    void devicesAreEqualExactlyIfTheirNamesAre() {
        for (String one : NAMES) {
            assertThat(DeviceName.of(one)).hasSameHashCodeAs(DeviceName.of(one));
            assertThat(NAMES.stream().filter(other -> DeviceName.of(one).equals(DeviceName.of(other))))
                    .containsExactly(one);
        }
    }
}

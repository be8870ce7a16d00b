package io.kerf.adapter.nvidia;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.nvml.Mig.GpuProfile;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProfileTableTest {
    @ParameterizedTest
    @CsvSource({
        // Driver versions differ in what they reserve, of the GPU and of its profiles.
        "81920, 80896, 7, PLAIN, 7g.80gb",
        "81251, 80640, 7, PLAIN, 7g.80gb",
        "81920, 40192, 3, PLAIN, 3g.40gb",
        "81251, 40448, 3, PLAIN, 3g.40gb",
        "40960, 40320, 7, PLAIN, 7g.40gb",
        "40536, 40448, 7, PLAIN, 7g.40gb",
        // Halves round up.
        "143771, 71168, 3, PLAIN, 3g.71gb",
        "183359, 20992, 1, PLAIN, 1g.23gb",
        "183359, 45312, 1, PLAIN, 1g.45gb",
        "183359, 182784, 7, PLAIN, 7g.180gb",
        "81559, 9984, 1, MEDIA, 1g.10gb+me",
        "81559, 9984, 1, ALL_MEDIA, 1g.10gb+me.all",
        "81559, 9984, 1, NO_MEDIA, 1g.10gb-me",
        "81559, 9984, 1, GRAPHICS, 1g.10gb+gfx"
    })
    void namesAProfile(long cardMiB, long profileMiB, int slices, GpuProfile.Kind kind, String name) {
        assertThat(ProfileTable.name(new GpuProfile(0, kind, slices, 1, 14, profileMiB), cardMiB))
                .hasToString(name);
    }
}

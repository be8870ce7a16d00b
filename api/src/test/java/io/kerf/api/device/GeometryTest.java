package io.kerf.api.device;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GeometryTest {
    private static final PciAddress CARD = new PciAddress(0, 1, 0, 0);

    @Test
    void placementsOverlapExactlyWhenTheirSlicesDo() {
        var random = new Random(1);
        for (int round = 0; round < 300; round++) {
            List<Profile> profiles = IntStream.rangeClosed(1, 3)
                    .mapToObj(i -> profile(i + "g.1gb", 1 + random.nextInt(4), random.nextInt(12), random.nextInt(12)))
                    .toList();
            Geometry geometry = Geometry.of(profiles);
            for (Profile one : profiles) {
                for (Profile other : profiles) {
                    int a = one.starts().getFirst();
                    int b = other.starts().getLast();
                    assertThat(geometry.overlap(device(one, a), device(other, b)))
                            .isEqualTo(a < b + other.size() && b < a + one.size());
                }
            }
        }
    }

    @Test
    void partitionsThatTakeOneEngineOverlapWhereverTheyLie() {
        var media = new Profile(ProfileName.of("1g.6gb+me"), 1, 1, 1, List.of(0, 3), List.of("media"), 0);

        assertThat(new Geometry(List.of(media)).overlap(device(media, 0), device(media, 3)))
                .isTrue();
    }

    @Test
    void theWholeCardAndAnUnknownSlotOverlapAllOfTheirCardAndNoOther() {
        Profile small = profile("1g.6gb", 1, 0, 3);
        var geometry = new Geometry(List.of(small));

        assertThat(geometry.overlap(DeviceId.whole(CARD), device(small, 3))).isTrue();
        assertThat(geometry.overlap(device(small, 9), device(small, 0))).isTrue();
        assertThat(geometry.overlap(DeviceId.whole(new PciAddress(0, 2, 0, 0)), device(small, 3)))
                .isFalse();
        assertThat(new Geometry(List.of()).overlap(DeviceId.whole(CARD), DeviceId.whole(CARD)))
                .isTrue();
    }

    private static Profile profile(String name, int size, Integer... starts) {
        return new Profile(ProfileName.of(name), 1, 1, size, List.of(starts), List.of(), 0);
    }

    private static DeviceId device(Profile profile, int start) {
        return new DeviceId(CARD, new Slot(profile.name(), start));
    }
}

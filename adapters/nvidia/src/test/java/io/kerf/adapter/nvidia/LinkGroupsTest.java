package io.kerf.adapter.nvidia;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.PciAddress;
import io.kerf.nvml.NvmlDevice.NvLink;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class LinkGroupsTest {
    private final LinkGroups groups = new LinkGroups();

    @Test
    void bridgedPairsAreKnownFromEitherEndAlone() {
        groups.report(card(2), false, linksTo(1));
        groups.report(card(3), false, linksTo(4));

        assertThat(groups.groupOf(card(2))).isEqualTo(groups.groupOf(card(1))).isNotEqualTo(groups.groupOf(card(3)));
    }

    @Test
    void gpusThatMeetOnlyThroughOthersAreOneGroup() {
        groups.report(card(4), false, linksTo(3));
        groups.report(card(1), false, linksTo(2));
        groups.report(card(2), false, linksTo(1, 3));

        assertThat(groups.groupOf(card(4))).isEqualTo(groups.groupOf(card(1)));
    }

    @Test
    void linksThatMayYetComeUpAreAskedAboutAgain() {
        groups.report(card(1), false, List.of(new NvLink.Down()));
        groups.report(card(2), true, List.of());
        groups.report(card(3), false, List.of());

        assertThat(groups.knows(card(1))).isFalse();
        assertThat(groups.knows(card(2))).isFalse();
        assertThat(groups.knows(card(3))).isTrue();
    }

    private static PciAddress card(int bus) {
        return new PciAddress(0, bus, 0, 0);
    }

    private static List<NvLink> linksTo(int... buses) {
        return Arrays.stream(buses)
                .<NvLink>mapToObj(bus -> new NvLink.ToDevice("00000000:%02X:00.0".formatted(bus)))
                .toList();
    }
}

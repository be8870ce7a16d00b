package io.kerf.node.state;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.PciAddress;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PollDebouncerTest {
    private static final PciAddress BUSY = PciAddress.parse("0000:18:00.0");
    private static final PciAddress OTHER = PciAddress.parse("0000:2a:00.0");

    private final List<PciAddress> told = new ArrayList<>();
    private final List<Runnable> later = new ArrayList<>();
    private final PollDebouncer rush = new PollDebouncer(told::addAll, later::add);

    @Test
    void aGpuIsToldOfOnceItsLastPrepareHasEnded() {
        rush.enter(List.of(BUSY));
        rush.enter(List.of(BUSY));

        rush.leave(List.of(BUSY));
        assertThat(told).isEmpty();

        rush.leave(List.of(BUSY));
        assertThat(told).containsExactly(BUSY);
        assertThat(later).isEmpty();
    }

    @Test
    void aPrepareThatHangsDelaysOtherGpusOnlyForAMoment() {
        rush.enter(List.of(BUSY));

        rush.changed(List.of(BUSY, OTHER));
        assertThat(told).isEmpty();

        later.forEach(Runnable::run);
        assertThat(told).containsExactly(OTHER);
    }
}

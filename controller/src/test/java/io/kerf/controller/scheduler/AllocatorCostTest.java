package io.kerf.controller.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.scheduler.AllocatorCost.Form;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Holds the estimate against a plain first-fit search, on every possible set of free devices. */
class AllocatorCostTest {
    private static final int DEVICES = 12;

    private long steps;

    @ParameterizedTest
    @EnumSource(names = {"WINDOWS", "PAIRS"})
    void windowsLoseNoSolution(Form form) {
        for (int free = 0; free < 1 << DEVICES; free++) {
            int count = Integer.bitCount(free);
            assertThat(search(form, free, 0, count)).as("%d of %s", count, free).isTrue();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"WINDOWS", "PAIRS"})
    void noNodeTakesLongerToFailThanEstimated(Form form) {
        for (int free = 0; free < (1 << DEVICES) - 1; free++) {
            int count = Integer.bitCount(free) + 1;
            steps = 0;
            assertThat(search(form, free, 0, count)).isFalse();
            double estimate = new AllocatorCost(
                            count, new AllocatorCost.NodeDevices(DEVICES, DEVICES, DEVICES, 1), form)
                    .toFail();
            assertThat((double) steps)
                    .as("%d of %s", count, Integer.toBinaryString(free))
                    .isLessThanOrEqualTo(estimate);
        }
    }

    @Test
    void aPlainCountTriesEveryOrderOfTheFreeDevices() {
        assertThat(new AllocatorCost(8, new AllocatorCost.NodeDevices(8, 8, 8, 1), Form.COUNT).toFail())
                .isEqualTo(13_700);
    }

    @Test
    void sharesTryEveryDeviceAgain() {
        assertThat(new AllocatorCost(4, new AllocatorCost.NodeDevices(2, 2, 2, 1), Form.SHARES).toFail())
                .isEqualTo(1 + 2 + 4 + 8);
    }

    private boolean search(Form form, int free, int request, int count) {
        if (request == count) {
            return true;
        }
        steps++;
        int from = request / form.stride() * form.stride();
        int to = Math.min(count, from + form.stride());
        for (int ordinal = from; DEVICES - 1 - ordinal >= count - to; ordinal++) {
            if ((free >> ordinal & 1) == 1 && search(form, free & ~(1 << ordinal), request + 1, count)) {
                return true;
            }
        }
        return false;
    }
}

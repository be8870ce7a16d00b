package io.kerf.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.config.SharingConfig;
import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimeSlicingIT extends WithSharedGpus {
    @ParameterizedTest
    @CsvSource({"DEFAULT, 3, Long", "SHORT, 2, Medium", "MEDIUM, 1, Short", "LONG, 0, Default"})
    void intervalAndComputeModeAreSetAndThenRestored(Interval interval, String number, String before)
            throws IOException {
        start("--gpus", "h100:1");
        machine.smi("compute-policy", "--set-timeslice", number);
        machine.smi("-c", "EXCLUSIVE_PROCESS");
        Claim claim = share("claim", interval);
        kubelet.prepare(claim);
        assertThat(setting("timeslice")).isEqualTo(interval.toString());
        assertThat(setting("computeMode")).isEqualTo("Default");
        kubelet.unprepare(claim);
        assertThat(setting("timeslice")).isEqualTo(before);
        assertThat(setting("computeMode")).isEqualTo("ExclusiveProcess");
    }

    @Test
    void theFirstIntervalNamedLastsUntilTheLastShareEnds() throws IOException {
        start("--gpus", "h100:1");
        machine.smi("compute-policy", "--set-timeslice", "2");
        Claim plain = share("plain", TS, 10);
        Claim first = share("first", Interval.LONG);
        Claim late = share("late", Interval.SHORT);
        kubelet.prepare(plain);
        kubelet.prepare(first);
        kubelet.unprepare(first);
        restartNode();
        kubelet.prepare(late);
        kubelet.unprepare(late);
        assertThat(setting("timeslice")).isEqualTo("Long");
        kubelet.unprepare(plain);
        assertThat(setting("timeslice")).isEqualTo("Medium");
        assertNothingRemains();
    }

    @Test
    void aShareThatFailsLeavesNoIntervalToItsSiblings() throws IOException {
        start("--gpus", "h100:1");
        kubelet.prepare(share("plain", TS, 10));
        machine.gpusim("fail", "DeviceGetMinorNumber", "UNKNOWN");
        assertThat(kubelet.tryPrepare(share("failing", Interval.LONG))).isNotEmpty();
        machine.gpusim("clear");
        assertThat(machine.calls("InternalDeviceSetTimeslice")).isEqualTo(2);
        assertThat(setting("timeslice")).isEqualTo("Default");
        kubelet.prepare(share("next", Interval.SHORT));
        assertThat(setting("timeslice")).isEqualTo("Short");
    }

    @Test
    void aGpuWithoutIntervalsIsRefusedOnlyWhenOneIsAskedFor() throws IOException {
        start("--gpus", "p4:1");
        Claim plain = share("plain", TS, 10);
        kubelet.prepare(plain);
        assertThat(machine.calls("InternalDeviceGetTimeslice")).isZero();
        assertThat(kubelet.tryPrepare(share("asking", Interval.LONG)))
                .contains("P4 has no time-slice interval", "Not Supported");
        kubelet.unprepare(plain);
        assertNothingRemains();
    }

    private Claim share(String name, Interval interval) {
        return share(name, TS, 10, Allocated.config("FromClaim", new SharingConfig.TimeSlicing(interval)));
    }
}

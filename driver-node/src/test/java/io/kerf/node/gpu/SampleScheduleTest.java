package io.kerf.node.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SampleScheduleTest {
    private static final int SETTLING = 300;
    private static final int SECONDS = 600;

    private long now;
    private final SampleSchedule schedule = new SampleSchedule(Duration.ofSeconds(5), () -> now);
    private final List<Long> pauses = new ArrayList<>();
    private final List<Long> agesAtScrapes = new ArrayList<>();

    @ParameterizedTest
    @CsvSource({"1, 120", "5, 120", "10, 60", "15, 40", "30, 20", "60, 20"})
    void eachScrapeHasAFreshReadingAndFewAreWasted(int interval, int readings) {
        run(second -> second % interval == 2 % interval, _ -> false, false);

        assertThat(agesAtScrapes).isNotEmpty().allMatch(age -> age <= 6);
        assertThat(pauses).hasSize(readings).allMatch(pause -> pause <= 30);
    }

    @Test
    void twoScrapersThatTakeTurnsBothGetRecentReadings() {
        run(second -> second % 30 == 2 || second % 30 == 12, _ -> false, false);

        assertThat(agesAtScrapes).isNotEmpty().allMatch(age -> age <= 15);
    }

    @Test
    void withNobodyAskingAGpuIsReadTwiceAMinute() {
        run(_ -> false, second -> second == 0, false);

        assertThat(pauses).containsOnly(30L);
    }

    @Test
    void whileTheControllerAsksItIsReadTwiceAsOften() {
        run(_ -> false, second -> second % 60 == 0, false);

        assertThat(pauses).containsOnly(15L);
    }

    @Test
    void theListenerMayHaveEveryInspection() {
        run(_ -> false, _ -> false, true);

        assertThat(pauses).containsOnly(5L);
    }

    @Test
    void aBurstOfInspectionsBringsNoBurstOfReadings() {
        now = Duration.ofSeconds(1).toNanos();
        schedule.scraped();

        assertThat(schedule.isDue(0, true)).isFalse();
        assertThat(schedule.isDue(0, false)).isFalse();
    }

    private void run(IntPredicate scrapes, IntPredicate asksForUsage, boolean everyInspection) {
        long readAt = 0;
        for (int second = 0; second < SETTLING + SECONDS; second++) {
            now = Duration.ofSeconds(second).toNanos();
            if (second == SETTLING) {
                pauses.clear();
                agesAtScrapes.clear();
            }
            if (second % 5 == 0 && schedule.isDue(readAt, everyInspection)) {
                pauses.add(Duration.ofNanos(now - readAt).toSeconds());
                readAt = now;
            }
            if (scrapes.test(second)) {
                agesAtScrapes.add(Duration.ofNanos(now - readAt).toSeconds());
                schedule.scraped();
            }
            if (asksForUsage.test(second)) {
                schedule.askedForUsage();
            }
        }
    }
}

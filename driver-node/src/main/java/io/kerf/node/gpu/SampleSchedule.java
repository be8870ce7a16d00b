package io.kerf.node.gpu;

import io.kerf.node.time.Clock;
import io.kerf.node.time.Deadline;
import java.time.Duration;

/**
 * Says which inspections of a GPU bring a reading: the last one before each scrape, going by the scrapes' pace so far, and
 * enough others that no pause is too long.
 */
final class SampleSchedule {
    private static final int MOST_PERIODS_APART = 6;
    /** An eviction may rest on the figures for usage, so they are kept fresher. */
    private static final int MOST_PERIODS_APART_FOR_USAGE = 3;
    /** Twice the longest that the controller waits between two questions while it watches for idle pods. */
    private static final int PERIODS_OF_INTEREST = 24;

    private final Duration period;
    private final Clock clock;
    private long scrapedAt;
    private long lastInterval;
    /** A reading that began before this will not do for the next scrape. */
    private long wantedFrom;

    private Deadline interest;

    /** The period is that of the inspections. */
    SampleSchedule(Duration period, Clock clock) {
        this.period = period;
        this.clock = clock;
        scrapedAt = clock.nanoTime();
        wantedFrom = scrapedAt;
        interest = Deadline.after(Duration.ZERO, clock);
    }

    /** Two Prometheus replicas take turns, so the shorter of two intervals counts. */
    synchronized void scraped() {
        long now = clock.nanoTime();
        long interval = now - scrapedAt;
        long lead = period.plus(period.dividedBy(5)).toNanos();
        wantedFrom = now + Math.max(0, Math.min(interval, lastInterval) - lead);
        scrapedAt = now;
        lastInterval = interval;
    }

    synchronized void askedForUsage() {
        interest = Deadline.after(period.multipliedBy(PERIODS_OF_INTEREST), clock);
    }

    synchronized Duration longestPause() {
        return period.multipliedBy(interest.hasPassed() ? MOST_PERIODS_APART : MOST_PERIODS_APART_FOR_USAGE);
    }

    /** Every claim brings an inspection forward, and a burst of them should not become a burst of readings. */
    synchronized boolean isDue(long readAt, boolean everyInspection) {
        long now = clock.nanoTime();
        boolean wanted = everyInspection || (now - wantedFrom >= 0 && readAt - wantedFrom < 0);
        Duration pause = wanted ? period : longestPause();
        return now - readAt >= pause.minus(period.dividedBy(2)).toNanos();
    }
}

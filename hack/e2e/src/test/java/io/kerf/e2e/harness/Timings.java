package io.kerf.e2e.harness;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Where a run's time went. Maven's own figure for a class includes the wait for its turn. */
final class Timings {
    private final List<String> lines = new ArrayList<>();

    /** {@code began} is a reading of {@link System#nanoTime}. */
    synchronized void record(String what, long began) {
        lines.add(note(what, began));
    }

    /** Prints a time now, and leaves it out of the summary. */
    static String note(String what, long began) {
        String line = "%4d s  %s"
                .formatted(Duration.ofNanos(System.nanoTime() - began).toSeconds(), what);
        System.out.println("Took " + line);
        return line;
    }

    synchronized void print() {
        System.out.println("Each cluster's start, and its classes. Those marked + ran beside each other.");
        lines.forEach(System.out::println);
    }
}

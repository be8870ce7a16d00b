package io.kerf.e2e.bench;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** Poisson arrivals with exponential lifetimes, which on average ask for half of the GPUs' memory. */
final class Workload {
    private static final double LOAD = 0.5;

    /** Times are virtual, and their unit is the mean lifetime. */
    record Request(Shape shape, double arrival, double end) {}

    private Workload() {}

    static List<Request> of(int requests, int cards, long seed) {
        double meanSlices = Arrays.stream(Shape.values())
                .mapToDouble(shape -> shape.memorySlices * shape.percentOfRequests / 100.0)
                .sum();
        double rate = LOAD * cards * Shape.WHOLE.memorySlices / meanSlices;
        var random = new Random(seed);
        List<Request> workload = new ArrayList<>();
        double now = 0;
        while (workload.size() < requests) {
            now += random.nextExponential() / rate;
            workload.add(new Request(Shape.draw(random), now, now + random.nextExponential()));
        }
        return workload;
    }
}

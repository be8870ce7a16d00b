package io.kerf.node.metrics;

import io.kerf.node.state.OperationTimer;
import io.kerf.node.state.OperationTimer.Operation;
import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.core.metrics.Histogram;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.Unit;
import java.util.Locale;

/** How long the node takes to hand devices out and take them back, and how often it fails. */
public final class Timings implements OperationTimer {

    private final String node;
    private final Histogram durations;
    private final Counter failures;

    Timings(String node, PrometheusRegistry registry) {
        this.node = node;
        durations = Histogram.builder()
                .name("kerf_operation_duration_seconds")
                .help("How long the node worked on a claim, whether it succeeded or not.")
                .labelNames("node", "operation")
                .classicOnly()
                .classicUpperBounds(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 45)
                .withoutExemplars()
                .register(registry);
        failures = Counter.builder()
                .name("kerf_operation_failures_total")
                .help("Operations on a claim that were refused or failed.")
                .labelNames("node", "operation")
                .withoutExemplars()
                .register(registry);
        // From zero, or rate() would miss the first.
        for (Operation operation : Operation.values()) {
            durations.initLabelValues(node, label(operation));
            failures.initLabelValues(node, label(operation));
        }
    }

    @Override
    public <T, E extends Exception> T time(Operation operation, Work<T, E> work) throws E {
        long start = System.nanoTime();
        boolean failed = true;
        try {
            T result = work.run();
            failed = false;
            return result;
        } finally {
            durations.labelValues(node, label(operation)).observe(Unit.nanosToSeconds(System.nanoTime() - start));
            if (failed) {
                failures.labelValues(node, label(operation)).inc();
            }
        }
    }

    private static String label(Operation operation) {
        return operation.name().toLowerCase(Locale.ROOT);
    }
}

package io.kerf.controller.metrics;

import io.kerf.controller.capacity.GpuAvailability;
import io.kerf.controller.capacity.NodeAvailability;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Count;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuquota.QuotaState;
import io.kerf.controller.hold.HoldTotals;
import io.kerf.controller.pending.PendingReason;
import io.kerf.controller.preemption.EndedHold;
import io.kerf.controller.preemption.Hold;
import io.kerf.controller.reclaim.ReclaimTotals;
import io.kerf.kube.runtime.WorkQueue;
import io.kerf.kube.v1alpha1.GPUQuota;
import io.prometheus.metrics.core.metrics.CounterWithCallback;
import io.prometheus.metrics.core.metrics.Gauge;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.exporter.httpserver.HTTPServer;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** Each value is read from memory at the scrape, so a series goes when its subject does. */
public final class ControllerMetrics {
    private static final double MIB = 1 << 20;

    private final PrometheusRegistry registry = new PrometheusRegistry();
    private final Gauge leader = Gauge.builder()
            .name("kerf_controller_leader")
            .help("1 on the replica that writes, and that alone reports on the fleet.")
            .register(registry);

    public ControllerMetrics() {
        gauge(
                "kerf_workqueue_depth",
                "Keys that wait for a worker.",
                out -> WorkQueue.allStats().forEach(queue -> out.call(queue.depth(), queue.name())),
                "queue");
        queueCounter("kerf_workqueue_runs_total", "Reconciliations that have ended.", WorkQueue.Stats::runs);
        queueCounter(
                "kerf_workqueue_failures_total",
                "Reconciliations that failed, and are retried.",
                WorkQueue.Stats::failures);
        queueCounter(
                "kerf_workqueue_work_seconds_total",
                "Time spent reconciling.",
                queue -> queue.worked().toNanos() / 1e9);
    }

    public void reportCertificate(Supplier<Instant> certificateExpiry) {
        gauge(
                "kerf_webhook_certificate_expiry_timestamp_seconds",
                "When the certificate that this replica serves expires.",
                out -> out.call((double) certificateExpiry.get().getEpochSecond()));
    }

    /** For the leader alone. */
    public void reportVisibilityApi(BooleanSupplier available) {
        gauge(
                "kerf_visibility_api_available",
                "1 while the APIService for kubectl kerf exists, and the API server reaches it.",
                out -> out.call(available.getAsBoolean() ? 1 : 0));
    }

    public void lead() {
        leader.set(1);
    }

    /** For the leader alone, so that a sum over the replicas counts nothing twice. */
    public void reportFleet(
            Supplier<Catalog> catalog,
            Supplier<List<NodeAvailability>> availability,
            Supplier<Map<PendingReason, Long>> waiting) {
        classGauge(
                "kerf_class_capacity",
                "How much of a resource the GPUs in service could give if idle.",
                catalog,
                availability,
                Count::capacity);
        classGauge("kerf_class_free", "How much of a resource could be given now.", catalog, availability, Count::free);
        memoryGauge(
                "kerf_free_memory_bytes",
                "Memory of GPUs in service outside any device that is held or shared.",
                availability,
                GpuAvailability::freeMiB);
        memoryGauge(
                "kerf_fragmented_memory_bytes",
                "Free memory outside the largest free device of each GPU.",
                availability,
                GpuAvailability::fragmentedMiB);
        gauge(
                "kerf_waiting_pods",
                "Pods that cannot be scheduled for want of a device, by the reason of their Event.",
                out -> {
                    Map<PendingReason, Long> counts = waiting.get();
                    for (PendingReason reason : PendingReason.values()) {
                        out.call(counts.getOrDefault(reason, 0L).doubleValue(), reason.toString());
                    }
                },
                "reason");
    }

    /** For the leader alone. */
    public void reportPartitionableNodes(IntSupplier nodes) {
        gauge(
                "kerf_partitionable_nodes",
                "Nodes that are published with counters, so that the scheduler can cut their GPUs.",
                out -> out.call(nodes.getAsInt()));
    }

    /** For the leader alone. */
    public void reportGpuQuotas(Supplier<Catalog> catalog, Supplier<List<GPUQuota>> quotas) {
        Supplier<List<QuotaState>> states = () -> quotas.get().stream()
                .map(quota -> QuotaState.of(quota, catalog.get()))
                .toList();
        quotaGauge("kerf_gpuquota_memory_bytes", "The budget of a GPUQuota.", states, quota -> quota.limitMiB() * MIB);
        quotaGauge(
                "kerf_gpuquota_used_bytes",
                "The GPU memory that claims hold of it.",
                states,
                quota -> quota.usedMiB() * MIB);
        quotaGauge(
                "kerf_gpuquota_waiting_pods",
                "Pods that wait for room in it.",
                states,
                quota -> quota.status().waitingPods());
    }

    /** For the leader alone. */
    public void reportHolds(HoldTotals totals) {
        gauge(
                "kerf_holds",
                "GPUHolds that keep devices for a pod now.",
                out -> byReason(totals::holds, out::call),
                "reason");
        counter(
                "kerf_holds_ended_total",
                "GPUHolds that have ended.",
                out -> Stream.of(EndedHold.Outcome.values())
                        .forEach(outcome -> byReason(
                                reason -> totals.ends(reason, outcome),
                                (count, reason) -> out.call(count, reason, label(outcome)))),
                "reason",
                "outcome");
        counter(
                "kerf_hold_idle_gpu_seconds_total",
                "The time for which held devices were unused, in whole GPUs.",
                out -> byReason(totals::idleGpuSeconds, out::call),
                "reason");
        counter(
                "kerf_dry_run_holds_total",
                "Pods that would have had a GPUHold but for the dry run.",
                out -> byReason(totals::dryRuns, out::call),
                "reason");
        counter(
                "kerf_preempted_pods_total",
                "Pods that were evicted for one of higher priority.",
                out -> out.call((double) totals.evictions(Hold.Reason.PREEMPTION)));
        counter(
                "kerf_moved_pods_total",
                "Movable pods that were evicted to defragment.",
                out -> out.call((double) totals.evictions(Hold.Reason.DEFRAGMENTATION)));
    }

    /** For the leader alone. */
    public void reportReclaim(ReclaimTotals totals) {
        gauge(
                "kerf_reclaim_pods",
                "Running pods of a class that reclaims idle GPUs.",
                out -> totals.pods().forEach((gpuClass, counts) -> {
                    for (ReclaimTotals.PodState state : ReclaimTotals.PodState.values()) {
                        out.call(counts.getOrDefault(state, 0L).doubleValue(), gpuClass, label(state));
                    }
                }),
                "class",
                "state");
        counter(
                "kerf_reclaimed_pods_total",
                "Pods that were evicted for leaving their devices idle.",
                out -> totals.pods()
                        .keySet()
                        .forEach(gpuClass -> out.call((double) totals.evictions(gpuClass), gpuClass)),
                "class");
    }

    private static void byReason(ToDoubleFunction<Hold.Reason> value, BiConsumer<Double, String> out) {
        for (Hold.Reason reason : Hold.Reason.values()) {
            out.accept(value.applyAsDouble(reason), label(reason));
        }
    }

    /** As a GPUHold spells it. */
    private static String label(Enum<?> constant) {
        return constant.name().charAt(0) + constant.name().substring(1).toLowerCase(Locale.ROOT);
    }

    private void quotaGauge(
            String name, String help, Supplier<List<QuotaState>> quotas, ToDoubleFunction<QuotaState> value) {
        gauge(
                name,
                help,
                out -> quotas.get()
                        .forEach(quota -> out.call(
                                value.applyAsDouble(quota), quota.metadata().getNamespace(), quota.name())),
                "namespace",
                "quota");
    }

    public HTTPServer serve(int port) throws IOException {
        return HTTPServer.builder().port(port).registry(registry).buildAndStart();
    }

    private void classGauge(
            String name,
            String help,
            Supplier<Catalog> catalog,
            Supplier<List<NodeAvailability>> availability,
            ToLongFunction<Count> value) {
        gauge(
                name,
                help,
                out -> {
                    Catalog current = catalog.get();
                    Map<String, Count> totals = NodeAvailability.total(availability.get(), current);
                    for (GpuResource offer : current.offers()) {
                        long amount = value.applyAsLong(totals.getOrDefault(offer.name(), Count.NONE));
                        out.call((double) amount, offer.gpuClass().name(), offer.resourceName());
                    }
                },
                "class",
                "resource");
    }

    private void memoryGauge(
            String name,
            String help,
            Supplier<List<NodeAvailability>> availability,
            ToLongFunction<GpuAvailability> mebibytes) {
        gauge(
                name,
                help,
                out -> availability
                        .get()
                        .forEach(node -> out.call(
                                node.takesPods()
                                        ? node.gpus().stream()
                                                        .mapToLong(mebibytes)
                                                        .sum()
                                                * MIB
                                        : 0,
                                node.node())),
                "node");
    }

    private void gauge(String name, String help, Consumer<GaugeWithCallback.Callback> read, String... labels) {
        GaugeWithCallback.builder()
                .name(name)
                .help(help)
                .labelNames(labels)
                .callback(read)
                .register(registry);
    }

    private void counter(String name, String help, Consumer<CounterWithCallback.Callback> read, String... labels) {
        CounterWithCallback.builder()
                .name(name)
                .help(help)
                .labelNames(labels)
                .callback(read)
                .register(registry);
    }

    private void queueCounter(String name, String help, ToDoubleFunction<WorkQueue.Stats> value) {
        counter(
                name,
                help,
                out -> WorkQueue.allStats().forEach(queue -> out.call(value.applyAsDouble(queue), queue.name())),
                "queue");
    }
}

package io.kerf.e2e.bench;

import static io.kerf.e2e.bench.Scorecard.amount;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.kerf.e2e.bench.WebhookLoad.Observed;
import io.kerf.e2e.bench.WebhookLoad.Route;
import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.OnCluster;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToDoubleFunction;
import org.junit.jupiter.api.Test;

/** The controller with a small fleet and then a large one. The small one is the baseline. */
@OnCluster(value = "--gpus h100:8 --untuned", last = true)
class FleetBench {
    private static final int SMALL = Integer.getInteger("fleet.small", 100);
    private static final int LARGE = Integer.getInteger("fleet.large", 1000);
    private static final int ALLOCATIONS = Integer.getInteger("fleet.allocations", 60);
    private static final int LOAD_SECONDS = Integer.getInteger("fleet.loadSeconds", 10);
    /** Longer than any of the controller's periods, but for the renewal of its certificate. */
    private static final int IDLE_SECONDS = Integer.getInteger("fleet.idleSeconds", 65);

    /** Publishes the large fleet, and stops. */
    private static final boolean PUBLISHING_ONLY = Boolean.getBoolean("fleet.publishingOnly");

    private static final double MOST_CPU_SECONDS = 45;
    private static final int NEWCOMERS = 10;
    /** What counts as the same cost, given the noise of a clock that ticks every 10 ms on a shared machine. */
    private static final double SAME = 1.25;

    private final Cluster cluster;
    private final Fleet fleet;
    private final Replicas replicas;
    private final int slicesPerNode;
    private final Scorecard card = new Scorecard("The controller with %d nodes of 8 GPUs".formatted(LARGE)
            + (PUBLISHING_ONLY ? "" : ". Baseline: %d nodes".formatted(SMALL)));
    private final Set<String> allocatedOn = new HashSet<>();
    private double leaderMiB;
    private double followerMiB;

    FleetBench(Cluster cluster) {
        this.cluster = cluster;
        fleet = new Fleet(cluster, "fleet");
        replicas = new Replicas(cluster);
        fleet.awaitPublished("node-1");
        slicesPerNode = cluster.names("resourceslices").size();
    }

    /** Of the leader, and for one of whatever was done. */
    private record Cost(double seconds, double cpuSeconds, double writes) {}

    private record Figures(
            Cost publishing,
            Cost restart,
            Map<Route, Samples> reviews,
            Cost allocation,
            Cost newcomer,
            double leaderMiB,
            double followerMiB) {}

    @Test
    void largeFleet() {
        if (PUBLISHING_ONLY) {
            publishingOnly();
        } else {
            smallThenLarge();
        }
    }

    private void publishingOnly() {
        Cost publishing = publish(LARGE);
        double seconds = publishing.seconds();
        double cpuSeconds = publishing.cpuSeconds();
        card.judge("Everything published", amount(seconds, "s"), "", "120 s", seconds <= 120);
        card.judge(
                "Publishing: CPU",
                amount(cpuSeconds, "s"),
                "",
                amount(MOST_CPU_SECONDS, "s"),
                cpuSeconds <= MOST_CPU_SECONDS);
        card.judge("Leader: peak memory", amount(leaderMiB, "MiB"), "", "512 MiB", leaderMiB <= 512);
        card.judge("Follower: peak memory", amount(followerMiB, "MiB"), "", "512 MiB", followerMiB <= 512);
        card.print();
    }

    private void smallThenLarge() {
        Figures small = measure(SMALL);
        Figures large = measure(LARGE);
        try {
            compare(small, large);
            idle();
            admitRealPods();
            notePeaks();
            card.judge("Leader: peak memory by the end", amount(leaderMiB, "MiB"), "", "512 MiB", leaderMiB <= 512);
            fill();
            runPlugin();
        } finally {
            card.print();
        }
    }

    private Figures measure(int nodes) {
        Cost publishing = publish(nodes);
        Cost restart = restart();

        var load = new WebhookLoad(cluster);
        Map<Route, Samples> reviews = new EnumMap<>(Route.class);
        for (Route route : Route.values()) {
            reviews.put(route, load.direct(replicas.leader(), route, LOAD_SECONDS));
        }

        Cost allocation;
        try (var allocations = new Allocations(cluster)) {
            List<String> newestFirst = fleet.nodes().reversed();
            newestFirst.stream().limit(ALLOCATIONS + ALLOCATIONS / 3).forEach(allocatedOn::add);
            allocations.make(ALLOCATIONS / 3, newestFirst);
            allocation = cost("allocations", ALLOCATIONS, () -> allocations.make(ALLOCATIONS, newestFirst));
        }
        Cost newcomer = cost("new nodes", NEWCOMERS, () -> {
            var pace = Pace.fromNow(2);
            for (int turn = 0; turn < NEWCOMERS; turn++) {
                pace.await(turn);
                fleet.add(1);
            }
        });
        notePeaks();
        return new Figures(publishing, restart, reviews, allocation, newcomer, leaderMiB, followerMiB);
    }

    /** From a Deployment of no replicas, and GPUs without any slice, until the last slice is stored. */
    private Cost publish(int nodes) {
        replicas.stop();
        cluster.rest().delete(Fleet.SLICES);
        fleet.equip(fleet.addBare(nodes - fleet.nodes().size()));

        Set<String> slices = ConcurrentHashMap.newKeySet();
        var trail = AuditTrail.fromNow(cluster);
        CpuShares before = CpuShares.ofPrograms(cluster);
        double seconds;
        try (var _ = cluster.rest().watchMetadata(Fleet.SLICES, (_, slice) -> slices.add(Kubectl.nameOf(slice)))) {
            long began = System.nanoTime();
            replicas.start();
            await().atMost(Duration.ofMinutes(10)).until(() -> slices.size() >= (nodes + 1) * slicesPerNode);
            seconds = secondsSince(began);
        }
        replicas.awaitRest(nodes);
        Cost cost = report("publishing", seconds, replicas.leader().process().cpuSeconds(), trail, 1);
        explain("publishing", before);
        assertThat(slices).hasSize((nodes + 1) * slicesPerNode);
        // A trail that missed these would show no writes at rest either.
        assertThat(cost.writes()).as("the writes in the audit log").isGreaterThanOrEqualTo(slices.size());
        List.of(fleet.nodes().getFirst(), fleet.nodes().getLast()).forEach(fleet::awaitPublished);
        notePeaks();
        return cost;
    }

    /** Of both replicas at once, until the new leader has been over every node. */
    private Cost restart() {
        replicas.stop();
        var trail = AuditTrail.fromNow(cluster);
        CpuShares before = CpuShares.ofPrograms(cluster);
        long began = System.nanoTime();
        replicas.start();
        replicas.awaitRest(fleet.nodes().size());
        double seconds = secondsSince(began);
        awaitCounts();
        explain("restart", before);
        return report("restart", seconds, replicas.leader().process().cpuSeconds(), trail, 1);
    }

    /** The classes' free counts follow the last change by three seconds. */
    private static void awaitCounts() {
        Pace.fromNow(1).await(4);
    }

    private Cost cost(String what, int times, Runnable work) {
        Footprint leader = replicas.leader().process();
        var trail = AuditTrail.fromNow(cluster);
        double cpuBefore = leader.cpuSeconds();
        long began = System.nanoTime();
        work.run();
        return report(what, secondsSince(began), leader.cpuSeconds() - cpuBefore, trail, times);
    }

    private Cost report(String what, double seconds, double cpuSeconds, AuditTrail trail, int times) {
        Map<String, Long> writes = trail.writes();
        System.out.printf(
                Locale.ROOT,
                "%d nodes, %s: %.1f s, %.2f s of CPU, writes %s, reads %s%n",
                fleet.nodes().size(),
                what,
                seconds,
                cpuSeconds,
                writes,
                trail.reads());
        return new Cost(seconds / times, cpuSeconds / times, (double) AuditTrail.total(writes) / times);
    }

    private void explain(String what, CpuShares before) {
        System.out.printf(
                "  CPU of %s: %s%n  CPU of the leader so far: %s%n",
                what,
                CpuShares.ofPrograms(cluster).since(before),
                CpuShares.ofThreads(replicas.leader().process()));
    }

    private void notePeaks() {
        double leader = replicas.leader().process().peakMiB();
        double follower = replicas.follower().process().peakMiB();
        System.out.printf(
                "  Peak of the leader %s, of the follower %s%n", amount(leader, "MiB"), amount(follower, "MiB"));
        leaderMiB = Math.max(leaderMiB, leader);
        followerMiB = Math.max(followerMiB, follower);
    }

    private void compare(Figures small, Figures large) {
        var rows = new Comparison(card, small, large);
        double growth = (double) LARGE / SMALL;
        rows.atMost("Everything published", each -> each.publishing().seconds(), "s", 120);
        rows.atMost("Publishing: CPU", each -> each.publishing().cpuSeconds(), "s", MOST_CPU_SECONDS);
        rows.atMostTimes("Publishing: growth of time", each -> each.publishing().seconds(), "s", growth);
        rows.atMostTimes("Publishing: growth of CPU", each -> each.publishing().cpuSeconds(), "s", growth);
        rows.atMostTimes("Restart: growth of time", each -> each.restart().seconds(), "s", growth);
        rows.atMost("Restart: writes", each -> each.restart().writes(), "", 0);
        rows.atMost("Leader: peak memory", Figures::leaderMiB, "MiB", 512);
        rows.atMost("Follower: peak memory", Figures::followerMiB, "MiB", 512);
        rows.atMostTimes("Leader: growth of memory", Figures::leaderMiB, "MiB", growth);
        rows.atMostTimes("One allocation: CPU", each -> 1000 * each.allocation().cpuSeconds(), "ms", SAME);
        rows.atMostTimes("One allocation: writes", each -> each.allocation().writes(), "", SAME);
        rows.note("One more node: CPU", each -> 1000 * each.newcomer().cpuSeconds(), "ms");
        for (Route route : Route.values()) {
            rows.note(
                    name(route) + ": median", each -> each.reviews().get(route).median(), "ms");
            rows.atMost(name(route) + ": p99", each -> each.reviews().get(route).percentile(99), "ms", 10);
            rows.note(
                    name(route) + ": slowest", each -> each.reviews().get(route).max(), "ms");
        }
    }

    private void idle() {
        awaitCounts();
        Cost idle = cost("idle", 1, () -> Pace.fromNow(1).await(IDLE_SECONDS));
        card.judge(
                "Idle: writes in %d s".formatted(IDLE_SECONDS), amount(idle.writes(), ""), "", "0", idle.writes() == 0);
        card.note("Idle: part of a core", amount(100 * idle.cpuSeconds() / idle.seconds(), "%"), "");
    }

    /** The nodes that {@link Allocations} has used are left out. */
    private void fill() {
        List<String> free = fleet.nodes().stream()
                .filter(node -> !allocatedOn.contains(node))
                .toList();
        int claims = WholeCardClaims.fill(cluster, free);
        // The controller is still writing each GPU's UUID into its claim.
        replicas.awaitRest(fleet.nodes().size());
        awaitCounts();
        notePeaks();
        Cost restart = restart();
        notePeaks();
        String full = "With a claim on each of %d GPUs".formatted(claims);
        card.judge(full + ": peak memory", amount(leaderMiB, "MiB"), "", "512 MiB", leaderMiB <= 512);
        card.judge(full + ": writes after a restart", amount(restart.writes(), ""), "", "0", restart.writes() == 0);
    }

    /** On the full fleet, and as the first calls to these replicas. */
    private void runPlugin() {
        fleet.lendAddress(cluster.podOf("kerf-node").at("/status/podIP").asString());
        long began = System.nanoTime();
        String top = cluster.exec("kubectl", "kerf", "top").out();
        double seconds = secondsSince(began);
        assertThat(top).contains(fleet.nodes().getFirst(), fleet.nodes().getLast());
        long pods = top.lines().filter(line -> line.contains("/fleet")).count();
        card.judge("kubectl kerf top, with %d pods".formatted(pods), amount(seconds, "s"), "", "10 s", seconds <= 10);

        began = System.nanoTime();
        assertThat(cluster.exec("kubectl", "kerf", "free").out()).contains("gpu.deckhouse.io/gpu");
        card.note("kubectl kerf free", amount(secondsSince(began), "s"), "");
        notePeaks();
        double peakMiB = Math.max(leaderMiB, followerMiB);
        card.judge("After both: peak memory", amount(peakMiB, "MiB"), "", "512 MiB", peakMiB <= 512);
    }

    private void admitRealPods() {
        var load = new WebhookLoad(cluster);
        for (Route route : Route.values()) {
            // The follower has had no call yet.
            load.direct(replicas.follower(), route, 1);
            CpuShares before = CpuShares.ofPrograms(cluster);
            Observed seen = load.throughApiServer(replicas.leader(), route, LOAD_SECONDS);
            explain(name(route) + ", amid real pods", before);
            double p99 = seen.probed().percentile(99);
            card.note(
                    name(route) + ", amid real pods: median",
                    amount(seen.probed().median(), "ms"),
                    "");
            card.judge(name(route) + ", amid real pods: p99", amount(p99, "ms"), "", "10 ms", p99 <= 10);
            card.note(
                    "%s, by the API server at %s".formatted(name(route), amount(seen.perSecond(), "pods/s")),
                    "mean %s; %s within 5 ms, %s within 25 ms"
                            .formatted(
                                    amount(seen.meanMillis(), "ms"),
                                    amount(100 * seen.partWithin5Millis(), "%"),
                                    amount(100 * seen.partWithin25Millis(), "%")),
                    "");
        }
    }

    private static String name(Route route) {
        return "Webhook, limit " + route.name().toLowerCase(Locale.ROOT);
    }

    private static double secondsSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e9;
    }

    private record Comparison(Scorecard card, Figures small, Figures large) {
        void note(String name, ToDoubleFunction<Figures> figure, String unit) {
            card.note(name, amount(figure.applyAsDouble(large), unit), amount(figure.applyAsDouble(small), unit));
        }

        /** Both fleets must keep the limit. */
        void atMost(String name, ToDoubleFunction<Figures> figure, String unit, double limit) {
            double measured = figure.applyAsDouble(large);
            double baseline = figure.applyAsDouble(small);
            boolean met = Math.max(measured, baseline) <= limit;
            card.judge(name, amount(measured, unit), amount(baseline, unit), amount(limit, unit), met);
        }

        void atMostTimes(String name, ToDoubleFunction<Figures> figure, String unit, double factor) {
            double measured = figure.applyAsDouble(large);
            double baseline = figure.applyAsDouble(small);
            boolean met = measured <= baseline * factor;
            card.judge(name, amount(measured, unit), amount(baseline, unit), amount(factor, "x baseline"), met);
        }
    }
}

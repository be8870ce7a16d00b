package io.kerf.e2e.harness;

import static java.util.Comparator.comparing;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;

/**
 * Decides when each class runs, and on which cluster. Classes that want the same cluster follow each other, so that it
 * starts once: first those that need it to themselves, then those that run beside each other, then those that spoil it.
 */
final class ClusterScheduler {
    /** A cluster with one test at a time mostly waits, so several run at once. hack/test cleans up after nine. */
    private static final int MOST_CLUSTERS = Math.clamp(Integer.getInteger("e2e.clusters", 2), 1, 9);
    /** Of the classes that have a node of their own. More would only wait for two processors. */
    private static final int MOST_ADDED_NODES_BUSY = 5;
    /** JUnit starts all classes at once, but does not tell how many there are. So long after one, no more will come. */
    private static final long ARRIVAL_MILLIS = 2000;

    private static final Comparator<Class<?>> ON_ONE_CLUSTER = comparing(
                    (Class<?> type) -> wish(type).last())
            .thenComparing(ClusterScheduler::isConcurrent)
            .thenComparingInt(ClusterScheduler::order)
            .thenComparing(Class::getName);

    private final Timings timings;
    private final List<Class<?>> waiting = new ArrayList<>();
    private final List<Class<?>> running = new ArrayList<>();
    /** By the arguments of their start. */
    private final Map<String, Testbed> testbeds = new HashMap<>();

    private int arriving;

    ClusterScheduler(Timings timings) {
        this.timings = timings;
    }

    Testbed begin(Class<?> type) throws InterruptedException {
        synchronized (this) {
            waiting.add(type);
            arriving++;
        }
        Thread.sleep(ARRIVAL_MILLIS);
        synchronized (this) {
            arriving--;
            notifyAll();
            while (arriving > 0 || !mayBegin(type)) {
                wait();
            }
            waiting.remove(type);
            running.add(type);
            notifyAll();
            return testbeds.computeIfAbsent(cluster(type), wanted -> new Testbed(freeNumber(), wanted, timings));
        }
    }

    /** The last class of a cluster takes it down. */
    synchronized void end(Class<?> type) {
        running.remove(type);
        notifyAll();
        String cluster = cluster(type);
        if (on(cluster, running).findAny().isEmpty()
                && on(cluster, waiting).findAny().isEmpty()) {
            testbeds.remove(cluster).close();
        }
    }

    private boolean mayBegin(Class<?> type) {
        String cluster = cluster(type);
        List<Class<?>> others = on(cluster, running).toList();
        return on(cluster, waiting).min(ON_ONE_CLUSTER).orElseThrow() == type
                && (testbeds.containsKey(cluster) || nextCluster().equals(Optional.of(cluster)))
                && others.stream().allMatch(other -> isConcurrent(type) && isConcurrent(other))
                && (wish(type).node().isEmpty() || others.size() < MOST_ADDED_NODES_BUSY);
    }

    /**
     * Those with the most classes come first, so that no long one is left for the end. The busy ones come last, when the
     * stages that hack/test runs meanwhile have ended, and one at a time.
     */
    private Optional<String> nextCluster() {
        if (testbeds.size() >= MOST_CLUSTERS || testbeds.keySet().stream().anyMatch(ClusterScheduler::isBusy)) {
            return Optional.empty();
        }
        return waiting.stream()
                .map(ClusterScheduler::cluster)
                .filter(cluster -> !testbeds.containsKey(cluster))
                .min(comparing(ClusterScheduler::isBusy)
                        .thenComparingLong(cluster -> -on(cluster, waiting).count())
                        .thenComparing(Comparator.naturalOrder()));
    }

    private int freeNumber() {
        return IntStream.rangeClosed(1, MOST_CLUSTERS)
                .filter(number -> testbeds.values().stream().noneMatch(testbed -> testbed.number() == number))
                .findFirst()
                .orElseThrow();
    }

    static boolean isConcurrent(Class<?> type) {
        OnCluster wish = wish(type);
        return !wish.last() && (!wish.node().isEmpty() || wish.value().equals(SideBySide.CLUSTER));
    }

    private static boolean isBusy(String cluster) {
        return cluster.equals(SideBySide.CLUSTER) || cluster.equals(OnCluster.CONTROL_PLANE);
    }

    private static Stream<Class<?>> on(String cluster, List<Class<?>> types) {
        return types.stream().filter(type -> cluster(type).equals(cluster));
    }

    private static int order(Class<?> type) {
        return type.isAnnotationPresent(Order.class)
                ? type.getAnnotation(Order.class).value()
                : Order.DEFAULT;
    }

    private static String cluster(Class<?> type) {
        return wish(type).value();
    }

    private static OnCluster wish(Class<?> type) {
        return type.getAnnotation(OnCluster.class);
    }
}

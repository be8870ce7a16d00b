package io.kerf.e2e.harness;

import static java.util.Comparator.comparing;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import org.junit.jupiter.api.Order;

/**
 * Decides when each class runs. Classes that want the same cluster follow each other, so that it starts once: first
 * those that need it to themselves, then those that run beside each other, then those that spoil it.
 */
final class ClusterScheduler {
    /** Of the classes that have a node of their own. More would only wait for two processors. */
    private static final int MOST_ADDED_NODES_BUSY = 5;
    /** JUnit starts all classes at once, but does not tell how many there are. So long after one, no more will come. */
    private static final long ARRIVAL_MILLIS = 2000;

    /** The busiest clusters come last, when the stages that hack/test runs meanwhile have ended. */
    private static final Comparator<Class<?>> ORDER = comparing(
                    (Class<?> type) -> isBusy(wish(type).value()))
            .thenComparing(type -> wish(type).value())
            .thenComparing(type -> wish(type).last())
            .thenComparing(ClusterScheduler::isConcurrent)
            .thenComparingInt(ClusterScheduler::order)
            .thenComparing(Class::getName);

    private final Queue<Class<?>> waiting = new PriorityQueue<>(ORDER);
    private final List<Class<?>> running = new ArrayList<>();
    private int arriving;

    void begin(Class<?> type) throws InterruptedException {
        synchronized (this) {
            waiting.add(type);
            arriving++;
        }
        Thread.sleep(ARRIVAL_MILLIS);
        synchronized (this) {
            arriving--;
            notifyAll();
            while (arriving > 0
                    || waiting.peek() != type
                    || !running.stream().allMatch(other -> mayJoin(type, other))) {
                wait();
            }
            running.add(waiting.remove());
            notifyAll();
        }
    }

    synchronized void end(Class<?> type) {
        running.remove(type);
        notifyAll();
    }

    private boolean mayJoin(Class<?> type, Class<?> other) {
        return isConcurrent(type)
                && isConcurrent(other)
                && wish(type).value().equals(wish(other).value())
                && (wish(type).node().isEmpty() || running.size() < MOST_ADDED_NODES_BUSY);
    }

    static boolean isConcurrent(Class<?> type) {
        OnCluster wish = wish(type);
        return !wish.last() && (!wish.node().isEmpty() || wish.value().equals(SideBySide.CLUSTER));
    }

    private static boolean isBusy(String cluster) {
        return List.of(SideBySide.CLUSTER, OnCluster.CONTROL_PLANE, OnCluster.WITHOUT_DRA)
                .contains(cluster);
    }

    private static int order(Class<?> type) {
        return type.isAnnotationPresent(Order.class)
                ? type.getAnnotation(Order.class).value()
                : Order.DEFAULT;
    }

    private static OnCluster wish(Class<?> type) {
        return type.getAnnotation(OnCluster.class);
    }
}

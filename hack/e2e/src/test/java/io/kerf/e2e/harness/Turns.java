package io.kerf.e2e.harness;

import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Keeps the tests of one class, or of one cluster, out of each other's way. A turn ends in the thread that began it. */
final class Turns {
    private final ReadWriteLock cluster = new ReentrantReadWriteLock(true);
    private final BlockingQueue<String> freeNodes;
    private final String firstNode;

    /** The pods of a confined turn run only on its node. */
    record Turn(String node, boolean confined, Runnable end) {}

    Turns(List<String> nodes) {
        freeNodes = new LinkedBlockingQueue<>(nodes);
        firstNode = nodes.getFirst();
    }

    Turn alone() {
        return onFirstNode(cluster.writeLock());
    }

    Turn sideBySide(boolean ownNode) throws InterruptedException {
        Lock shared = cluster.readLock();
        if (!ownNode) {
            return onFirstNode(shared);
        }
        String node = freeNodes.take();
        shared.lock();
        return new Turn(node, true, () -> {
            shared.unlock();
            freeNodes.add(node);
        });
    }

    private Turn onFirstNode(Lock lock) {
        lock.lock();
        return new Turn(firstNode, false, lock::unlock);
    }
}

package io.kerf.node.state;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.kerf.api.device.PciAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * Holds back the news of a GPU's change while more prepares wait for that GPU. A report takes the GPU's lock and costs
 * more than a prepare, so a burst gets one at its end, besides those that are made periodically. Prepares of other GPUs
 * hold it back only for a moment, since one of those may hang.
 */
public final class PollDebouncer {
    private static final long MOMENT_MILLIS = 250;

    /** Reporting a change is more work than making it, and must not keep the kubelet from its answer. */
    private static final long ANSWER_MILLIS = 20;

    private final Consumer<List<PciAddress>> onChange;
    private final Executor inAMoment;
    private final Map<PciAddress, Integer> preparing = new HashMap<>();

    PollDebouncer(Consumer<List<PciAddress>> onChange) {
        this(
                gpus -> CompletableFuture.delayedExecutor(ANSWER_MILLIS, MILLISECONDS, Runnable::run)
                        .execute(() -> onChange.accept(gpus)),
                CompletableFuture.delayedExecutor(MOMENT_MILLIS, MILLISECONDS, Runnable::run));
    }

    PollDebouncer(Consumer<List<PciAddress>> onChange, Executor inAMoment) {
        this.onChange = onChange;
        this.inAMoment = inAMoment;
    }

    public synchronized void enter(List<PciAddress> gpus) {
        gpus.forEach(gpu -> preparing.merge(gpu, 1, Integer::sum));
    }

    /** Counts as a change. */
    public synchronized void leave(List<PciAddress> gpus) {
        gpus.forEach(gpu -> preparing.computeIfPresent(gpu, (_, count) -> count == 1 ? null : count - 1));
        changed(gpus);
    }

    public synchronized void changed(List<PciAddress> gpus) {
        List<PciAddress> quiet =
                gpus.stream().filter(gpu -> !preparing.containsKey(gpu)).toList();
        if (preparing.isEmpty()) {
            onChange.accept(quiet);
        } else if (!quiet.isEmpty()) {
            inAMoment.execute(() -> onChange.accept(quiet));
        }
    }
}

package io.kerf.node.prepare;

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
final class Rush {
    private static final long MOMENT_MILLIS = 250;

    private final Consumer<List<PciAddress>> onChange;
    private final Executor inAMoment;
    private final Map<PciAddress, Integer> preparing = new HashMap<>();

    Rush(Consumer<List<PciAddress>> onChange) {
        this(onChange, CompletableFuture.delayedExecutor(MOMENT_MILLIS, MILLISECONDS, Runnable::run));
    }

    Rush(Consumer<List<PciAddress>> onChange, Executor inAMoment) {
        this.onChange = onChange;
        this.inAMoment = inAMoment;
    }

    synchronized void enter(List<PciAddress> cards) {
        cards.forEach(card -> preparing.merge(card, 1, Integer::sum));
    }

    /** Counts as a change. */
    synchronized void leave(List<PciAddress> cards) {
        cards.forEach(card -> preparing.computeIfPresent(card, (_, count) -> count == 1 ? null : count - 1));
        changed(cards);
    }

    synchronized void changed(List<PciAddress> cards) {
        List<PciAddress> quiet =
                cards.stream().filter(card -> !preparing.containsKey(card)).toList();
        if (preparing.isEmpty()) {
            onChange.accept(quiet);
        } else if (!quiet.isEmpty()) {
            inAMoment.execute(() -> onChange.accept(quiet));
        }
    }
}

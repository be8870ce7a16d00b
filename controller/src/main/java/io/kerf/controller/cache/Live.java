package io.kerf.controller.cache;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;

/** The latest of a series of immutable values, with notice of each change. */
public final class Live<T> {
    private final List<BiConsumer<T, T>> listeners = new CopyOnWriteArrayList<>();
    private volatile T value;

    public Live(T first) {
        value = first;
    }

    public T get() {
        return value;
    }

    public synchronized void set(T next) {
        T before = value;
        value = next;
        if (!before.equals(next)) {
            listeners.forEach(listener -> listener.accept(before, next));
        }
    }

    /** The listener gets the value before and after, and must return quickly. */
    public void onChange(BiConsumer<T, T> listener) {
        listeners.add(listener);
    }
}

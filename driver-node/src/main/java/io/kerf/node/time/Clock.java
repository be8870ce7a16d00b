package io.kerf.node.time;

/** A count of nanoseconds that setting the machine's clock does not move. */
public interface Clock {
    Clock SYSTEM = System::nanoTime;

    long nanoTime();
}

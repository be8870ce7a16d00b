package io.kerf.nvml;

import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;

/** One GPU's errors, which the driver queues from the first {@link #drain} until {@link #stop} or NVML's shutdown. */
public interface NvmlEvents {
    /** Takes what is queued, without waiting. Always empty where the driver has no events for this process. */
    List<Event> drain() throws NvmlException;

    /**
     * A number that comes again only if the driver has announced no change of the GPU's instances in between. Empty
     * before the first {@link #drain}, and wherever that cannot be told.
     */
    OptionalLong migGeneration();

    /** Discards the queue, and with it a hold on the GPU. Works for a GPU that is lost. */
    void stop();

    sealed interface Event {
        /** The instance is absent unless the error belongs to one alone. */
        record Xid(long code, OptionalInt gpuInstanceId) implements Event {}

        record DoubleBitEcc() implements Event {}
    }
}

package io.kerf.controller.gpuclass;

/**
 * How much there is of one name, in the unit of a pod's limit: devices, shares or percent.
 *
 * @param capacity what the GPUs in service could give if they were idle
 * @param free what they can give now
 */
public record Count(long capacity, long free) {
    public static final Count NONE = new Count(0, 0);

    public Count plus(Count other) {
        return new Count(capacity + other.capacity, free + other.free);
    }
}

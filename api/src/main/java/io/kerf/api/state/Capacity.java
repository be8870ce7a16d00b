package io.kerf.api.state;

import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;

/** What a device has to give, or a part of that. An amount of zero is not asked for, and always fits. */
public record Capacity(long percent, long memoryMiB, long mpsClients) {
    public static final int WHOLE_PERCENT = 100;
    public static final Capacity NONE = new Capacity(0, 0, 0);

    /** What the owner of an exclusive device takes. */
    public static final Capacity WHOLE = new Capacity(WHOLE_PERCENT, 0, 0);

    public static final Capacity SMALLEST_SHARE = new Capacity(1, 0, 1);

    public Capacity minus(Capacity other) {
        return new Capacity(percent - other.percent, memoryMiB - other.memoryMiB, mpsClients - other.mpsClients);
    }

    public Capacity withPercent(long other) {
        return new Capacity(other, memoryMiB, mpsClients);
    }

    /** What a request for this much takes of the device: only MPS counts clients. */
    public Capacity takenOf(DeviceName device) {
        return mpsClients == 0 || device.strategy() == Strategy.MPS ? this : new Capacity(percent, memoryMiB, 0);
    }

    /** How many parts of that size there is room for. */
    public long holds(Capacity part) {
        return Math.min(
                times(percent, part.percent),
                Math.min(times(memoryMiB, part.memoryMiB), times(mpsClients, part.mpsClients)));
    }

    private static long times(long amount, long part) {
        return part == 0 ? Long.MAX_VALUE : Math.max(0, amount / part);
    }
}

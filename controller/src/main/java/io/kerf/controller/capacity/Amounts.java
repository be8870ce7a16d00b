package io.kerf.controller.capacity;

import io.fabric8.kubernetes.api.model.Quantity;
import io.kerf.api.device.DeviceName;
import io.kerf.kube.resource.Quantities;
import java.util.Map;

/** The capacities of a device, or a part of them. An exclusive device is one of which a claim takes 100 percent. */
public record Amounts(long percent, long memoryMiB, long clients) {
    public static final int WHOLE = 100;
    static final Amounts NONE = new Amounts(0, 0, 0);
    private static final long MIB = 1 << 20;

    /** What a request asks for, or an allocation consumes, with the defaults of a shared device. */
    public static Amounts of(Map<String, Quantity> capacities) {
        return new Amounts(
                Math.max(1, read(capacities, DeviceName.SHARE_PERCENT, WHOLE)),
                Math.ceilDiv(read(capacities, DeviceName.MEMORY, 0), MIB),
                read(capacities, DeviceName.MPS_CLIENTS, 1));
    }

    private static long read(Map<String, Quantity> capacities, String name, long unasked) {
        Quantity quantity = capacities.get(name);
        return quantity == null
                ? unasked
                : Quantities.bytes(quantity.toString()).orElse(Long.MAX_VALUE);
    }

    public Amounts withPercent(long other) {
        return new Amounts(other, memoryMiB, clients);
    }

    Amounts minus(Amounts other) {
        return new Amounts(percent - other.percent, memoryMiB - other.memoryMiB, clients - other.clients);
    }

    /** How many parts of that size there is room for. */
    public long holds(Amounts part) {
        long byMemory = part.memoryMiB == 0 ? Long.MAX_VALUE : memoryMiB / part.memoryMiB;
        long byClients = part.clients == 0 ? Long.MAX_VALUE : clients / part.clients;
        return Math.max(0, Math.min(percent / part.percent, Math.min(byMemory, byClients)));
    }
}

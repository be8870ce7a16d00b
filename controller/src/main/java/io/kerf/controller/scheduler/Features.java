package io.kerf.controller.scheduler;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What the API server can do. Kerf detects gates and never sets them.
 *
 * @param minor the Kubernetes version: 34 for 1.34.3
 */
public record Features(int minor, int patch, Set<Gate> gates) {
    /** Shares need both: one to divide a device, and one to hold a pod back while its share is decided. */
    private static final List<Gate> SHARING = List.of(Gate.CONSUMABLE_CAPACITY, Gate.BINDING_CONDITIONS);

    public enum Gate {
        PARTITIONABLE_DEVICES("DRAPartitionableDevices"),
        CONSUMABLE_CAPACITY("DRAConsumableCapacity"),
        BINDING_CONDITIONS("DRADeviceBindingConditions"),
        EXTENDED_RESOURCE("DRAExtendedResource"),
        DEVICE_TAINTS("DRADeviceTaints");

        private final String text;

        Gate(String text) {
            this.text = text;
        }

        @Override
        public String toString() {
            return text;
        }
    }

    public boolean has(Gate gate) {
        return gates.contains(gate);
    }

    public boolean has(SchedulerQuirk quirk) {
        return quirk.isIn(minor, patch);
    }

    public Features withAllGates() {
        return new Features(minor, patch, EnumSet.allOf(Gate.class));
    }

    /** Without counters the scheduler cannot keep overlapping placements apart, so none is offered. */
    public boolean cutsOnDemand() {
        return has(Gate.PARTITIONABLE_DEVICES);
    }

    public boolean shares() {
        return gates.containsAll(SHARING);
    }

    public boolean countersGuardShares() {
        return cutsOnDemand() && !has(SchedulerQuirk.COUNTERS_MISCOUNT_SHARES);
    }

    public String whyNoShares() {
        return SHARING.stream()
                .filter(gate -> !has(gate))
                .map(Gate::toString)
                .collect(Collectors.joining(" and ", "there are no shares without the feature gate ", ""));
    }

    /** Whether {@code allocationMode: All} on a device with counters makes the scheduler panic. */
    public boolean crashesOnAll() {
        return cutsOnDemand() && has(SchedulerQuirk.PANICS_ON_ALL_WITH_COUNTERS);
    }

    @Override
    public String toString() {
        return "Kubernetes 1.%d.%d with the gates %s".formatted(minor, patch, gates);
    }
}

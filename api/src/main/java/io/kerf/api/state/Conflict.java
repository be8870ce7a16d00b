package io.kerf.api.state;

import static java.util.stream.Collectors.joining;

import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Partition;
import io.kerf.api.device.Slot;
import io.kerf.api.device.Strategy;
import java.util.List;

/** Why a device does not fit on its GPU. */
public sealed interface Conflict {
    /** For people. It reads on from the device's name. */
    String message();

    record NoSuchPlacement(Capabilities capabilities) implements Conflict {
        @Override
        public String message() {
            if (capabilities.partitionSupport() == null) {
                return "is a partition, but its GPU (%s) can only be used whole".formatted(capabilities.productName());
            }
            String placements = capabilities.profiles().stream()
                    .map(profile -> profile.name() + " at " + profile.starts())
                    .collect(joining(", "));
            return "is not a placement of its GPU (%s), which has %s".formatted(capabilities.productName(), placements);
        }
    }

    record UnsupportedStrategy(Strategy strategy, Capabilities capabilities) implements Conflict {
        @Override
        public String message() {
            return "is shared by %s, but its GPU (%s) and driver can share only by %s"
                    .formatted(strategy, capabilities.productName(), capabilities.strategies());
        }
    }

    record UnhealthyPartition(Slot slot) implements Conflict {
        @Override
        public String message() {
            return "overlaps the unhealthy partition " + slot;
        }
    }

    record FixedPartition(Partition partition) implements Conflict {
        @Override
        public String message() {
            return "overlaps the %spartition %s, which Kerf did not make and will not destroy"
                    .formatted(partition.uuid() == null ? "unusable " : "", partition.slot());
        }
    }

    record ModeLocked(boolean partitioned, String cause) implements Conflict {
        @Override
        public String message() {
            return "needs its GPU to %s the partitioned mode, which it cannot: %s"
                    .formatted(partitioned ? "leave" : "enter", cause);
        }
    }

    /** A GPU whose partitions are uniform gives only what exists. */
    record NotInMode(boolean partitioned, List<Partition> partitions) implements Conflict {
        @Override
        public String message() {
            String mode = partitions.isEmpty()
                    ? "partitioned"
                    : "cut into %d x %s"
                            .formatted(
                                    partitions.size(),
                                    partitions.getFirst().slot().profile());
            return "does not exist: its GPU is %s, and only a layout changes that"
                    .formatted(partitioned ? mode : "whole");
        }
    }

    /** Another usage takes some of the same hardware, and the two cannot share it. */
    record Overlap(Usage wanted, Usage other) implements Conflict {
        @Override
        public String message() {
            String owner = other.owner().equals(wanted.owner())
                    ? " of the same claim"
                    : ", which is held by " + other.owner().describeTo(wanted.owner());
            return "overlaps " + other.device() + owner + rule(wanted.device(), other.device());
        }

        /** Why two usages of the very same hardware do not go together, where that is not plain. */
        private static String rule(DeviceName device, DeviceName other) {
            if (device.equals(other) || !device.hardware().equals(other.hardware())) {
                return "";
            }
            return device.strategy() == null || other.strategy() == null
                    ? "; a device is either exclusive or shared"
                    : "; a device is shared by one strategy at a time";
        }
    }

    /** The message reaches the one who waits, so it does not name the other tenant. */
    record OtherTenant(Usage other) implements Conflict {
        @Override
        public String message() {
            return "is in use by another tenant; under MPS a device serves one namespace at a time, "
                    + "or one class or sharing group that sets acrossNamespaces";
        }
    }

    /** The shares of the device would add up to more than it has. */
    record NoRoom(Capacity wanted, Capacity left, Capacity full) implements Conflict {
        @Override
        public String message() {
            Capacity held = full.minus(left);
            if (wanted.percent() > Math.max(0, left.percent())) {
                return "has no room for %d percent: other claims hold %d of its %d"
                        .formatted(wanted.percent(), held.percent(), full.percent());
            }
            return wanted.memoryMiB() > Math.max(0, left.memoryMiB())
                    ? "has no room for %d MiB: other claims hold %d of its %d"
                            .formatted(wanted.memoryMiB(), held.memoryMiB(), full.memoryMiB())
                    : "has no room for %d more MPS clients: MPS serves %d on it, and other claims hold %d"
                            .formatted(wanted.mpsClients(), full.mpsClients(), held.mpsClients());
        }
    }
}

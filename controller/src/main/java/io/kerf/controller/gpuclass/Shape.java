package io.kerf.controller.gpuclass;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.controller.snapshot.Gpu;

/** The piece of a GPU that a name stands for. */
public sealed interface Shape {
    boolean matches(Gpu gpu, DeviceId device);

    /** Larger shapes are harder to place, and are placed first. */
    long rank();

    /** Whether each of its devices is a MIG device. */
    default boolean isPartition() {
        return this instanceof OfProfile || this instanceof AtLeast;
    }

    default boolean mayBePartition() {
        return isPartition() || this instanceof Any || (this instanceof Smallest smallest && smallest.mig());
    }

    /** The memory of a whole GPU is for the {@link Selection} to ask. */
    default Shape withMinMemory(long mebibytes) {
        return switch (this) {
            case Whole _, Any _ -> this;
            case OfProfile(var profile, var _) -> new OfProfile(profile, mebibytes);
            case AtLeast _ -> new AtLeast(mebibytes);
            case Smallest(var _, var whole, var mig) -> new Smallest(mebibytes, whole, mig);
        };
    }

    record Whole() implements Shape {
        @Override
        public boolean matches(Gpu gpu, DeviceId device) {
            return device.slot() == null;
        }

        @Override
        public long rank() {
            return Long.MAX_VALUE;
        }
    }

    /** A whole GPU or a partition, whichever the GPU's mode gives. */
    record Any() implements Shape {
        @Override
        public boolean matches(Gpu gpu, DeviceId device) {
            return true;
        }

        @Override
        public long rank() {
            return 0;
        }
    }

    /** A partition of one profile, with at least so much memory. */
    record OfProfile(ProfileName profile, long minMemoryMiB) implements Shape {
        @Override
        public boolean matches(Gpu gpu, DeviceId device) {
            Slot slot = device.slot();
            return slot != null && slot.profile().equals(profile) && gpu.memoryMiB(device) >= minMemoryMiB;
        }

        @Override
        public long rank() {
            return profile.gigabytes() * 1024L + profile.computeSlices();
        }
    }

    /** Any partition with at least so much memory. Slices list small ones first, so it is the smallest free one. */
    record AtLeast(long minMemoryMiB) implements Shape {
        @Override
        public boolean matches(Gpu gpu, DeviceId device) {
            return device.slot() != null && gpu.memoryMiB(device) >= minMemoryMiB;
        }

        @Override
        public long rank() {
            return minMemoryMiB;
        }
    }

    /**
     * The smallest free device with at least so much memory, of any model. It leaves a GPU's only media engines to those
     * who ask for them.
     */
    record Smallest(long minMemoryMiB, boolean whole, boolean mig) implements Shape {
        @Override
        public boolean matches(Gpu gpu, DeviceId device) {
            Slot slot = device.slot();
            return (slot == null ? whole : mig && !slot.profile().toString().contains(DeviceClasses.MEDIA_ENGINES))
                    && gpu.memoryMiB(device) >= minMemoryMiB;
        }

        @Override
        public long rank() {
            return minMemoryMiB;
        }
    }
}

package io.kerf.doctor.check;

import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Profile;
import io.kerf.api.device.Strategy;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.doctor.DoctorReport;
import java.util.Optional;

/** A device, with the GPU that it is on. */
record NodeDevice(Gpu gpu, DeviceName name) {
    /** Whether nobody holds any of its hardware. */
    boolean isIdle() {
        return gpu.holders().stream()
                .noneMatch(holder -> gpu.capabilities()
                        .geometry()
                        .overlap(name.hardware(), holder.device().hardware()));
    }

    /** Whether a pod that got it would run beside another's. */
    boolean hasTenant() {
        return name.strategy() != null
                && gpu.holders().stream().anyMatch(holder -> holder.device().equals(name));
    }

    /** What kerf-node would do to the GPU to prepare it, if anything. */
    Optional<String> change(DoctorReport doctor) {
        if (name.hardware().slot() != null) {
            return gpu.isFixed(name.hardware()) ? Optional.empty() : Optional.of("cut a MIG device");
        }
        if (gpu.state().partitioned()) {
            return Optional.of("turn MIG mode off");
        }
        String needed = name.strategy() == Strategy.MPS ? "EXCLUSIVE_PROCESS" : "DEFAULT";
        return name.strategy() == null || doctor.computeMode(gpu.state().uuid()).equals(Optional.of(needed))
                ? Optional.empty()
                : Optional.of("set the compute mode to " + needed);
    }

    long memoryMiB() {
        return gpu.memoryMiB(name.hardware());
    }

    /** Empty for a whole GPU. */
    Optional<Profile> profile() {
        return Optional.ofNullable(name.hardware().slot()).flatMap(slot -> gpu.profile(slot.profile()));
    }
}

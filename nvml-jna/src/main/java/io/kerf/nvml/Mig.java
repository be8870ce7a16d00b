package io.kerf.nvml;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The Multi-Instance GPU side of one GPU. A GPU instance takes memory slices; a compute instance takes some or all of a
 * GPU instance's multiprocessors; the pair is a MIG device.
 */
public interface Mig {
    /** Empty for a GPU without MIG. */
    Optional<Mode> mode() throws NvmlException;

    /** Returns the activation status. A request that is accepted but not activated stays pending. */
    ReturnCode requestMode(boolean enabled) throws NvmlException;

    /** Drivers before 550 list none while MIG is off. */
    List<GpuProfile> gpuProfiles() throws NvmlException;

    /** For each of the {@link #gpuProfiles}. */
    List<Engines> engines() throws NvmlException;

    /** Every place where the profile may lie, free or not. Empty where the driver cannot tell. */
    List<Placement> placements(GpuProfile profile) throws NvmlException;

    /** Includes those that have no compute instance. Empty while MIG is off. */
    List<GpuInstance> gpuInstances(GpuProfile profile) throws NvmlException;

    /** Those of all these profiles. */
    default List<GpuInstance> gpuInstances(List<GpuProfile> profiles) throws NvmlException {
        List<GpuInstance> instances = new ArrayList<>();
        for (GpuProfile profile : profiles) {
            instances.addAll(gpuInstances(profile));
        }
        return instances;
    }

    void createGpuInstance(GpuProfile profile, Placement placement) throws NvmlException;

    void destroyGpuInstance(int gpuInstanceId) throws NvmlException;

    List<ComputeProfile> computeProfiles(int gpuInstanceId) throws NvmlException;

    List<ComputeInstance> computeInstances(int gpuInstanceId) throws NvmlException;

    void createComputeInstance(int gpuInstanceId, ComputeProfile profile) throws NvmlException;

    void destroyComputeInstance(int gpuInstanceId, int computeInstanceId) throws NvmlException;

    List<Device> devices() throws NvmlException;

    /** Those whose compute instance spans its GPU instance. */
    List<Device> undividedDevices() throws NvmlException;

    /** The same for one GPU instance. */
    Optional<Device> undividedDevice(int gpuInstanceId) throws NvmlException;

    /** Whether MIG is on now, and whether it will be after the next reset. */
    record Mode(boolean current, boolean pending) {}

    /** A shape of GPU instance. The same id means a different shape on each model. */
    record GpuProfile(int id, Kind kind, int slices, int maxInstances, int multiprocessors, long memoryMiB) {
        public enum Kind {
            PLAIN,
            MEDIA,
            ALL_MEDIA,
            NO_MEDIA,
            GRAPHICS,
            /** Newer than this binding. */
            UNKNOWN
        }
    }

    /** How many of each kind an instance of a profile has. */
    record Engines(int profileId, int copy, int decoders, int encoders, int jpeg, int opticalFlow) {}

    /** In memory slices, which are not the profile's compute slices: a 3g has size 4. */
    record Placement(int start, int size) {}

    record GpuInstance(int id, GpuProfile profile, Placement placement) {}

    record ComputeProfile(int id, int slices, int maxInstances, int multiprocessors) {}

    record ComputeInstance(int id, ComputeProfile profile) {}

    record Device(int gpuInstanceId, int computeInstanceId, String uuid) {}
}

package io.kerf.nvml;

import static io.kerf.nvml.NewerConstants.NVML_COMPUTE_INSTANCE_PROFILE_COUNT;
import static io.kerf.nvml.NewerConstants.NVML_GPU_INSTANCE_PROFILE_3_SLICE_GFX;
import static io.kerf.nvml.NewerConstants.NVML_GPU_INSTANCE_PROFILE_COUNT;
import static io.kerf.nvml.NvmlConstants.NVML_COMPUTE_INSTANCE_ENGINE_PROFILE_SHARED;
import static io.kerf.nvml.NvmlConstants.NVML_DEVICE_MIG_DISABLE;
import static io.kerf.nvml.NvmlConstants.NVML_DEVICE_MIG_ENABLE;
import static io.kerf.nvml.NvmlConstants.NVML_DEVICE_UUID_V2_BUFFER_SIZE;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_INSTANCE_PROFILE_1_SLICE_ALL_ME;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_INSTANCE_PROFILE_1_SLICE_GFX;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_INSTANCE_PROFILE_1_SLICE_NO_ME;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_INSTANCE_PROFILE_1_SLICE_REV1;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_INSTANCE_PROFILE_2_SLICE_ALL_ME;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_INSTANCE_PROFILE_2_SLICE_GFX;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_INSTANCE_PROFILE_2_SLICE_NO_ME;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_INSTANCE_PROFILE_2_SLICE_REV1;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_INSTANCE_PROFILE_4_SLICE_GFX;
import static io.kerf.nvml.ReturnCode.FUNCTION_NOT_FOUND;
import static io.kerf.nvml.ReturnCode.INVALID_ARGUMENT;
import static io.kerf.nvml.ReturnCode.NOT_FOUND;
import static io.kerf.nvml.ReturnCode.NOT_SUPPORTED;

import com.sun.jna.Pointer;
import com.sun.jna.ptr.IntByReference;
import com.sun.jna.ptr.PointerByReference;
import io.kerf.nvml.NvmlStructs.nvmlComputeInstanceInfo_t;
import io.kerf.nvml.NvmlStructs.nvmlComputeInstanceProfileInfo_t;
import io.kerf.nvml.NvmlStructs.nvmlDeviceAttributes_t;
import io.kerf.nvml.NvmlStructs.nvmlGpuInstanceInfo_t;
import io.kerf.nvml.NvmlStructs.nvmlGpuInstancePlacement_t;
import io.kerf.nvml.NvmlStructs.nvmlGpuInstanceProfileInfo_t;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

final class NativeMig implements Mig {
    /** Far beyond any driver's table. It ends the walk if a driver answers NOT_SUPPORTED past the end. */
    private static final int MAX_PROFILE_INDEX = 64;

    private static final int ALL = Integer.MAX_VALUE;

    private final NvmlFunctions c;
    private final NativeDevice gpu;

    NativeMig(NvmlFunctions c, NativeDevice gpu) {
        this.c = c;
        this.gpu = gpu;
    }

    @Override
    public Optional<Mode> mode() throws NvmlException {
        IntByReference current = new IntByReference();
        IntByReference pending = new IntByReference();
        try {
            c.nvmlDeviceGetMigMode(gpu.handle(), current, pending);
        } catch (NvmlException e) {
            e.rethrowUnless(NOT_SUPPORTED, FUNCTION_NOT_FOUND);
            return Optional.empty();
        }
        return Optional.of(
                new Mode(current.getValue() == NVML_DEVICE_MIG_ENABLE, pending.getValue() == NVML_DEVICE_MIG_ENABLE));
    }

    @Override
    public ReturnCode requestMode(boolean enabled) throws NvmlException {
        int mode = enabled ? NVML_DEVICE_MIG_ENABLE : NVML_DEVICE_MIG_DISABLE;
        try {
            return ReturnCode.of(Outputs.integer(status -> c.nvmlDeviceSetMigMode(gpu.handle(), mode, status)));
        } finally {
            gpu.forgetHandle();
        }
    }

    @Override
    public List<GpuProfile> gpuProfiles() throws NvmlException {
        Pointer device = gpu.handle();
        return profileTable(NVML_GPU_INSTANCE_PROFILE_COUNT, index -> {
            nvmlGpuInstanceProfileInfo_t info = new nvmlGpuInstanceProfileInfo_t();
            c.nvmlDeviceGetGpuInstanceProfileInfo(device, index, info);
            return new GpuProfile(
                    info.id,
                    kind(index),
                    info.sliceCount,
                    info.instanceCount,
                    info.multiprocessorCount,
                    info.memorySizeMB);
        });
    }

    @Override
    public List<Engines> engines() throws NvmlException {
        Pointer device = gpu.handle();
        return profileTable(NVML_GPU_INSTANCE_PROFILE_COUNT, index -> {
            nvmlGpuInstanceProfileInfo_t info = new nvmlGpuInstanceProfileInfo_t();
            c.nvmlDeviceGetGpuInstanceProfileInfo(device, index, info);
            return new Engines(
                    info.id, info.copyEngineCount, info.decoderCount, info.encoderCount, info.jpegCount, info.ofaCount);
        });
    }

    private static GpuProfile.Kind kind(int index) {
        return switch (index) {
            case NVML_GPU_INSTANCE_PROFILE_1_SLICE_REV1, NVML_GPU_INSTANCE_PROFILE_2_SLICE_REV1 ->
                GpuProfile.Kind.MEDIA;
            case NVML_GPU_INSTANCE_PROFILE_1_SLICE_ALL_ME, NVML_GPU_INSTANCE_PROFILE_2_SLICE_ALL_ME ->
                GpuProfile.Kind.ALL_MEDIA;
            case NVML_GPU_INSTANCE_PROFILE_1_SLICE_NO_ME, NVML_GPU_INSTANCE_PROFILE_2_SLICE_NO_ME ->
                GpuProfile.Kind.NO_MEDIA;
            case NVML_GPU_INSTANCE_PROFILE_1_SLICE_GFX,
                    NVML_GPU_INSTANCE_PROFILE_2_SLICE_GFX,
                    NVML_GPU_INSTANCE_PROFILE_3_SLICE_GFX,
                    NVML_GPU_INSTANCE_PROFILE_4_SLICE_GFX -> GpuProfile.Kind.GRAPHICS;
            default -> index < NVML_GPU_INSTANCE_PROFILE_COUNT ? GpuProfile.Kind.PLAIN : GpuProfile.Kind.UNKNOWN;
        };
    }

    @Override
    public List<Placement> placements(GpuProfile profile) throws NvmlException {
        Pointer device = gpu.handle();
        IntByReference count = new IntByReference();
        try {
            c.nvmlDeviceGetGpuInstancePossiblePlacements_v2(device, profile.id(), null, count);
        } catch (NvmlException e) {
            e.rethrowUnless(NOT_SUPPORTED, FUNCTION_NOT_FOUND);
            return List.of();
        }
        if (count.getValue() == 0) {
            return List.of();
        }
        var placements = (nvmlGpuInstancePlacement_t[]) new nvmlGpuInstancePlacement_t().toArray(count.getValue());
        c.nvmlDeviceGetGpuInstancePossiblePlacements_v2(device, profile.id(), placements, count);
        return Arrays.stream(placements)
                .limit(count.getValue())
                .map(placement -> new Placement(placement.start, placement.size))
                .toList();
    }

    @Override
    public List<GpuInstance> gpuInstances(GpuProfile profile) throws NvmlException {
        return gpuInstances(List.of(profile));
    }

    @Override
    public List<GpuInstance> gpuInstances(List<GpuProfile> profiles) throws NvmlException {
        Pointer device = gpu.handle();
        List<GpuInstance> instances = new ArrayList<>();
        for (GpuProfile profile : profiles) {
            instances.addAll(gpuInstances(device, profile));
        }
        return instances;
    }

    private List<GpuInstance> gpuInstances(Pointer device, GpuProfile profile) throws NvmlException {
        List<Pointer> handles;
        try {
            handles = Outputs.handles(
                    profile.maxInstances(),
                    (out, count) -> c.nvmlDeviceGetGpuInstances(device, profile.id(), out, count));
        } catch (NvmlException e) {
            e.rethrowUnless(NOT_SUPPORTED);
            return List.of();
        }
        List<GpuInstance> instances = new ArrayList<>();
        for (Pointer handle : handles) {
            nvmlGpuInstanceInfo_t info = new nvmlGpuInstanceInfo_t();
            c.nvmlGpuInstanceGetInfo(handle, info);
            instances.add(new GpuInstance(info.id, profile, new Placement(info.placement.start, info.placement.size)));
        }
        return instances;
    }

    @Override
    public void createGpuInstance(GpuProfile profile, Placement placement) throws NvmlException {
        nvmlGpuInstancePlacement_t where = new nvmlGpuInstancePlacement_t();
        where.start = placement.start();
        where.size = placement.size();
        c.nvmlDeviceCreateGpuInstanceWithPlacement(gpu.handle(), profile.id(), where, new PointerByReference());
    }

    @Override
    public void destroyGpuInstance(int gpuInstanceId) throws NvmlException {
        c.nvmlGpuInstanceDestroy(gpuInstance(gpuInstanceId));
    }

    private Pointer gpuInstance(int id) throws NvmlException {
        return Outputs.handle(out -> c.nvmlDeviceGetGpuInstanceById(gpu.handle(), id, out));
    }

    @Override
    public List<ComputeProfile> computeProfiles(int gpuInstanceId) throws NvmlException {
        return computeProfiles(gpuInstance(gpuInstanceId));
    }

    private List<ComputeProfile> computeProfiles(Pointer gpuInstance) throws NvmlException {
        return profileTable(NVML_COMPUTE_INSTANCE_PROFILE_COUNT, index -> {
            nvmlComputeInstanceProfileInfo_t info = new nvmlComputeInstanceProfileInfo_t();
            c.nvmlGpuInstanceGetComputeInstanceProfileInfo(
                    gpuInstance, index, NVML_COMPUTE_INSTANCE_ENGINE_PROFILE_SHARED, info);
            return new ComputeProfile(info.id, info.sliceCount, info.instanceCount, info.multiprocessorCount);
        });
    }

    @Override
    public List<ComputeInstance> computeInstances(int gpuInstanceId) throws NvmlException {
        Pointer parent = gpuInstance(gpuInstanceId);
        List<ComputeInstance> instances = new ArrayList<>();
        for (ComputeProfile profile : computeProfiles(parent)) {
            List<Pointer> handles = Outputs.handles(
                    profile.maxInstances(),
                    (out, count) -> c.nvmlGpuInstanceGetComputeInstances(parent, profile.id(), out, count));
            for (Pointer handle : handles) {
                nvmlComputeInstanceInfo_t info = new nvmlComputeInstanceInfo_t();
                c.nvmlComputeInstanceGetInfo_v2(handle, info);
                instances.add(new ComputeInstance(info.id, profile));
            }
        }
        return instances;
    }

    @Override
    public void createComputeInstance(int gpuInstanceId, ComputeProfile profile) throws NvmlException {
        c.nvmlGpuInstanceCreateComputeInstance(gpuInstance(gpuInstanceId), profile.id(), new PointerByReference());
    }

    @Override
    public void destroyComputeInstance(int gpuInstanceId, int computeInstanceId) throws NvmlException {
        Pointer parent = gpuInstance(gpuInstanceId);
        c.nvmlComputeInstanceDestroy(
                Outputs.handle(out -> c.nvmlGpuInstanceGetComputeInstanceById(parent, computeInstanceId, out)));
    }

    @Override
    public List<Device> devices() throws NvmlException {
        return devices(_ -> true, ALL);
    }

    @Override
    public List<Device> undividedDevices() throws NvmlException {
        return devices(this::isUndivided, ALL);
    }

    @Override
    public Optional<Device> undividedDevice(int gpuInstanceId) throws NvmlException {
        return devices(device -> gpuInstanceId(device) == gpuInstanceId && isUndivided(device), 1).stream()
                .findFirst();
    }

    private interface DeviceFilter {
        boolean accepts(Pointer device) throws NvmlException;
    }

    private List<Device> devices(DeviceFilter filter, int atMost) throws NvmlException {
        Pointer parent = gpu.handle();
        int indexes = Outputs.integer(out -> c.nvmlDeviceGetMaxMigDeviceCount(parent, out));
        List<Device> devices = new ArrayList<>();
        for (int i = 0; i < indexes && devices.size() < atMost; i++) {
            int index = i;
            try {
                Pointer device = Outputs.handle(out -> c.nvmlDeviceGetMigDeviceHandleByIndex(parent, index, out));
                if (filter.accepts(device)) {
                    devices.add(describe(device));
                }
            } catch (NvmlException e) {
                e.rethrowUnless(NOT_FOUND, INVALID_ARGUMENT);
            }
        }
        return devices;
    }

    private boolean isUndivided(Pointer device) throws NvmlException {
        nvmlDeviceAttributes_t attributes = new nvmlDeviceAttributes_t();
        c.nvmlDeviceGetAttributes_v2(device, attributes);
        return attributes.computeInstanceSliceCount == attributes.gpuInstanceSliceCount;
    }

    private int gpuInstanceId(Pointer device) throws NvmlException {
        return Outputs.integer(out -> c.nvmlDeviceGetGpuInstanceId(device, out));
    }

    private Device describe(Pointer device) throws NvmlException {
        return new Device(
                gpuInstanceId(device),
                Outputs.integer(out -> c.nvmlDeviceGetComputeInstanceId(device, out)),
                Outputs.text(NVML_DEVICE_UUID_V2_BUFFER_SIZE, out -> c.nvmlDeviceGetUUID(device, out, out.length)));
    }

    private interface ProfileQuery<T> {
        T at(int index) throws NvmlException;
    }

    /**
     * NOT_SUPPORTED is a gap and INVALID_ARGUMENT the end. Every known index is tried all the same, as NVIDIA's own
     * tools do: a profile that is missed hides its instances.
     */
    private static <T> List<T> profileTable(int knownIndexes, ProfileQuery<T> query) throws NvmlException {
        List<T> profiles = new ArrayList<>();
        for (int index = 0; index < MAX_PROFILE_INDEX; index++) {
            try {
                profiles.add(query.at(index));
            } catch (NvmlException e) {
                e.rethrowUnless(NOT_SUPPORTED, INVALID_ARGUMENT);
                if (index >= knownIndexes && e.is(INVALID_ARGUMENT)) {
                    break;
                }
            }
        }
        return profiles;
    }
}

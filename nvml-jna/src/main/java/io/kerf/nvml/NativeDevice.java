package io.kerf.nvml;

import static io.kerf.nvml.NewerConstants.NVML_DEVICE_ARCH_RUBIN;
import static io.kerf.nvml.NewerConstants.NVML_GPU_RECOVERY_ACTION_RECOVER_IMEX_DOMAIN;
import static io.kerf.nvml.NewerConstants.NVML_NVLINK_MAX_LINKS;
import static io.kerf.nvml.NvmlConstants.NVML_COMPUTEMODE_DEFAULT;
import static io.kerf.nvml.NvmlConstants.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS;
import static io.kerf.nvml.NvmlConstants.NVML_COMPUTEMODE_PROHIBITED;
import static io.kerf.nvml.NvmlConstants.NVML_DEVICE_ARCH_ADA;
import static io.kerf.nvml.NvmlConstants.NVML_DEVICE_ARCH_AMPERE;
import static io.kerf.nvml.NvmlConstants.NVML_DEVICE_ARCH_BLACKWELL;
import static io.kerf.nvml.NvmlConstants.NVML_DEVICE_ARCH_HOPPER;
import static io.kerf.nvml.NvmlConstants.NVML_DEVICE_ARCH_KEPLER;
import static io.kerf.nvml.NvmlConstants.NVML_DEVICE_ARCH_MAXWELL;
import static io.kerf.nvml.NvmlConstants.NVML_DEVICE_ARCH_PASCAL;
import static io.kerf.nvml.NvmlConstants.NVML_DEVICE_ARCH_TURING;
import static io.kerf.nvml.NvmlConstants.NVML_DEVICE_ARCH_VOLTA;
import static io.kerf.nvml.NvmlConstants.NVML_DEVICE_NAME_V2_BUFFER_SIZE;
import static io.kerf.nvml.NvmlConstants.NVML_DEVICE_UUID_V2_BUFFER_SIZE;
import static io.kerf.nvml.NvmlConstants.NVML_FEATURE_DISABLED;
import static io.kerf.nvml.NvmlConstants.NVML_FEATURE_ENABLED;
import static io.kerf.nvml.NvmlConstants.NVML_FI_DEV_GET_GPU_RECOVERY_ACTION;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_FABRIC_STATE_COMPLETED;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_FABRIC_STATE_NOT_SUPPORTED;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_RECOVERY_ACTION_DRAIN_P2P;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_RECOVERY_ACTION_GPU_RESET;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_RECOVERY_ACTION_NODE_REBOOT;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_RECOVERY_ACTION_NONE;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_VIRTUALIZATION_MODE_PASSTHROUGH;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_VIRTUALIZATION_MODE_VGPU;
import static io.kerf.nvml.NvmlConstants.NVML_NVLINK_DEVICE_TYPE_SWITCH;
import static io.kerf.nvml.ReturnCode.DEPRECATED;
import static io.kerf.nvml.ReturnCode.FUNCTION_NOT_FOUND;
import static io.kerf.nvml.ReturnCode.INVALID_ARGUMENT;
import static io.kerf.nvml.ReturnCode.NOT_SUPPORTED;
import static io.kerf.nvml.ReturnCode.NO_PERMISSION;

import com.sun.jna.Pointer;
import com.sun.jna.ptr.IntByReference;
import io.kerf.nvml.NewerFunctions.nvmlGetMemoryLimits_v1_t;
import io.kerf.nvml.NvmlStructs.nvmlFieldValue_t;
import io.kerf.nvml.NvmlStructs.nvmlGpuFabricInfo_t;
import io.kerf.nvml.NvmlStructs.nvmlMemory_t;
import io.kerf.nvml.NvmlStructs.nvmlPciInfo_t;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

final class NativeDevice implements NvmlDevice {
    private final LoadedLibrary library;
    private final NvmlFunctions c;
    private final String busId;
    private @Nullable Pointer handle;

    NativeDevice(LoadedLibrary library, String busId) {
        this.library = library;
        this.c = library.functions();
        this.busId = busId;
    }

    /** Looked up once, since this object serves one operation. */
    Pointer handle() throws NvmlException {
        if (handle == null) {
            handle = Outputs.handle(out -> c.nvmlDeviceGetHandleByPciBusId_v2(busId, out));
        }
        return handle;
    }

    /** For after a call that may reset the GPU. */
    void forgetHandle() {
        handle = null;
    }

    @Override
    public String uuid() throws NvmlException {
        return Outputs.text(NVML_DEVICE_UUID_V2_BUFFER_SIZE, out -> c.nvmlDeviceGetUUID(handle(), out, out.length));
    }

    @Override
    public String name() throws NvmlException {
        return Outputs.text(NVML_DEVICE_NAME_V2_BUFFER_SIZE, out -> c.nvmlDeviceGetName(handle(), out, out.length));
    }

    @Override
    public int minor() throws NvmlException {
        return Outputs.integer(out -> c.nvmlDeviceGetMinorNumber(handle(), out));
    }

    @Override
    public OptionalLong memoryBytes() throws NvmlException {
        nvmlMemory_t memory = new nvmlMemory_t();
        try {
            c.nvmlDeviceGetMemoryInfo(handle(), memory);
            return OptionalLong.of(memory.total);
        } catch (NvmlException e) {
            e.rethrowUnless(NOT_SUPPORTED);
            return OptionalLong.empty();
        }
    }

    @Override
    public Optional<CgroupMemory> memoryOf(Path cgroup) throws NvmlException {
        nvmlGetMemoryLimits_v1_t limits = new nvmlGetMemoryLimits_v1_t();
        limits.nameSpace = cgroup.toString();
        try {
            c.nvmlDeviceGetMemoryLimits_v1(handle(), limits);
            return Optional.of(new CgroupMemory(limits.hardLimit, limits.currentUsed));
        } catch (NvmlException e) {
            e.rethrowUnless(NOT_SUPPORTED, ReturnCode.NOT_FOUND, FUNCTION_NOT_FOUND);
            return Optional.empty();
        }
    }

    @Override
    public Architecture architecture() throws NvmlException {
        try {
            return switch (Outputs.integer(out -> c.nvmlDeviceGetArchitecture(handle(), out))) {
                case NVML_DEVICE_ARCH_KEPLER -> Architecture.KEPLER;
                case NVML_DEVICE_ARCH_MAXWELL -> Architecture.MAXWELL;
                case NVML_DEVICE_ARCH_PASCAL -> Architecture.PASCAL;
                case NVML_DEVICE_ARCH_VOLTA -> Architecture.VOLTA;
                case NVML_DEVICE_ARCH_TURING -> Architecture.TURING;
                case NVML_DEVICE_ARCH_AMPERE -> Architecture.AMPERE;
                case NVML_DEVICE_ARCH_ADA -> Architecture.ADA;
                case NVML_DEVICE_ARCH_HOPPER -> Architecture.HOPPER;
                case NVML_DEVICE_ARCH_BLACKWELL -> Architecture.BLACKWELL;
                case NVML_DEVICE_ARCH_RUBIN -> Architecture.RUBIN;
                default -> Architecture.UNKNOWN;
            };
        } catch (NvmlException e) {
            e.rethrowUnless(FUNCTION_NOT_FOUND);
            return Architecture.UNKNOWN;
        }
    }

    @Override
    public ComputeCapability computeCapability() throws NvmlException {
        IntByReference major = new IntByReference();
        IntByReference minor = new IntByReference();
        c.nvmlDeviceGetCudaComputeCapability(handle(), major, minor);
        return new ComputeCapability(major.getValue(), minor.getValue());
    }

    @Override
    public Virtualization virtualization() throws NvmlException {
        try {
            return switch (Outputs.integer(out -> c.nvmlDeviceGetVirtualizationMode(handle(), out))) {
                case NVML_GPU_VIRTUALIZATION_MODE_PASSTHROUGH -> Virtualization.PASSTHROUGH;
                case NVML_GPU_VIRTUALIZATION_MODE_VGPU -> Virtualization.VGPU_GUEST;
                default -> Virtualization.NONE;
            };
        } catch (NvmlException e) {
            e.rethrowUnless(NOT_SUPPORTED);
            return Virtualization.NONE;
        }
    }

    @Override
    public List<NvLink> nvLinks() throws NvmlException {
        Pointer device = handle();
        List<NvLink> links = new ArrayList<>();
        for (int link = 0; link < NVML_NVLINK_MAX_LINKS; link++) {
            IntByReference state = new IntByReference();
            try {
                c.nvmlDeviceGetNvLinkState(device, link, state);
            } catch (NvmlException e) {
                e.rethrowUnless(NOT_SUPPORTED, INVALID_ARGUMENT, FUNCTION_NOT_FOUND);
                continue;
            }
            links.add(state.getValue() == NVML_FEATURE_ENABLED ? farEnd(device, link) : new NvLink.Down());
        }
        return links;
    }

    private NvLink farEnd(Pointer device, int link) throws NvmlException {
        if (leadsToSwitch(device, link)) {
            return new NvLink.ToSwitch();
        }
        nvmlPciInfo_t remote = new nvmlPciInfo_t();
        try {
            c.nvmlDeviceGetNvLinkRemotePciInfo_v2(device, link, remote);
            return new NvLink.ToDevice(Outputs.text(remote.busId));
        } catch (NvmlException e) {
            e.rethrowUnless(NOT_SUPPORTED);
            return new NvLink.Down();
        }
    }

    private boolean leadsToSwitch(Pointer device, int link) throws NvmlException {
        try {
            return Outputs.integer(out -> c.nvmlDeviceGetNvLinkRemoteDeviceType(device, link, out))
                    == NVML_NVLINK_DEVICE_TYPE_SWITCH;
        } catch (NvmlException e) {
            e.rethrowUnless(NOT_SUPPORTED, FUNCTION_NOT_FOUND);
            return false;
        }
    }

    @Override
    public boolean isPersistent() throws NvmlException {
        try {
            return Outputs.integer(out -> c.nvmlDeviceGetPersistenceMode(handle(), out)) == NVML_FEATURE_ENABLED;
        } catch (NvmlException e) {
            e.rethrowUnless(NOT_SUPPORTED);
            return false;
        }
    }

    @Override
    public void setPersistent(boolean persistent) throws NvmlException {
        c.nvmlDeviceSetPersistenceMode(handle(), persistent ? NVML_FEATURE_ENABLED : NVML_FEATURE_DISABLED);
    }

    @Override
    public ComputeMode computeMode() throws NvmlException {
        return switch (Outputs.integer(out -> c.nvmlDeviceGetComputeMode(handle(), out))) {
            case NVML_COMPUTEMODE_DEFAULT -> ComputeMode.DEFAULT;
            case NVML_COMPUTEMODE_PROHIBITED -> ComputeMode.PROHIBITED;
            // The only other value, for one thread, is no longer supported.
            default -> ComputeMode.EXCLUSIVE_PROCESS;
        };
    }

    @Override
    public void setComputeMode(ComputeMode mode) throws NvmlException {
        int value = switch (mode) {
            case DEFAULT -> NVML_COMPUTEMODE_DEFAULT;
            case PROHIBITED -> NVML_COMPUTEMODE_PROHIBITED;
            case EXCLUSIVE_PROCESS -> NVML_COMPUTEMODE_EXCLUSIVE_PROCESS;
        };
        c.nvmlDeviceSetComputeMode(handle(), value);
    }

    @Override
    public Optional<RecoveryAction> recoveryAction() throws NvmlException {
        nvmlFieldValue_t field = new nvmlFieldValue_t();
        field.fieldId = NVML_FI_DEV_GET_GPU_RECOVERY_ACTION;
        try {
            c.nvmlDeviceGetFieldValues(handle(), 1, field);
            if (field.nvmlReturn != ReturnCode.SUCCESS.value()) {
                throw new NvmlException("nvmlDeviceGetFieldValues", field.nvmlReturn);
            }
        } catch (NvmlException e) {
            passIfNeverTold("its recovery action", e);
            return Optional.empty();
        }
        return Optional.of(
                switch ((int) field.value) {
                    case NVML_GPU_RECOVERY_ACTION_NONE -> RecoveryAction.NONE;
                    case NVML_GPU_RECOVERY_ACTION_GPU_RESET -> RecoveryAction.RESET;
                    case NVML_GPU_RECOVERY_ACTION_NODE_REBOOT -> RecoveryAction.REBOOT;
                    case NVML_GPU_RECOVERY_ACTION_DRAIN_P2P -> RecoveryAction.DRAIN_P2P;
                    case NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET -> RecoveryAction.DRAIN_AND_RESET;
                    case NVML_GPU_RECOVERY_ACTION_RECOVER_IMEX_DOMAIN -> RecoveryAction.RECOVER_IMEX_DOMAIN;
                    default -> RecoveryAction.OTHER;
                });
    }

    @Override
    public Fabric fabric() throws NvmlException {
        nvmlGpuFabricInfo_t info = new nvmlGpuFabricInfo_t();
        try {
            c.nvmlDeviceGetGpuFabricInfo(handle(), info);
        } catch (NvmlException e) {
            passIfNeverTold("the state of its fabric", e);
            return Fabric.NONE;
        }
        return switch (info.state) {
            case NVML_GPU_FABRIC_STATE_NOT_SUPPORTED -> Fabric.NONE;
            case NVML_GPU_FABRIC_STATE_COMPLETED ->
                switch (ReturnCode.of(info.status)) {
                    case SUCCESS -> Fabric.READY;
                    case NOT_SUPPORTED -> Fabric.NONE;
                    default -> Fabric.FAILED;
                };
            default -> Fabric.PENDING;
        };
    }

    @Override
    public Optional<Clique> clique() throws NvmlException {
        if (fabric() != Fabric.READY) {
            return Optional.empty();
        }
        nvmlGpuFabricInfo_t info = new nvmlGpuFabricInfo_t();
        c.nvmlDeviceGetGpuFabricInfo(handle(), info);
        ByteBuffer bytes = ByteBuffer.wrap(info.clusterUuid);
        UUID cluster = new UUID(bytes.getLong(), bytes.getLong());
        return cluster.equals(new UUID(0, 0))
                ? Optional.empty()
                : Optional.of(new Clique(cluster, Integer.toUnsignedLong(info.cliqueId)));
    }

    /** A query about health may be one that this driver does not answer. If it merely failed, the GPU may be sick. */
    private void passIfNeverTold(String what, NvmlException failure) throws NvmlException {
        if (failure.is(NO_PERMISSION, DEPRECATED)) {
            optional().doWithout(what, failure);
        } else {
            failure.rethrowUnless(NOT_SUPPORTED, INVALID_ARGUMENT, FUNCTION_NOT_FOUND);
        }
    }

    @Override
    public OptionalQueries optional() {
        return library.optional(busId);
    }

    @Override
    public Mig mig() {
        return new NativeMig(c, this);
    }
}

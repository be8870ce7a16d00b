package io.kerf.nvml;

/** The macros and enumerators in use. */
final class NvmlConstants {
    static final int NVML_INIT_FLAG_NO_GPUS = 1;
    static final int NVML_FEATURE_DISABLED = 0;
    static final int NVML_FEATURE_ENABLED = 1;
    static final int NVML_DEVICE_MIG_DISABLE = 0;
    static final int NVML_DEVICE_MIG_ENABLE = 1;

    static final int NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE = 80;
    static final int NVML_DEVICE_UUID_V2_BUFFER_SIZE = 96;
    static final int NVML_DEVICE_NAME_V2_BUFFER_SIZE = 96;
    static final int NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE = 32;
    static final int NVML_DEVICE_PCI_BUS_ID_BUFFER_V2_SIZE = 16;

    static final int NVML_DEVICE_ARCH_KEPLER = 2;
    static final int NVML_DEVICE_ARCH_MAXWELL = 3;
    static final int NVML_DEVICE_ARCH_PASCAL = 4;
    static final int NVML_DEVICE_ARCH_VOLTA = 5;
    static final int NVML_DEVICE_ARCH_TURING = 6;
    static final int NVML_DEVICE_ARCH_AMPERE = 7;
    static final int NVML_DEVICE_ARCH_ADA = 8;
    static final int NVML_DEVICE_ARCH_HOPPER = 9;
    static final int NVML_DEVICE_ARCH_BLACKWELL = 10;

    static final int NVML_GPU_VIRTUALIZATION_MODE_PASSTHROUGH = 1;
    static final int NVML_GPU_VIRTUALIZATION_MODE_VGPU = 2;

    static final int NVML_COMPUTEMODE_DEFAULT = 0;
    static final int NVML_COMPUTEMODE_PROHIBITED = 2;
    static final int NVML_COMPUTEMODE_EXCLUSIVE_PROCESS = 3;

    static final int NVML_NVLINK_DEVICE_TYPE_SWITCH = 2;

    static final int NVML_GPU_INSTANCE_PROFILE_1_SLICE_REV1 = 7;
    static final int NVML_GPU_INSTANCE_PROFILE_2_SLICE_REV1 = 8;
    static final int NVML_GPU_INSTANCE_PROFILE_1_SLICE_GFX = 10;
    static final int NVML_GPU_INSTANCE_PROFILE_2_SLICE_GFX = 11;
    static final int NVML_GPU_INSTANCE_PROFILE_4_SLICE_GFX = 12;
    static final int NVML_GPU_INSTANCE_PROFILE_1_SLICE_NO_ME = 13;
    static final int NVML_GPU_INSTANCE_PROFILE_2_SLICE_NO_ME = 14;
    static final int NVML_GPU_INSTANCE_PROFILE_1_SLICE_ALL_ME = 15;
    static final int NVML_GPU_INSTANCE_PROFILE_2_SLICE_ALL_ME = 16;
    static final int NVML_COMPUTE_INSTANCE_ENGINE_PROFILE_SHARED = 0;

    static final long nvmlEventTypeDoubleBitEccError = 0x2;
    static final long nvmlEventTypeXidCriticalError = 0x8;
    static final long nvmlEventMigConfigChange = 0x100;

    static final int NVML_FI_DEV_GET_GPU_RECOVERY_ACTION = 230;
    static final int NVML_GPU_RECOVERY_ACTION_NONE = 0;
    static final int NVML_GPU_RECOVERY_ACTION_GPU_RESET = 1;
    static final int NVML_GPU_RECOVERY_ACTION_NODE_REBOOT = 2;
    static final int NVML_GPU_RECOVERY_ACTION_DRAIN_P2P = 3;
    static final int NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET = 4;

    static final int NVML_GPU_FABRIC_UUID_LEN = 16;
    static final int NVML_GPU_FABRIC_STATE_NOT_SUPPORTED = 0;
    static final int NVML_GPU_FABRIC_STATE_COMPLETED = 3;

    static final int NVML_VALUE_NOT_AVAILABLE = -1;

    static final int NVML_CLOCK_SM = 1;
    static final int NVML_CLOCK_MEM = 2;
    static final int NVML_TEMPERATURE_GPU = 0;
    static final int nvmlMemory_v2 = 0x2000028;

    static final int NVML_FI_DEV_MEMORY_TEMP = 82;
    static final int NVML_FI_DEV_TOTAL_ENERGY_CONSUMPTION = 83;
    static final int NVML_FI_DEV_REMAPPED_COR = 142;
    static final int NVML_FI_DEV_REMAPPED_UNC = 143;
    static final int NVML_FI_DEV_REMAPPED_FAILURE = 145;

    static final int NVML_VALUE_TYPE_DOUBLE = 0;
    static final int NVML_VALUE_TYPE_UNSIGNED_INT = 1;
    static final int NVML_VALUE_TYPE_SIGNED_INT = 5;
    static final int NVML_VALUE_TYPE_UNSIGNED_SHORT = 6;

    static final int NVML_GPM_SUPPORT_VERSION = 1;
    static final int NVML_GPM_METRICS_GET_VERSION = 1;
    static final int NVML_GPM_METRIC_GRAPHICS_UTIL = 1;
    static final int NVML_GPM_METRIC_SM_UTIL = 2;
    static final int NVML_GPM_METRIC_SM_OCCUPANCY = 3;
    static final int NVML_GPM_METRIC_ANY_TENSOR_UTIL = 5;
    static final int NVML_GPM_METRIC_DRAM_BW_UTIL = 10;
    static final int NVML_GPM_METRIC_PCIE_TX_PER_SEC = 20;
    static final int NVML_GPM_METRIC_PCIE_RX_PER_SEC = 21;
    static final int NVML_GPM_METRIC_NVDEC_0_UTIL = 30;
    static final int NVML_GPM_METRIC_NVDEC_7_UTIL = 37;
    static final int NVML_GPM_METRIC_NVJPG_0_UTIL = 40;
    static final int NVML_GPM_METRIC_NVJPG_7_UTIL = 47;
    static final int NVML_GPM_METRIC_NVOFA_0_UTIL = 50;
    static final int NVML_GPM_METRIC_MAX = 333;

    private NvmlConstants() {}
}

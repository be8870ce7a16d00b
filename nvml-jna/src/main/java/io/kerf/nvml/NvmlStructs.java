package io.kerf.nvml;

import static io.kerf.nvml.NvmlConstants.NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE;
import static io.kerf.nvml.NvmlConstants.NVML_DEVICE_PCI_BUS_ID_BUFFER_V2_SIZE;
import static io.kerf.nvml.NvmlConstants.NVML_GPM_METRIC_MAX;
import static io.kerf.nvml.NvmlConstants.NVML_GPU_FABRIC_UUID_LEN;

import com.sun.jna.Pointer;
import com.sun.jna.Structure;
import com.sun.jna.Structure.FieldOrder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** The structs in use. JNA needs them public; the class around them keeps them in this package. */
final class NvmlStructs {
    @FieldOrder({"total", "free", "used"})
    public static final class nvmlMemory_t extends Structure {
        public long total;
        public long free;
        public long used;
    }

    @FieldOrder({"busIdLegacy", "domain", "bus", "device", "pciDeviceId", "pciSubSystemId", "busId"})
    public static final class nvmlPciInfo_t extends Structure {
        public byte[] busIdLegacy = new byte[NVML_DEVICE_PCI_BUS_ID_BUFFER_V2_SIZE];
        public int domain;
        public int bus;
        public int device;
        public int pciDeviceId;
        public int pciSubSystemId;
        public byte[] busId = new byte[NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE];
    }

    @FieldOrder({"start", "size"})
    public static final class nvmlGpuInstancePlacement_t extends Structure {
        public int start;
        public int size;
    }

    @FieldOrder({
        "id",
        "isP2pSupported",
        "sliceCount",
        "instanceCount",
        "multiprocessorCount",
        "copyEngineCount",
        "decoderCount",
        "encoderCount",
        "jpegCount",
        "ofaCount",
        "memorySizeMB"
    })
    public static final class nvmlGpuInstanceProfileInfo_t extends Structure {
        public int id;
        public int isP2pSupported;
        public int sliceCount;
        public int instanceCount;
        public int multiprocessorCount;
        public int copyEngineCount;
        public int decoderCount;
        public int encoderCount;
        public int jpegCount;
        public int ofaCount;
        public long memorySizeMB;
    }

    @FieldOrder({"device", "id", "profileId", "placement"})
    public static final class nvmlGpuInstanceInfo_t extends Structure {
        public @Nullable Pointer device;
        public int id;
        public int profileId;
        public nvmlGpuInstancePlacement_t placement = new nvmlGpuInstancePlacement_t();
    }

    @FieldOrder({"start", "size"})
    public static final class nvmlComputeInstancePlacement_t extends Structure {
        public int start;
        public int size;
    }

    @FieldOrder({
        "id",
        "sliceCount",
        "instanceCount",
        "multiprocessorCount",
        "sharedCopyEngineCount",
        "sharedDecoderCount",
        "sharedEncoderCount",
        "sharedJpegCount",
        "sharedOfaCount"
    })
    public static final class nvmlComputeInstanceProfileInfo_t extends Structure {
        public int id;
        public int sliceCount;
        public int instanceCount;
        public int multiprocessorCount;
        public int sharedCopyEngineCount;
        public int sharedDecoderCount;
        public int sharedEncoderCount;
        public int sharedJpegCount;
        public int sharedOfaCount;
    }

    @FieldOrder({"device", "gpuInstance", "id", "profileId", "placement"})
    public static final class nvmlComputeInstanceInfo_t extends Structure {
        public @Nullable Pointer device;
        public @Nullable Pointer gpuInstance;
        public int id;
        public int profileId;
        public nvmlComputeInstancePlacement_t placement = new nvmlComputeInstancePlacement_t();
    }

    @FieldOrder({"device", "eventType", "eventData", "gpuInstanceId", "computeInstanceId"})
    public static final class nvmlEventData_t extends Structure {
        public @Nullable Pointer device;
        public long eventType;
        public long eventData;
        public int gpuInstanceId;
        public int computeInstanceId;
    }

    @FieldOrder({"fieldId", "scopeId", "timestamp", "latencyUsec", "valueType", "nvmlReturn", "value"})
    public static final class nvmlFieldValue_t extends Structure {
        public int fieldId;
        public int scopeId;
        public long timestamp;
        public long latencyUsec;
        public int valueType;
        public int nvmlReturn;

        /** A union. NVIDIA's platforms are little-endian, so a narrower member is the low bits. */
        public long value;
    }

    @FieldOrder({"clusterUuid", "status", "cliqueId", "state"})
    public static final class nvmlGpuFabricInfo_t extends Structure {
        public byte[] clusterUuid = new byte[NVML_GPU_FABRIC_UUID_LEN];
        public int status;
        public int cliqueId;
        public byte state;
    }

    @FieldOrder({"version", "total", "reserved", "free", "used"})
    public static final class nvmlMemory_v2_t extends Structure {
        public int version;
        public long total;
        public long reserved;
        public long free;
        public long used;
    }

    @FieldOrder({
        "multiprocessorCount",
        "sharedCopyEngineCount",
        "sharedDecoderCount",
        "sharedEncoderCount",
        "sharedJpegCount",
        "sharedOfaCount",
        "gpuInstanceSliceCount",
        "computeInstanceSliceCount",
        "memorySizeMB"
    })
    public static final class nvmlDeviceAttributes_t extends Structure {
        public int multiprocessorCount;
        public int sharedCopyEngineCount;
        public int sharedDecoderCount;
        public int sharedEncoderCount;
        public int sharedJpegCount;
        public int sharedOfaCount;
        public int gpuInstanceSliceCount;
        public int computeInstanceSliceCount;
        public long memorySizeMB;
    }

    @FieldOrder({"gpu", "memory"})
    public static final class nvmlUtilization_t extends Structure {
        public int gpu;
        public int memory;
    }

    @FieldOrder({"pid", "usedGpuMemory", "gpuInstanceId", "computeInstanceId"})
    public static final class nvmlProcessInfo_t extends Structure {
        public int pid;
        public long usedGpuMemory;
        public int gpuInstanceId;
        public int computeInstanceId;

        public nvmlProcessInfo_t() {}

        nvmlProcessInfo_t(Pointer memory) {
            super(memory);
        }
    }

    @FieldOrder({"pid", "timeStamp", "smUtil", "memUtil", "encUtil", "decUtil"})
    public static final class nvmlProcessUtilizationSample_t extends Structure {
        public int pid;
        public long timeStamp;
        public int smUtil;
        public int memUtil;
        public int encUtil;
        public int decUtil;

        public nvmlProcessUtilizationSample_t() {}

        nvmlProcessUtilizationSample_t(Pointer memory) {
            super(memory);
        }
    }

    @FieldOrder({"version", "isSupportedDevice"})
    public static final class nvmlGpmSupport_t extends Structure {
        public int version;
        public int isSupportedDevice;
    }

    @FieldOrder({"metricId", "nvmlReturn", "value", "metricInfo"})
    public static final class nvmlGpmMetric_t extends Structure {
        public int metricId;
        public int nvmlReturn;
        public double value;

        /** Three pointers to text. */
        public long[] metricInfo = new long[3];

        /** Where the answer lies. */
        int codeOffset() {
            return fieldOffset("nvmlReturn");
        }

        int valueOffset() {
            return fieldOffset("value");
        }
    }

    @FieldOrder({"version", "numMetrics", "sample1", "sample2", "metrics"})
    public static final class nvmlGpmMetricsGet_t extends Structure {
        private static final int METRIC_BYTES = new nvmlGpmMetric_t().size();
        private static final int CODE_OFFSET = new nvmlGpmMetric_t().codeOffset();
        private static final int VALUE_OFFSET = new nvmlGpmMetric_t().valueOffset();

        public int version;
        public int numMetrics;
        public @Nullable Pointer sample1;
        public @Nullable Pointer sample2;

        /** As bytes, or JNA would build and copy hundreds of structs by reflection for the few in use. */
        public byte[] metrics = new byte[NVML_GPM_METRIC_MAX * METRIC_BYTES];

        void ask(List<Integer> ids) {
            numMetrics = ids.size();
            Arrays.fill(metrics, 0, numMetrics * METRIC_BYTES, (byte) 0);
            ByteBuffer bytes = ByteBuffer.wrap(metrics).order(ByteOrder.nativeOrder());
            for (int i = 0; i < numMetrics; i++) {
                // The id is a metric's first field.
                bytes.putInt(i * METRIC_BYTES, ids.get(i));
            }
        }

        /** Empty for a metric that the driver has refused. */
        OptionalDouble answer(int index) {
            ByteBuffer bytes = ByteBuffer.wrap(metrics).order(ByteOrder.nativeOrder());
            return bytes.getInt(index * METRIC_BYTES + CODE_OFFSET) == ReturnCode.SUCCESS.value()
                    ? OptionalDouble.of(bytes.getDouble(index * METRIC_BYTES + VALUE_OFFSET))
                    : OptionalDouble.empty();
        }
    }

    private NvmlStructs() {}
}

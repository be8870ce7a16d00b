package io.kerf.nvml;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A driver that gives the answers which nvml.h 13.3 has added. */
class NewDriverIT {
    private static final String LIBRARY = """
            #include <nvml.h>
            nvmlReturn_t nvmlInitWithFlags(unsigned flags) { return NVML_SUCCESS; }
            nvmlReturn_t nvmlShutdown(void) { return NVML_SUCCESS; }
            nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *id, nvmlDevice_t *device) {
                *device = (nvmlDevice_t) 1;
                return NVML_SUCCESS;
            }
            nvmlReturn_t nvmlDeviceGetArchitecture(nvmlDevice_t device, nvmlDeviceArchitecture_t *architecture) {
                *architecture = 13;
                return NVML_SUCCESS;
            }
            nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t device, unsigned link, nvmlEnableState_t *active) {
                *active = NVML_FEATURE_DISABLED;
                return link < 36 ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
            }
            nvmlReturn_t nvmlDeviceGetGpuInstanceProfileInfo(
                    nvmlDevice_t device, unsigned index, nvmlGpuInstanceProfileInfo_t *info) {
                info->sliceCount = 3;
                return index == 17 ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
            }
            nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t *field) {
                field->value.uiVal = 5;
                return field->nvmlReturn = NVML_SUCCESS;
            }
            """;

    @Test
    void itsAnswersAreUnderstood(@TempDir Path work) throws Exception {
        Path library = Programs.library(work, LIBRARY);
        NvmlSession session = new NvmlSession(() -> library);
        try (Nvml nvml = session.lease()) {
            NvmlDevice gpu = nvml.gpu("0000:18:00.0").orElseThrow();

            assertThat(gpu.architecture()).isEqualTo(NvmlDevice.Architecture.RUBIN);
            assertThat(gpu.nvLinks()).hasSize(36);
            assertThat(gpu.mig().gpuProfiles()).map(Mig.GpuProfile::kind).containsExactly(Mig.GpuProfile.Kind.GRAPHICS);
            assertThat(gpu.recoveryAction()).contains(NvmlDevice.RecoveryAction.RECOVER_IMEX_DOMAIN);
        } finally {
            session.shutdown();
        }
    }
}

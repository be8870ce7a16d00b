package io.kerf.nvml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.kerf.nvml.NvmlDevice.Architecture;
import io.kerf.nvml.NvmlDevice.NvLink;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Against a library that lacks most symbols, as old drivers lack some. */
class OldDriverIT {
    private static final String LIBRARY = """
            #include <string.h>
            #include <nvml.h>
            nvmlReturn_t nvmlInitWithFlags(unsigned flags) { return NVML_SUCCESS; }
            nvmlReturn_t nvmlShutdown(void) { return NVML_SUCCESS; }
            nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *id, nvmlDevice_t *device) {
                *device = (nvmlDevice_t) 1;
                return NVML_SUCCESS;
            }
            nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t device, unsigned link, nvmlEnableState_t *active) {
                *active = link == 0;
                return link < 2 ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
            }
            nvmlReturn_t nvmlDeviceGetNvLinkRemotePciInfo_v2(nvmlDevice_t device, unsigned link, nvmlPciInfo_t *pci) {
                strcpy(pci->busId, "00000000:8F:00.0");
                return NVML_SUCCESS;
            }
            """;

    private NvmlSession session;
    private Nvml nvml;
    private NvmlDevice gpu;

    @BeforeEach
    void open(@TempDir Path work) throws Exception {
        Path library = Programs.library(work, LIBRARY);
        session = new NvmlSession(() -> library);
        nvml = session.lease();
        gpu = nvml.gpu("0000:18:00.0").orElseThrow();
    }

    @AfterEach
    void close() {
        nvml.close();
        session.shutdown();
    }

    @Test
    void featuresNewerThanTheDriverAreAbsent() throws NvmlException {
        assertThat(gpu.architecture()).isEqualTo(Architecture.UNKNOWN);
        assertThat(gpu.mig().mode()).isEmpty();
    }

    @Test
    void aLinkWhoseTypeCannotBeAskedIsKnownByItsFarAddress() throws NvmlException {
        assertThat(gpu.nvLinks()).containsExactly(new NvLink.ToDevice("00000000:8F:00.0"), new NvLink.Down());
    }

    @Test
    void aMissingSymbolThatIsNeededFailsByName() {
        assertThatExceptionOfType(NvmlException.class).isThrownBy(gpu::uuid).satisfies(e -> {
            assertThat(e.call()).isEqualTo("nvmlDeviceGetUUID");
            assertThat(e.code()).isEqualTo(ReturnCode.FUNCTION_NOT_FOUND);
        });
    }
}

package io.kerf.node.state;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.node.checkpoint.CheckpointSnapshot;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GpuStatusBuilderTest {
    @ParameterizedTest
    @CsvSource({"10de, 2330, true", "10de, 20b2, false", "9999, 2330, false"})
    void whatWasKnownOfASocketIsKeptOnlyForTheSameModel(String vendor, String device, boolean kept) {
        PhysicalGPUStatus earlier = next("10de", "2330", new GpuObservation.OnVfio(true, "on vfio-pci"), null);

        PhysicalGPUStatus now =
                next(vendor, device, new GpuObservation.Failed(Reason.DRIVER_UNAVAILABLE, "none"), earlier);

        assertThat(earlier.capabilities()).isNotNull();
        assertThat(now.capabilities()).isEqualTo(kept ? earlier.capabilities() : null);
    }

    private static PhysicalGPUStatus next(
            String vendor, String device, GpuObservation seen, PhysicalGPUStatus earlier) {
        var pci = new PciInfo(PciAddress.parse("0000:18:00.0"), "0302", vendor, device, 0, "pci0000:16");
        return GpuStatusBuilder.next("node", pci, seen, new CheckpointSnapshot(List.of()), earlier, Instant.EPOCH);
    }
}

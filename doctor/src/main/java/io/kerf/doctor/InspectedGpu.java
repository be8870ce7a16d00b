package io.kerf.doctor;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.node.gpu.ReadOnlyGpu;
import io.kerf.node.state.GpuPreview;
import io.kerf.node.status.PhysicalGpuWriter;
import org.jspecify.annotations.Nullable;

/**
 * A GPU, as kerf-node would report it.
 *
 * @param gpu absent if it was not asked, or did not answer
 */
record InspectedGpu(PhysicalGPU object, @Nullable Card gpu, ReadOnlyGpu access) {
    static InspectedGpu by(GpuPreview preview, PciInfo pci, ReadOnlyGpu access) {
        GpuPreview.Result result = preview.of(pci, access);
        return new InspectedGpu(PhysicalGpuWriter.draft(access.vendor().name(), result.status()), result.gpu(), access);
    }

    InspectedGpu again(GpuPreview preview) {
        return by(preview, status().pciInfo(), access);
    }

    PhysicalGPUStatus status() {
        return object.getStatus();
    }

    PciAddress address() {
        return status().pciInfo().address();
    }
}

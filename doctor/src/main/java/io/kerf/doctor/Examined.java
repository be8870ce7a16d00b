package io.kerf.doctor;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.node.hardware.Onlooker;
import io.kerf.node.inventory.Preview;
import org.jspecify.annotations.Nullable;

/**
 * A GPU, as kerf-node would report it.
 *
 * @param card absent if it was not asked, or did not answer
 */
record Examined(PhysicalGPU object, @Nullable Card card, Onlooker onlooker) {
    static Examined by(Preview preview, PciInfo pci, Onlooker onlooker) {
        Preview.Result result = preview.of(pci, onlooker);
        return new Examined(result.object(), result.card(), onlooker);
    }

    Examined again(Preview preview) {
        return by(preview, status().pciInfo(), onlooker);
    }

    PhysicalGPUStatus status() {
        return object.getStatus();
    }

    PciAddress address() {
        return status().pciInfo().address();
    }
}

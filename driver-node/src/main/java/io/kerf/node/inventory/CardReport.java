package io.kerf.node.inventory;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.node.records.Ledger;
import org.jspecify.annotations.Nullable;

/**
 * What the last look at a GPU found.
 *
 * @param card absent if it was not asked, or did not answer
 * @param ledger the records at that moment
 */
public record CardReport(
        String vendor, PhysicalGPUStatus status, @Nullable Card card, Ledger ledger) {
    public PciAddress address() {
        return status.pciInfo().address();
    }
}

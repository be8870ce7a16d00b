package io.kerf.node.state;

import io.kerf.api.Names;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.kube.v1alpha1.ConditionReason;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.node.cluster.ManagementState;
import io.kerf.node.cluster.NodeWatch;
import io.kerf.node.cluster.Watch;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** One vendor's GPUs as the node's own state has them, with the cordons of their PhysicalGPUs. */
public final class ServedGpus {
    private final NodeWatch node;
    private final NodeState state;
    private final Watch<PhysicalGPU> objects;
    private final Vendor vendor;
    /** As last seen, so that deleting a PhysicalGPU does not lift its cordon for a moment. */
    private final Map<String, Boolean> cordons = new ConcurrentHashMap<>();

    public ServedGpus(NodeWatch node, NodeState state, Watch<PhysicalGPU> objects, Vendor vendor) {
        this.node = node;
        this.state = state;
        this.objects = objects;
        this.vendor = vendor;
    }

    public Vendor vendor() {
        return vendor;
    }

    /** Whether the API server has shown the node and its PhysicalGPUs since this process started. */
    public boolean isKnown() {
        return node.isKnown() && objects.isSynced();
    }

    public ManagementState management() {
        return node.management(vendor);
    }

    public List<ServedGpu> all() {
        return state.present().stream()
                .filter(pci -> pci.vendorID().equals(vendor.pciId()))
                .flatMap(pci -> served(pci.address()).stream())
                .toList();
    }

    public boolean isPassedThrough(PciAddress address) {
        return state.report(address)
                .map(report -> ConditionReason.of(report.status().conditions(), PhysicalGPUStatus.DRIVER_READY))
                .filter(ConditionReason.PASSED_THROUGH::equals)
                .isPresent();
    }

    /** By PCI address. */
    public Map<String, Boolean> cordons() {
        return Map.copyOf(cordons);
    }

    /** Goes by what an earlier instance knew, until the API server shows otherwise. */
    public void assumeCordons(Map<String, Boolean> last) {
        last.forEach(cordons::putIfAbsent);
    }

    /** Until a GPU's first poll has ended, its PhysicalGPU stands in, or one that hangs would vanish with a restart. */
    private Optional<ServedGpu> served(PciAddress address) {
        Optional<PhysicalGPU> object = objects.get(PhysicalGPU.name(node.name(), address));
        object.ifPresent(found ->
                cordons.put(address.toString(), Names.isSet(found.getMetadata().getLabels(), Names.CORDON_LABEL)));
        Boolean cordoned = cordons.get(address.toString());
        return cordoned == null
                ? Optional.empty()
                : state.report(address)
                        .map(GpuReport::status)
                        .or(() -> object.map(PhysicalGPU::getStatus))
                        .flatMap(status -> ServedGpu.of(
                                status, cordoned, state.checkpoints().usages()));
    }
}

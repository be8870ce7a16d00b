package io.kerf.node.plugin;

import io.kerf.api.Names;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.kube.v1alpha1.Conditions;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.CurrentState;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.SickPartition;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One GPU that Kerf serves, read from its PhysicalGPU. The controller reads the same object, so whatever withdraws a
 * GPU does so in both modes.
 *
 * @param ready whether it may be offered now
 * @param changing whether it is on its way to another layout
 */
record Stock(PluginGpu card, String linkGroup, boolean ready, boolean changing, List<Slot> sick, List<Holder> holders) {
    /** In the order of their addresses. */
    static List<Stock> of(List<PhysicalGPU> objects, String vendor) {
        return objects.stream()
                .filter(object -> vendor.equals(object.getMetadata().getLabels().get(Names.VENDOR_LABEL)))
                .flatMap(object -> of(object).stream())
                .sorted(Comparator.comparing(Stock::address))
                .toList();
    }

    private static Optional<Stock> of(PhysicalGPU object) {
        PhysicalGPUStatus status = object.getStatus();
        if (status == null
                || status.capabilities() == null
                || status.capabilities().onlyPassesThrough()
                || status.currentState() == null
                || !Conditions.isTrue(status.conditions(), PhysicalGPUStatus.MANAGED)) {
            return Optional.empty();
        }
        CurrentState state = status.currentState();
        boolean cutOnDemand =
                state.fixedPartitions().isEmpty() && !status.holders().isEmpty();
        return Optional.of(new Stock(
                new PluginGpu(
                        status.pciInfo(),
                        state.uuid(),
                        state.driverVersion(),
                        status.capabilities(),
                        state.partitioned() && !cutOnDemand,
                        state.fixedPartitions()),
                state.linkGroup(),
                !Names.isSet(object.getMetadata().getLabels(), Names.CORDON_LABEL) && isWell(status),
                Conditions.find(status.conditions(), PhysicalGPUStatus.DRIVER_READY)
                        .filter(driver -> String.valueOf(driver.getReason()).startsWith("Layout"))
                        .isPresent(),
                state.sickPartitions().stream().map(SickPartition::slot).toList(),
                status.holders()));
    }

    private static boolean isWell(PhysicalGPUStatus status) {
        return PhysicalGPUStatus.REQUIRED_CONDITIONS.stream()
                .allMatch(type -> Conditions.isTrue(status.conditions(), type));
    }

    static List<PluginGpu> cards(List<Stock> stock) {
        return stock.stream().map(Stock::card).toList();
    }

    PciAddress address() {
        return card.pci().address();
    }

    /** The GPU itself or one of its partitions. */
    Optional<DeviceId> withUuid(String uuid) {
        Stream<DeviceId> partitions = card.partitions().stream()
                .filter(partition -> uuid.equals(partition.uuid()))
                .map(partition -> new DeviceId(address(), partition.slot()));
        return uuid.equals(card.uuid()) ? Optional.of(DeviceId.whole(address())) : partitions.findFirst();
    }
}

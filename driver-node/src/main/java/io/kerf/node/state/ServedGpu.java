package io.kerf.node.state;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.api.state.GpuState;
import io.kerf.api.state.Usage;
import io.kerf.kube.v1alpha1.ConditionReason;
import io.kerf.kube.v1alpha1.Conditions;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.CurrentState;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.SickPartition;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One GPU that Kerf serves, read from its status. The controller reads the same status, so whatever withdraws a
 * GPU does so in both modes.
 *
 * @param ready whether it may be offered now
 * @param changing whether it is on its way to another layout
 */
public record ServedGpu(
        PluginGpu description,
        String linkGroup,
        boolean ready,
        boolean changing,
        List<Slot> unhealthy,
        List<Usage> usages) {

    public static Optional<ServedGpu> of(PhysicalGPUStatus status, boolean cordoned, List<Usage> usages) {
        if (status.capabilities() == null
                || status.capabilities().onlyPassesThrough()
                || status.currentState() == null
                || !Conditions.isTrue(status.conditions(), PhysicalGPUStatus.MANAGED)) {
            return Optional.empty();
        }
        CurrentState state = status.currentState();
        boolean cutOnDemand =
                state.fixedPartitions().isEmpty() && !status.holders().isEmpty();
        return Optional.of(new ServedGpu(
                new PluginGpu(
                        status.pciInfo(),
                        state.uuid(),
                        state.driverVersion(),
                        status.capabilities(),
                        state.partitioned() && !cutOnDemand,
                        state.fixedPartitions()),
                state.linkGroup(),
                !cordoned && isHealthy(status),
                ConditionReason.of(status.conditions(), PhysicalGPUStatus.DRIVER_READY)
                        .isAboutLayout(),
                state.sickPartitions().stream().map(SickPartition::slot).toList(),
                usages));
    }

    private static boolean isHealthy(PhysicalGPUStatus status) {
        return PhysicalGPUStatus.REQUIRED_CONDITIONS.stream()
                .allMatch(type -> Conditions.isTrue(status.conditions(), type));
    }

    public static List<PluginGpu> gpus(List<ServedGpu> served) {
        return served.stream().map(ServedGpu::description).toList();
    }

    /** The device plugin never switches a GPU's mode, so a lock on that does not count. */
    public GpuState state() {
        return new GpuState(
                        address(),
                        description.capabilities(),
                        description.partitioned(),
                        null,
                        description.partitions(),
                        unhealthy,
                        List.of())
                .withUsages(usages);
    }

    public PciAddress address() {
        return description.pci().address();
    }

    /** The GPU itself or one of its partitions. */
    public Optional<DeviceId> withUuid(String uuid) {
        Stream<DeviceId> partitions = description.partitions().stream()
                .filter(partition -> uuid.equals(partition.uuid()))
                .map(partition -> new DeviceId(address(), partition.slot()));
        return uuid.equals(description.uuid()) ? Optional.of(DeviceId.whole(address())) : partitions.findFirst();
    }
}

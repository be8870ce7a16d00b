package io.kerf.node.checkpoint;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.state.GpuState;
import io.kerf.api.state.Owner;
import io.kerf.api.state.Usage;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Every readable checkpoint at one moment. What it says of a GPU stays true for as long as that GPU is locked. */
public record CheckpointSnapshot(List<Checkpoint> all) {
    public CheckpointSnapshot {
        all = List.copyOf(all);
    }

    public CheckpointSnapshot without(Owner owner) {
        return new CheckpointSnapshot(all.stream()
                .filter(each -> !each.owner().uid().equals(owner.uid()))
                .toList());
    }

    public List<PreparedDevice> devicesOn(PciAddress gpu) {
        return all.stream().flatMap(each -> each.devicesOn(gpu).stream()).toList();
    }

    /** Without the owners that only wait, and so have no part in what is set up on a GPU. */
    public CheckpointSnapshot withoutWaiting() {
        return new CheckpointSnapshot(all.stream()
                .filter(each -> each.phase() != Checkpoint.Phase.WAITING)
                .toList());
    }

    public List<Usage> usages() {
        return all.stream()
                .flatMap(each -> each.devices().stream().map(each::usage))
                .toList();
    }

    /** Whether a container may be running on the device. */
    public boolean isInUse(DeviceName device) {
        return holdersOf(device).stream().anyMatch(each -> each.phase() == Checkpoint.Phase.PREPARED);
    }

    /** The GPU as its adapter shows it, with these owners on it. */
    public GpuState stateOf(PciAddress gpu, Card seen) {
        return new GpuState(
                        gpu,
                        seen.capabilities(),
                        seen.partitioned(),
                        seen.modeLock(),
                        fixed(gpu, seen.partitions()),
                        List.of(),
                        List.of())
                .withUsages(usages());
    }

    public List<Checkpoint> holdersOf(DeviceName device) {
        return all.stream()
                .filter(each -> each.devices().stream()
                        .anyMatch(prepared -> prepared.device().equals(device)))
                .toList();
    }

    /** The copies differ only in that those of shares which came before an interval lack it. */
    public Optional<SharingSetup> setupOf(DeviceName device) {
        return devicesOn(device.hardware().card()).stream()
                .filter(prepared -> prepared.device().equals(device))
                .flatMap(prepared -> Stream.ofNullable(prepared.setup()))
                .max(Comparator.comparing(setup -> setup.interval() != null));
    }

    /** Those of the GPU's partitions that no checkpoint says Kerf made. */
    public List<Partition> fixed(PciAddress gpu, List<Partition> partitions) {
        List<PreparedDevice> devices = devicesOn(gpu);
        return partitions.stream()
                .filter(partition -> devices.stream()
                        .noneMatch(prepared -> prepared.made()
                                && partition.slot().equals(prepared.hardware().slot())))
                .toList();
    }
}

package io.kerf.node.records;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.state.GpuState;
import io.kerf.api.state.Usage;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Every readable record at one moment. What it says of a GPU stays true for as long as that GPU is locked. */
public record Ledger(List<ClaimRecord> records) {
    public Ledger {
        records = List.copyOf(records);
    }

    public Ledger without(ClaimRef claim) {
        return new Ledger(records.stream()
                .filter(each -> !each.claim().uid().equals(claim.uid()))
                .toList());
    }

    public List<Hold> holdsOn(PciAddress card) {
        return records.stream().flatMap(each -> each.holdsOn(card).stream()).toList();
    }

    /** Without the owners that only wait, and so have no part in what is set up on a GPU. */
    public Ledger begun() {
        return new Ledger(records.stream()
                .filter(each -> each.phase() != ClaimRecord.Phase.WAITING)
                .toList());
    }

    public List<Usage> usages() {
        return records.stream()
                .flatMap(each -> each.holds().stream().map(each::usage))
                .toList();
    }

    /** Whether a container may be running on the device. */
    public boolean isInUse(DeviceName device) {
        return holdersOf(device).stream().anyMatch(each -> each.phase() == ClaimRecord.Phase.PREPARED);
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

    public List<ClaimRecord> holdersOf(DeviceName device) {
        return records.stream()
                .filter(each ->
                        each.holds().stream().anyMatch(hold -> hold.device().equals(device)))
                .toList();
    }

    /** The copies differ only in that those of shares which came before an interval lack it. */
    public Optional<Setup> setupOf(DeviceName device) {
        return holdsOn(device.hardware().card()).stream()
                .filter(hold -> hold.device().equals(device))
                .flatMap(hold -> Stream.ofNullable(hold.setup()))
                .max(Comparator.comparing(setup -> setup.interval() != null));
    }

    /** Those of the GPU's partitions that no record says Kerf made. */
    public List<Partition> fixed(PciAddress card, List<Partition> partitions) {
        List<Hold> holds = holdsOn(card);
        return partitions.stream()
                .filter(partition -> holds.stream()
                        .noneMatch(hold -> hold.made()
                                && partition.slot().equals(hold.hardware().slot())))
                .toList();
    }
}

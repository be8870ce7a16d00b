package io.kerf.contract.conformance;

import static io.kerf.contract.conformance.Checks.expect;
import static io.kerf.contract.conformance.Checks.expectRefusal;
import static io.kerf.contract.conformance.Checks.expectSame;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.Geometry;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.device.Slot;
import io.kerf.contract.conformance.Checks.Breach;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Cuts an empty GPU in every shape, and leaves it as it was found. */
final class PartitionChecks {
    private final Checks checks;
    private final Adapter adapter;
    private final SharingChecks sharing;
    private final PciAddress gpu;

    PartitionChecks(Checks checks, Adapter adapter, SharingChecks sharing, PciAddress gpu) {
        this.checks = checks;
        this.adapter = adapter;
        this.sharing = sharing;
        this.gpu = gpu;
    }

    void run(Card found) {
        String rule = "enters the partitioned mode, and does so twice";
        if (found.capabilities().partitionSupport() == null) {
            checks.check(
                    gpu,
                    "refuses the partitioned mode, which it lacks",
                    () -> expectRefusal(() -> adapter.setPartitioned(gpu, true), Reason.UNSUPPORTED));
        } else if (!found.partitioned() && found.modeLock() != null) {
            checks.skip(gpu, rule, found.modeLock());
        } else {
            checks.ask(gpu, rule, this::enter).ifPresent(this::cut);
            checks.check(gpu, "returns to the mode in which it was found", () -> switchTo(found.partitioned()));
        }
    }

    private Capabilities enter() throws AdapterException, Breach {
        switchTo(true);
        Capabilities capabilities = switchTo(true).capabilities();
        expect(!capabilities.profiles().isEmpty(), "it lists no profile in that mode");
        return capabilities;
    }

    private Card switchTo(boolean partitioned) throws AdapterException, Breach {
        adapter.setPartitioned(gpu, partitioned);
        Card now = adapter.inspect(gpu);
        expect(now.partitioned() == partitioned, "the switch succeeded, but the GPU is in the other mode");
        return now;
    }

    private void cut(Capabilities capabilities) {
        List<Slot> slots = capabilities.profiles().stream()
                .sorted(Comparator.comparingInt(Profile::size))
                .flatMap(profile -> profile.starts().stream().map(start -> new Slot(profile.name(), start)))
                .toList();
        for (Profile profile : capabilities.profiles()) {
            Slot slot = new Slot(profile.name(), profile.starts().getLast());
            checks.check(device(slot), "is made where it was asked for, and only once", () -> create(slot));
            if (!destroy(slot)) {
                return;
            }
        }
        Slot first = slots.getFirst();
        if (checks.check(device(first), "is made again", () -> create(first))) {
            neighbours(first, slots, capabilities.geometry());
            sharing.run(device(first), capabilities);
        }
        destroy(first);
    }

    private void create(Slot slot) throws AdapterException, Breach {
        Partition made = adapter.createPartition(gpu, slot);
        expectSame("the partition", made, adapter.createPartition(gpu, slot));
        expectPartitions(Set.of(made));
        adapter.deviceEdits(device(slot));
    }

    private boolean destroy(Slot slot) {
        return checks.check(device(slot), "is removed, and removing it again succeeds", () -> {
            adapter.destroyPartition(gpu, slot);
            adapter.destroyPartition(gpu, slot);
            expectPartitions(Set.of());
        });
    }

    private void neighbours(Slot standing, List<Slot> slots, Geometry geometry) {
        other(standing, slots, geometry, true)
                .ifPresent(slot -> checks.check(device(slot), "is refused over another, which stays", () -> {
                    Set<Partition> before = partitions();
                    try {
                        expectRefusal(
                                () -> adapter.createPartition(gpu, slot),
                                Reason.BUSY,
                                Reason.UNSUPPORTED,
                                Reason.FAILED);
                    } finally {
                        adapter.destroyPartition(gpu, slot);
                    }
                    expectPartitions(before);
                }));
        other(standing, slots, geometry, false)
                .ifPresent(slot ->
                        checks.check(device(slot), "stands beside another, with a UUID and edits of its own", () -> {
                            Set<Partition> before = partitions();
                            try {
                                adapter.createPartition(gpu, slot);
                                expect(
                                        partitions().stream()
                                                        .map(Partition::uuid)
                                                        .distinct()
                                                        .count()
                                                == 2,
                                        "the GPU does not list a UUID for each");
                                expect(
                                        !adapter.deviceEdits(device(slot))
                                                .equals(adapter.deviceEdits(device(standing))),
                                        "both have the same edits");
                            } finally {
                                adapter.destroyPartition(gpu, slot);
                            }
                            expectPartitions(before);
                        }));
    }

    private Optional<Slot> other(Slot standing, List<Slot> slots, Geometry geometry, boolean overlapping) {
        return slots.stream()
                .filter(slot ->
                        !slot.equals(standing) && geometry.overlap(device(standing), device(slot)) == overlapping)
                .findFirst();
    }

    private void expectPartitions(Set<Partition> expected) throws AdapterException, Breach {
        Set<Partition> listed = partitions();
        expect(listed.equals(expected), "the GPU lists %s, and should list %s".formatted(listed, expected));
    }

    private Set<Partition> partitions() throws AdapterException {
        return Set.copyOf(adapter.inspect(gpu).partitions());
    }

    private DeviceId device(Slot slot) {
        return new DeviceId(gpu, slot);
    }
}

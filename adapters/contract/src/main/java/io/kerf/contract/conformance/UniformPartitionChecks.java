package io.kerf.contract.conformance;

import static io.kerf.contract.conformance.Checks.expect;
import static io.kerf.contract.conformance.Checks.expectRefusal;
import static io.kerf.contract.conformance.Checks.expectSame;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.cdi.ContainerEdits;
import io.kerf.contract.conformance.Checks.Breach;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Takes an idle GPU with uniform partitions through every mode, and leaves it in the one that it was found in. */
record UniformPartitionChecks(Checks checks, Adapter adapter, SharingChecks sharing, PciAddress gpu) {
    private static final ProfileName NO_SUCH_PROFILE = ProfileName.of("99g.9999gb");

    void run(Card found) {
        if (found.modeLock() != null) {
            checks.skip(gpu, "takes each of its modes", found.modeLock());
            shareAPartition(found);
            return;
        }
        checks.check(gpu, "refuses a mode that it lacks, and stays as it is", () -> {
            expectRefusal(() -> adapter.setUniformPartitions(gpu, NO_SUCH_PROFILE), Reason.UNSUPPORTED);
            expectSame(
                    "the partitions", found.partitions(), adapter.inspect(gpu).partitions());
        });
        for (Profile profile : found.capabilities().profiles()) {
            checks.ask(gpu, "is cut into %s, and twice alike".formatted(profile.name()), () -> switchTo(profile.name()))
                    .ifPresent(this::shareAPartition);
        }
        checks.check(gpu, "becomes whole, or says that it cannot", () -> {
            try {
                switchTo(null);
            } catch (AdapterException e) {
                // Another setting of the machine's, such as how its memory is divided, may rule that out.
                if (e.reason() != Reason.UNSUPPORTED || !found.partitioned()) {
                    throw e;
                }
            }
        });
        checks.check(gpu, "returns to the mode in which it was found", () -> switchTo(modeOf(found)));
    }

    private Card switchTo(@Nullable ProfileName profile) throws AdapterException, Breach {
        adapter.setUniformPartitions(gpu, profile);
        Card first = adapter.inspect(gpu);
        expect(
                first.partitioned() == (profile != null) && Objects.equals(modeOf(first), profile),
                "the switch succeeded, but the GPU is in another mode");
        adapter.setUniformPartitions(gpu, profile);
        expectSame("the partitions", first.partitions(), adapter.inspect(gpu).partitions());
        expectDistinctPartitions(adapter, gpu, first);
        return first;
    }

    /** It only reads. */
    static void expectDistinctPartitions(Adapter adapter, PciAddress gpu, Card seen) throws AdapterException, Breach {
        Set<String> uuids = new HashSet<>();
        Set<ContainerEdits> edits = new HashSet<>();
        for (Partition partition : seen.partitions()) {
            if (partition.uuid() != null) {
                expect(uuids.add(partition.uuid()), "two partitions have the UUID " + partition.uuid());
                expect(
                        edits.add(adapter.deviceEdits(new DeviceId(gpu, partition.slot()))),
                        "the partition %s has another's edits".formatted(partition.slot()));
            }
        }
    }

    private void shareAPartition(Card seen) {
        if (!seen.partitions().isEmpty()) {
            sharing.run(new DeviceId(gpu, seen.partitions().getLast().slot()), seen.capabilities());
        }
    }

    private static @Nullable ProfileName modeOf(Card seen) {
        return seen.partitions().isEmpty()
                ? null
                : seen.partitions().getFirst().slot().profile();
    }
}

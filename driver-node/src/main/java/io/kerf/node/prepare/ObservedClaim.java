package io.kerf.node.prepare;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.checkpoint.PreparedDevice;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The part of a claim's state that is cheap to see.
 *
 * @param complete whether the spec, all partitions and all bindings to vfio-pci exist
 * @param marks differ from an earlier look's if the spec may have to
 */
record ObservedClaim(boolean complete, List<String> marks) {
    /** Empty if one of the claim's GPUs did not answer, so that nothing can be made. One that is passed through is not asked. */
    static Optional<ObservedClaim> of(
            Checkpoint checkpoint, boolean restExists, Function<PciAddress, Optional<Card>> gpus) {
        boolean complete = restExists;
        List<String> marks = new ArrayList<>();
        for (PreparedDevice prepared : checkpoint.devices()) {
            if (prepared.binding() != null) {
                continue;
            }
            Card gpu = gpus.apply(prepared.hardware().card()).orElse(null);
            if (gpu == null) {
                return Optional.empty();
            }
            Slot slot = prepared.hardware().slot();
            Optional<String> uuid = slot == null
                    ? Optional.of(gpu.uuid()).filter(_ -> !gpu.partitioned())
                    : gpu.partitions().stream()
                            .filter(partition -> partition.slot().equals(slot))
                            .flatMap(partition -> Stream.ofNullable(partition.uuid()))
                            .findFirst();
            complete &= uuid.isPresent();
            marks.add(gpu.driverVersion() + " " + uuid.orElse(""));
        }
        return Optional.of(new ObservedClaim(complete, marks));
    }
}

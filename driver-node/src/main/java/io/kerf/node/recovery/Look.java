package io.kerf.node.recovery;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.Hold;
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
record Look(boolean complete, List<String> marks) {
    /** Empty if one of the claim's GPUs did not answer, so that nothing can be made. One that is passed through is not asked. */
    static Optional<Look> of(ClaimRecord record, boolean restExists, Function<PciAddress, Optional<Card>> cards) {
        boolean complete = restExists;
        List<String> marks = new ArrayList<>();
        for (Hold hold : record.holds()) {
            if (hold.handover() != null) {
                continue;
            }
            Card card = cards.apply(hold.hardware().card()).orElse(null);
            if (card == null) {
                return Optional.empty();
            }
            Slot slot = hold.hardware().slot();
            Optional<String> uuid = slot == null
                    ? Optional.of(card.uuid()).filter(_ -> !card.partitioned())
                    : card.partitions().stream()
                            .filter(partition -> partition.slot().equals(slot))
                            .flatMap(partition -> Stream.ofNullable(partition.uuid()))
                            .findFirst();
            complete &= uuid.isPresent();
            marks.add(card.driverVersion() + " " + uuid.orElse(""));
        }
        return Optional.of(new Look(complete, marks));
    }
}

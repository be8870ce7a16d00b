package io.kerf.node.status;

import io.fabric8.kubernetes.api.model.Condition;
import io.kerf.kube.v1alpha1.Conditions;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.SickPartition;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A change in a GPU's status that is worth an Event. */
record StatusEvent(boolean warning, String reason, String message) {
    private static final List<String> ANNOUNCED = Stream.concat(
                    PhysicalGPUStatus.REQUIRED_CONDITIONS.stream(), Stream.of(PhysicalGPUStatus.HOST_READY))
            .toList();

    /** Judged by stored statuses alone, so a restart repeats nothing. A GPU that starts out well is no news. */
    static List<StatusEvent> between(@Nullable PhysicalGPUStatus before, PhysicalGPUStatus after) {
        List<StatusEvent> changes = new ArrayList<>();
        for (String type : ANNOUNCED) {
            Optional<Condition> was = failing(before, type);
            Optional<Condition> is = failing(after, type);
            if (is.isPresent() && !is.map(Condition::getReason).equals(was.map(Condition::getReason))) {
                changes.add(new StatusEvent(true, is.get().getReason(), is.get().getMessage()));
            } else if (was.isPresent() && Conditions.isTrue(after.conditions(), type)) {
                changes.add(new StatusEvent(
                        false, type, "this is over: " + was.get().getMessage()));
            }
        }
        for (SickPartition sick : without(sickPartitions(after), sickPartitions(before))) {
            changes.add(new StatusEvent(true, "PartitionUnhealthy", describe(sick)));
        }
        for (SickPartition sick : without(sickPartitions(before), sickPartitions(after))) {
            changes.add(new StatusEvent(false, "PartitionCleared", "this is over: " + describe(sick)));
        }
        // Two conditions may fail for one cause.
        return changes.stream().distinct().toList();
    }

    private static Optional<Condition> failing(@Nullable PhysicalGPUStatus status, String type) {
        return Conditions.find(status == null ? List.of() : status.conditions(), type)
                .filter(condition -> "False".equals(condition.getStatus()));
    }

    private static List<SickPartition> sickPartitions(@Nullable PhysicalGPUStatus status) {
        return status == null || status.currentState() == null
                ? List.of()
                : status.currentState().sickPartitions();
    }

    private static List<SickPartition> without(List<SickPartition> these, List<SickPartition> those) {
        return these.stream().filter(each -> !those.contains(each)).toList();
    }

    private static String describe(SickPartition sick) {
        return "%s in partition %s".formatted(sick.message(), sick.slot());
    }
}

package io.kerf.kube.v1alpha1;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ConditionBuilder;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;

/** Builds and reads the standard conditions of a status. */
public final class Conditions {
    private Conditions() {}

    /** A condition without a time; {@link #stamp} adds it. */
    public static Condition of(String type, boolean holds, String reason, String message) {
        return new ConditionBuilder()
                .withType(type)
                .withStatus(holds ? "True" : "False")
                .withReason(reason)
                .withMessage(message)
                .build();
    }

    public static Condition of(String type, boolean holds, ConditionReason reason, String message) {
        return of(type, holds, reason.toString(), message);
    }

    public static Optional<Condition> find(List<Condition> conditions, String type) {
        return conditions.stream().filter(each -> type.equals(each.getType())).findFirst();
    }

    public static boolean isTrue(List<Condition> conditions, String type) {
        return find(conditions, type)
                .filter(each -> "True".equals(each.getStatus()))
                .isPresent();
    }

    /** Dates each condition, keeping the earlier time where the status is the same: no change, then, needs no write. */
    public static List<Condition> stamp(List<Condition> wanted, List<Condition> earlier, Instant now) {
        return wanted.stream()
                .map(condition -> new ConditionBuilder(condition)
                        .withLastTransitionTime(find(earlier, condition.getType())
                                .filter(before -> condition.getStatus().equals(before.getStatus()))
                                .map(Condition::getLastTransitionTime)
                                .orElse(now.truncatedTo(ChronoUnit.SECONDS).toString()))
                        .build())
                .toList();
    }
}

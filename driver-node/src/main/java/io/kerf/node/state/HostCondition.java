package io.kerf.node.state;

import static io.kerf.kube.v1alpha1.PhysicalGPUStatus.DRIVER_READY;
import static io.kerf.kube.v1alpha1.PhysicalGPUStatus.HOST_READY;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ConditionBuilder;
import io.kerf.api.host.Finding;
import io.kerf.kube.v1alpha1.ConditionReason;
import io.kerf.kube.v1alpha1.Conditions;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Puts the findings about the host into a GPU's status. */
final class HostCondition {
    private HostCondition() {}

    /** A driver that is being replaced, or is not Kerf's to use, is no fault of the host's. */
    static boolean appliesTo(GpuObservation seen) {
        return !(seen instanceof GpuObservation.Unmanaged || seen instanceof GpuObservation.Paused);
    }

    /** Without findings, what was found last stands for as long as Kerf manages the GPU. */
    static PhysicalGPUStatus add(
            PhysicalGPUStatus status, List<Finding> findings, @Nullable PhysicalGPUStatus earlier, Instant now) {
        List<Condition> before = earlier == null ? List.of() : earlier.conditions();
        List<Condition> conditions = new ArrayList<>(status.conditions());
        conditions.replaceAll(condition -> withdrawal(condition, findings).orElse(condition));
        if (!findings.isEmpty()) {
            conditions.add(hostReady(findings));
        } else if (Conditions.isTrue(conditions, PhysicalGPUStatus.MANAGED)) {
            Conditions.find(before, HOST_READY).ifPresent(conditions::add);
        }
        return new PhysicalGPUStatus(
                status.nodeInfo(),
                status.pciInfo(),
                status.capabilities(),
                status.currentState(),
                status.holders(),
                Conditions.stamp(conditions, before, now));
    }

    /**
     * No pod would work on the GPU, or have it to itself.
     */
    private static Optional<Condition> withdrawal(Condition condition, List<Finding> findings) {
        return findings.stream()
                .filter(finding -> ConditionReason.parse(finding.reason()).isAboutRuntime())
                .filter(_ -> Conditions.isTrue(List.of(condition), DRIVER_READY))
                .findFirst()
                .map(finding -> Conditions.of(DRIVER_READY, false, finding.reason(), finding.message()));
    }

    private static Condition hostReady(List<Finding> findings) {
        return failing(findings, Finding.Level.PROBLEM)
                .or(() -> failing(findings, Finding.Level.UNKNOWN)
                        .map(doubt -> new ConditionBuilder(doubt)
                                .withStatus("Unknown")
                                .build()))
                .orElseGet(() -> Conditions.of(
                        HOST_READY, true, ConditionReason.CHECKS_PASSED, "the host has what the GPU needs"));
    }

    private static Optional<Condition> failing(List<Finding> findings, Finding.Level level) {
        List<Finding> alike =
                findings.stream().filter(finding -> finding.level() == level).toList();
        String message = alike.stream().map(Finding::message).collect(Collectors.joining(". Also, "));
        return alike.stream().findFirst().map(first -> Conditions.of(HOST_READY, false, first.reason(), message));
    }
}

package io.kerf.controller.admission;

import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.GpuClassResult;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.kube.v1alpha1.GPUClass;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Judges a GPUClass by the catalog before and after it is written. */
public record GpuClassAdmission(Catalog before, Catalog after) {
    public AdmissionResponse decide(GPUClass candidate) {
        GpuClassResult outcome = after.outcomeOf(candidate).orElse(new GpuClassResult(0, List.of(), null, null));
        GpuClassResult.Problem problem = outcome.problem();
        if (problem != null && problem.reason().isFault()) {
            return new AdmissionResponse.Denied(problem.message());
        }
        // An older class would win the name, and change what it means to the pods that use it.
        Optional<GpuResource> taken = before.offers().stream()
                .filter(offer ->
                        !offer.gpuClass().name().equals(candidate.getMetadata().getName()))
                .filter(offer -> !after.offers().contains(offer))
                .findFirst();
        if (taken.isPresent()) {
            return new AdmissionResponse.Denied(
                    "GPUClass %s would lose the name %s to this class; rename or delete it first"
                            .formatted(
                                    taken.get().gpuClass().name(), taken.get().name()));
        }
        return new AdmissionResponse.Allowed(
                Stream.concat(
                                Stream.ofNullable(problem).map(GpuClassResult.Problem::message),
                                Stream.ofNullable(outcome.missingGates()))
                        .toList(),
                List.of());
    }
}

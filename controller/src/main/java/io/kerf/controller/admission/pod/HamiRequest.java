package io.kerf.controller.admission.pod;

import io.kerf.api.device.Strategy;
import io.kerf.api.state.Capacity;
import io.kerf.controller.admission.DeviceCounts;
import io.kerf.controller.admission.pod.ContainerLimit.Known;
import io.kerf.controller.admission.pod.ContainerLimit.Malformed;
import io.kerf.controller.admission.pod.ContainerLimit.Replaced;
import io.kerf.controller.gpuclass.Amount;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Catalog.Lookup;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.NodeCapacity;
import io.kerf.controller.scheduler.SchedulerQuirk;
import io.kerf.kube.resource.Quantities;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * A container's limits under HAMi's names, and which of Kerf's resources gives at least that much and caps it.
 *
 * @param gpus how many different ones
 * @param memoryMiB of each; zero if the percent of memory says it
 * @param cores the percent of each one's compute; zero if any will do
 * @param mode the pod's choice of how GPUs are shared; empty for any
 */
record HamiRequest(
        ContainerSummary container,
        Catalog catalog,
        int gpus,
        int memoryMiB,
        int memoryPercent,
        int cores,
        String mode) {
    static final String MIG = "mig";
    static final String MPS = "mps";

    /** Ten times the largest GPU. More is a size that was given in bytes. */
    private static final int MOST_MIB = 4 << 20;

    /** One limit stands for the request, and the others are {@link Replaced} by it. */
    static List<ContainerLimit> read(ContainerSummary container, PodSummary pod, Catalog catalog) {
        var names = new HamiNames(catalog.primaryVendorNames());
        String count = names.vendor().gpu();
        Map<String, Integer> numbers = new HashMap<>();
        for (String name : container.resourceNames()) {
            if (name.equals(count) || names.resources().contains(name)) {
                String quantity = container
                        .limits()
                        .getOrDefault(name, container.requests().getOrDefault(name, ""));
                Optional<String> problem = problem(names, name, quantity);
                if (problem.isPresent()) {
                    return List.of(new Malformed(container, name, problem.get()));
                }
                numbers.put(name, Quantities.parse(quantity).orElseThrow().intValue());
            }
        }
        var request = new HamiRequest(
                container,
                catalog,
                numbers.getOrDefault(count, 1),
                numbers.getOrDefault(names.memory(), 0),
                numbers.getOrDefault(names.percentage(), 0),
                numbers.getOrDefault(names.cores(), 0),
                pod.annotation(names.mode()));
        List<ContainerLimit> limits = new ArrayList<>(request.gpus() == 0 ? List.of() : request.translate());
        numbers.keySet().stream().sorted().forEach(name -> limits.add(new Replaced(container, name, null)));
        return limits;
    }

    private static Optional<String> problem(HamiNames names, String name, String quantity) {
        if (name.equals(names.priority())) {
            return Optional.of(
                    "cannot be honoured, since Kerf ranks no process above another; use a PriorityClass, or remove it");
        }
        boolean isMemory = name.equals(names.memory());
        int most = isMemory
                ? MOST_MIB
                : name.equals(names.vendor().gpu()) ? DeviceCounts.MAX_DEVICES : Capacity.WHOLE_PERCENT;
        boolean valid = Quantities.parse(quantity)
                .filter(number -> number.stripTrailingZeros().scale() <= 0)
                .filter(number -> number.signum() >= 0 && number.compareTo(BigDecimal.valueOf(most)) <= 0)
                .isPresent();
        return valid
                ? Optional.empty()
                : Optional.of("is %s, but must be a whole number %s"
                        .formatted(quantity, isMemory ? "of MiB, such as 3000" : "from 0 to " + most));
    }

    private List<ContainerLimit> translate() {
        boolean allMemory = memoryMiB == 0 && memoryPercent % Capacity.WHOLE_PERCENT == 0;
        if (allMemory || cores == Capacity.WHOLE_PERCENT) {
            return List.of(wholeGpus());
        }
        Lookup isolated = ofClass("");
        Lookup mps = ofClass("-" + Strategy.MPS.token());
        Lookup timeSliced = ofClass("-" + Strategy.TIME_SLICING.token());
        // A device of its own has the memory, but no set part of its GPU's memory or compute.
        boolean suitsIsolated = memoryMiB > 0 && cores == 0;
        if (mode.equals(MIG)) {
            return List.of(
                    suitsIsolated
                            ? limit(isolated, new Amount.Memory(gpus, memoryMiB, 0), "")
                            : refusal("is for the mode mig, which takes a size in MiB and no percent"));
        }
        // Only MPS caps compute, and only the driver caps the memory of a time-sliced share.
        if (cores == 0
                && !mode.equals(MPS)
                && (gpus == 1 || !catalog.features().has(SchedulerQuirk.COUNT_REPEATS_SHARED_DEVICE))
                && isServed(timeSliced, NodeCapacity::driverCaps)) {
            return List.of(limit(timeSliced, share(), ""));
        }
        if (gpus > 1) {
            return mode.equals(MPS)
                    ? List.of(refusal("is %d, but a process talks to one MPS daemon".formatted(gpus)))
                    : List.of(
                            wholeGpus(),
                            new Replaced(
                                    container,
                                    name(),
                                    "gets %d whole GPUs, since shares of several cannot be held to these limits here"
                                            .formatted(gpus)));
        }
        return List.of(
                suitsIsolated && !mode.equals(MPS) && !isServed(mps, _ -> true)
                        ? limit(isolated, new Amount.Memory(memoryMiB), "")
                        : limit(mps, share(), "with these limits it needs MPS to cap it, and "));
    }

    private Amount share() {
        return new Amount.Memory(gpus, memoryMiB, Math.max(1, Math.max(cores, memoryMiB > 0 ? 0 : memoryPercent)));
    }

    private ContainerLimit wholeGpus() {
        return limit(
                catalog.findResource(name()),
                memoryMiB > 0 ? new Amount.Memory(gpus, memoryMiB, 0) : new Amount.Devices(gpus),
                "");
    }

    private Lookup ofClass(String strategy) {
        return catalog.find(catalog.primaryVendorNames().gpuClass() + strategy + GpuResource.MEMORY);
    }

    private boolean isServed(Lookup resource, Predicate<NodeCapacity> node) {
        return resource instanceof Lookup.Found found
                && found.supplies().stream()
                        .anyMatch(node.and(each -> each.largestMiB() >= memoryMiB && each.capacity() >= gpus));
    }

    private ContainerLimit limit(Lookup resource, Amount amount, String need) {
        return switch (resource) {
            case Lookup.Found found
            when amount instanceof Amount.Memory
                    && !found.offer().byMemory()
                    && found.offer().alias() == null ->
                refusal("needs the name %s, which another GPUClass has"
                        .formatted(found.offer().name()));
            case Lookup.Found found -> new Known(container, name(), found, amount);
            case Lookup.Unknown(String why) -> refusal("cannot be served: " + need + why);
        };
    }

    private ContainerLimit refusal(String problem) {
        return new Malformed(container, name(), problem);
    }

    private String name() {
        return catalog.primaryVendorNames().gpu();
    }
}

package io.kerf.controller.admission.pod;

import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Catalog.Lookup;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.kube.resource.Quantities;
import java.math.BigDecimal;
import java.util.Optional;

/** A container's limit on one of Kerf's resources. */
sealed interface ContainerLimit {
    ContainerSummary container();

    /** The resource, as the container spells it. */
    String name();

    record Known(ContainerSummary container, String name, Found found, int quantity) implements ContainerLimit {
        GpuResource resource() {
            return found.offer();
        }
    }

    /** No GPUClass offers it. */
    record Unknown(ContainerSummary container, String name, String why) implements ContainerLimit {}

    /** It breaks the rules of any extended resource. The problem reads on from the name. */
    record Malformed(ContainerSummary container, String name, String problem) implements ContainerLimit {}

    /** Empty for a limit of no devices, as charts write it for "off". No percent of a GPU is a mistake, and is kept. */
    static Optional<ContainerLimit> read(ContainerSummary container, String name, Catalog catalog) {
        String limit = container.limits().get(name);
        if (limit == null) {
            return Optional.of(
                    new Malformed(container, name, "is in resources.requests only; put it in resources.limits"));
        }
        String request = container.requests().getOrDefault(name, limit);
        Optional<BigDecimal> number = Quantities.parse(limit);
        Optional<BigDecimal> requested = request.equals(limit) ? number : Quantities.parse(request);
        Optional<String> problem = problem(limit, number).or(() -> problem(request, requested));
        if (problem.isPresent()) {
            return Optional.of(new Malformed(container, name, problem.get()));
        }
        int quantity = number.orElseThrow().intValue();
        if (requested.orElseThrow().intValue() != quantity) {
            return Optional.of(new Malformed(
                    container,
                    name,
                    "has the request %s and the limit %s; make them equal, or give only the limit"
                            .formatted(request, limit)));
        }
        return switch (catalog.findResource(name)) {
            case Lookup.Unknown(String why) when quantity > 0 -> Optional.of(new Unknown(container, name, why));
            case Found found
            when quantity > 0 || found.offer().isByPercent() ->
                Optional.of(new Known(container, name, found, quantity));
            default -> Optional.empty();
        };
    }

    private static Optional<String> problem(String quantity, Optional<BigDecimal> parsed) {
        Optional<BigDecimal> number = parsed.map(BigDecimal::stripTrailingZeros);
        String shown = number.map(BigDecimal::toPlainString).orElse(quantity);
        if (number.isEmpty() || number.get().signum() < 0 || number.get().scale() > 0) {
            return Optional.of(
                    "is %s, but must be a whole number; for part of a GPU, ask for a partition or for a name that ends in -percent"
                            .formatted(shown));
        }
        return number.get().compareTo(BigDecimal.valueOf(Short.MAX_VALUE)) > 0
                ? Optional.of("is %s, far more than any node has".formatted(shown))
                : Optional.empty();
    }
}

package io.kerf.controller.admission;

import io.kerf.api.Names;
import io.kerf.api.device.Strategy;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Catalog.Lookup;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.gpuclass.ShareSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What one container asks for.
 *
 * @param resources the names by which it asks, as it spells them
 * @param quantities by offer: two spellings of one name add up
 */
record Wishes(Container container, List<String> resources, Map<Found, Integer> quantities) {
    static Wishes read(Container container, Catalog catalog, Predicate<String> isForeign) throws Refusal {
        List<String> resources = new ArrayList<>();
        Map<Found, Integer> quantities = new LinkedHashMap<>();
        for (String resource : container.resourceNames()) {
            if (!mayBeOurs(resource, catalog) || isForeign.test(resource)) {
                continue;
            }
            int quantity = container.quantity(resource);
            // No devices of a kind is no wish, as charts write it for "off", and it stays: a LimitRange with a maximum
            // wants a limit in every container. No percent of a GPU is a mistake.
            switch (catalog.findResource(resource)) {
                case Lookup.Unknown(String message)
                when quantity > 0 -> throw container.refusal(resource, "is unknown: " + message);
                case Found found
                when quantity > 0 || found.offer().isByPercent() -> {
                    resources.add(resource);
                    quantities.merge(found, quantity, Integer::sum);
                }
                default -> {}
            }
        }
        return new Wishes(container, resources, quantities);
    }

    static boolean mayBeOurs(String resource, Catalog catalog) {
        if (resource.startsWith(Container.IMPLICIT_PREFIX)) {
            return catalog.offers().stream()
                    .anyMatch(offer -> resource.equals(Container.IMPLICIT_PREFIX + offer.name()));
        }
        return resource.startsWith(Names.RESOURCE_PREFIX)
                || catalog.vendorNames().covers(resource);
    }

    /** Refuses what one container cannot have, and returns the warnings. */
    List<String> check() throws Refusal {
        List<String> warnings = new ArrayList<>();
        int partitions = 0;
        for (Map.Entry<Found, Integer> wish : quantities.entrySet()) {
            Found found = wish.getKey();
            if (found.offer().share() != null) {
                warnings.addAll(checkShare(found, wish.getValue()));
            }
            partitions += found.offer().shape().isPartition() ? devices(found, wish.getValue()) : 0;
        }
        if (partitions > 1) {
            warnings.add(Amounts.severalPartitions(container.toString(), partitions));
        }
        return warnings;
    }

    /** Adds to the demands of the containers that start before this one. */
    void addTo(Map<String, Demand> demands) {
        quantities.forEach((found, quantity) -> {
            var none = new Demand(found.offer(), found.supplies(), percent(found, quantity), List.of());
            String kind = found.offer().name() + " " + none.percent();
            demands.put(kind, demands.getOrDefault(kind, none).and(container, devices(found, quantity)));
        });
    }

    private List<String> checkShare(Found found, int quantity) throws Refusal {
        String resource = found.offer().resourceName();
        if (found.offer().isByPercent() && (quantity < 1 || quantity > 100)) {
            throw container.refusal(
                    resource, "is %d, but a percent of one device must be 1 to 100".formatted(quantity));
        }
        if (!found.offer().isByPercent() && quantity > 1) {
            throw container.refusal(
                    resource,
                    "is %d, but a container can have one share of a class; for a larger one, use a name that ends in -percent"
                            .formatted(quantity));
        }
        if (found.offer().strategy() != Strategy.MPS) {
            return List.of();
        }
        if (quantities.size() > 1) {
            String others = quantities.keySet().stream()
                    .filter(other -> !other.equals(found))
                    .map(other -> other.offer().resourceName())
                    .collect(Collectors.joining(", "));
            throw container.refusal(
                    resource,
                    "cannot go with %s: a process talks to one MPS daemon and sees only its device; use separate containers"
                            .formatted(others));
        }
        return container.volumeAt(SharedMemory.PATH).isPresent()
                ? List.of(container + ": MPS needs its daemon's /dev/shm, which replaces the volume mounted there")
                : List.of();
    }

    private static int devices(Found found, int quantity) {
        return found.offer().share() == null ? quantity : 1;
    }

    private static @Nullable Integer percent(Found found, int quantity) {
        ShareSpec share = found.offer().share();
        if (share == null) {
            return null;
        }
        return share.percent() == null ? quantity : share.percent();
    }
}

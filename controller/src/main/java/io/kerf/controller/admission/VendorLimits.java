package io.kerf.controller.admission;

import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.scheduler.SchedulerQuirk;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/**
 * What a pod asks for by a vendor's names.
 *
 * @param demands for the names that Kerf has
 * @param unknown whether it also has one that Kerf lacks
 * @param respelt whether it spells one otherwise than the scheduler knows it
 */
record VendorLimits(Catalog catalog, List<Demand> demands, boolean unknown, boolean respelt) {
    static VendorLimits of(JsonNode pod, Catalog catalog) throws Refusal {
        Map<String, Demand> byName = new TreeMap<>();
        boolean unknown = false;
        boolean respelt = false;
        for (Container container : Container.of(pod)) {
            for (String resource : container.resourceNames()) {
                if (!catalog.vendorNames().covers(resource) || container.quantity(resource) == 0) {
                    continue;
                }
                if (catalog.findResource(resource) instanceof Found found) {
                    String name = found.offer().resourceName();
                    var none = new Demand(found.offer(), found.supplies(), null, List.of());
                    byName.put(name, byName.getOrDefault(name, none).and(container, container.quantity(resource)));
                    respelt |= !name.equals(resource);
                } else {
                    unknown = true;
                }
            }
        }
        return new VendorLimits(catalog, List.copyOf(byName.values()), unknown, respelt);
    }

    /** Those that the scheduler will search Kerf's devices for, if the limits stay. */
    List<Demand> searched() {
        return demands.stream()
                .filter(demand -> !respelt
                        && demand.offer().isNative(catalog.features())
                        && !demand.supplies().isEmpty())
                .toList();
    }

    /** Those for which the scheduler would give an init container devices of its own. */
    List<Demand> inflated() {
        return searched().stream()
                .filter(demand -> demand.reusesDevices() && !schedulerLends(catalog))
                .toList();
    }

    static boolean schedulerLends(Catalog catalog) {
        return !catalog.features().has(SchedulerQuirk.INIT_DEVICES_NOT_REUSED);
    }

    double visits() {
        return Search.visits(searched().stream().map(this::search).toList());
    }

    /** Whether the scheduler would give the pod just what it asks for on Kerf's nodes. */
    boolean runNatively() {
        return searched().size() == demands.size() && inflated().isEmpty() && visits() <= Search.TIMEOUT;
    }

    // The scheduler does not search for more than a claim can hold.
    private Search search(Demand demand) {
        return Search.worst(
                demand.total() > Amounts.MAX_DEVICES ? 1 : demand.total(),
                demand.offer().shape(),
                demand.supplies(),
                Search.Form.plain(false, demand.asks().size(), catalog.features()));
    }
}

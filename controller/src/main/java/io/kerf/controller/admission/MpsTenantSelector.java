package io.kerf.controller.admission;

import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.api.state.Tenant;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.DeviceClasses;
import io.kerf.controller.webhook.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;

/**
 * Gives a claim for an MPS share the selector that keeps it off the devices of other {@link Tenant}s. It goes on the
 * claim, since only that has a namespace whoever wrote it and from whichever template.
 *
 * <p>A request that names no percent takes all 100, and so fits only a device without a tenant. It needs no selector,
 * nor does the claim that the scheduler makes of a limit.
 *
 * @param foreignClasses the hand-written DeviceClasses, and whether each may select Kerf's devices
 */
record MpsTenantSelector(Catalog catalog, Map<String, Boolean> foreignClasses) {
    /** The claim's namespace comes next. */
    static final String PREFIX = DeviceClasses.MPS_TENANT + " in [\"\", \"";

    static boolean isOne(String selector) {
        return selector.startsWith(PREFIX) && selector.indexOf(']', PREFIX.length()) == selector.length() - 1;
    }

    boolean knowsClassesOf(JsonNode claim) {
        return requests(claim).stream()
                .map(ClaimRequest::className)
                .allMatch(
                        name -> foreignClasses.containsKey(name) || catalog.find(name) instanceof Catalog.Lookup.Found);
    }

    /** One that the claim has already is replaced: it may be a copy from another namespace. */
    Verdict add(String namespace, JsonNode claim) {
        return new Verdict.Allowed(
                List.of(),
                requests(claim).stream()
                        .filter(request -> request.capacities().has(DeviceName.SHARE_PERCENT))
                        .flatMap(request ->
                                selector(namespace, request.className())
                                        .flatMap(selector -> set(request, selector))
                                        .stream())
                        .toList());
    }

    /** A manifest that is applied again lacks the selector, and the API server would take that for an edit. */
    static Verdict keep(JsonNode stored, JsonNode updated) {
        List<Verdict.Change> changes = new ArrayList<>();
        for (ClaimRequest request : requests(updated)) {
            requests(stored).stream()
                    .filter(before -> before.path().equals(request.path())
                            && !before.selectors().equals(request.selectors()))
                    .flatMap(before -> before.selectors().stream().filter(MpsTenantSelector::isOne))
                    .findAny()
                    .flatMap(selector -> set(request, selector))
                    .ifPresent(changes::add);
        }
        return new Verdict.Allowed(List.of(), changes);
    }

    private Optional<String> selector(String namespace, String className) {
        String own = PREFIX + new Tenant.Namespace(namespace).attribute();
        if (!foreignClasses.containsKey(className) && catalog.find(className) instanceof Catalog.Lookup.Found found) {
            var group = new Tenant.Group(found.offer().gpuClass().name());
            return Optional.of("%s\", \"%s\"]".formatted(own, group.attribute()))
                    .filter(_ -> found.offer().strategy() == Strategy.MPS);
        }
        return Optional.of(own + "\"]").filter(_ -> foreignClasses.getOrDefault(className, true));
    }

    private static Optional<Verdict.Change> set(ClaimRequest request, String selector) {
        JsonNode present = request.json().path("selectors");
        ArrayNode selectors = JsonNodeFactory.instance.arrayNode();
        present.valueStream()
                .filter(each -> !isOne(each.at("/cel/expression").asString("")))
                .forEach(selectors::add);
        selectors.addObject().putObject("cel").put("expression", selector);
        return Optional.of(new Verdict.Change("/spec/devices" + request.path() + "/selectors", selectors))
                .filter(_ -> !selectors.equals(present));
    }

    private static List<ClaimRequest> requests(JsonNode claim) {
        return ClaimRequest.of(claim.at("/spec/devices"));
    }
}

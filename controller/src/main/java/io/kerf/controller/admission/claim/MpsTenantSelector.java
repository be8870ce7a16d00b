package io.kerf.controller.admission.claim;

import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.api.state.Tenant;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.AdmissionResponse.PatchOperation;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.DeviceClasses;
import io.kerf.controller.gpuclass.HandWrittenClass;
import io.kerf.controller.gpuclass.HandWrittenClasses;
import java.util.ArrayList;
import java.util.List;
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
 */
public record MpsTenantSelector(Catalog catalog, HandWrittenClasses handWritten) {
    /** The claim's namespace comes next. */
    public static final String PREFIX = DeviceClasses.MPS_TENANT + " in [\"\", \"";

    static boolean isOne(String selector) {
        return selector.startsWith(PREFIX) && selector.indexOf(']', PREFIX.length()) == selector.length() - 1;
    }

    /** One that the claim has already is replaced: it may be a copy from another namespace. */
    public AdmissionResponse add(String namespace, JsonNode claim) {
        return AdmissionResponse.change(ClaimSummary.parse(claim).requests().stream()
                .filter(request -> request.capacities().containsKey(DeviceName.SHARE_PERCENT))
                .flatMap(request ->
                        selector(namespace, request.className())
                                .flatMap(selector -> set(claim, request, selector))
                                .stream())
                .toList());
    }

    /** A manifest that is applied again lacks the selector, and the API server would take that for an edit. */
    public static AdmissionResponse keep(JsonNode stored, JsonNode updated) {
        List<ClaimRequest> before = ClaimSummary.parse(stored).requests();
        List<PatchOperation> patch = new ArrayList<>();
        for (ClaimRequest request : ClaimSummary.parse(updated).requests()) {
            before.stream()
                    .filter(same -> same.path().equals(request.path())
                            && !same.selectors().equals(request.selectors()))
                    .flatMap(same -> same.selectors().stream().filter(MpsTenantSelector::isOne))
                    .findAny()
                    .flatMap(selector -> set(updated, request, selector))
                    .ifPresent(patch::add);
        }
        return AdmissionResponse.change(patch);
    }

    private Optional<String> selector(String namespace, String className) {
        String own = PREFIX + new Tenant.Namespace(namespace).attribute();
        Optional<HandWrittenClass> written = handWritten.named(className);
        if (written.isEmpty() && catalog.find(className) instanceof Catalog.Lookup.Found found) {
            var group = new Tenant.Group(found.offer().gpuClass().name());
            return Optional.of("%s\", \"%s\"]".formatted(own, group.attribute()))
                    .filter(_ -> found.offer().strategy() == Strategy.MPS);
        }
        return Optional.of(own + "\"]")
                .filter(_ -> written.map(HandWrittenClass::maySelectOurs).orElse(true));
    }

    private static Optional<PatchOperation> set(JsonNode claim, ClaimRequest request, String selector) {
        String path = request.path() + "/selectors";
        ArrayNode selectors = JsonNodeFactory.instance.arrayNode();
        claim.at(path)
                .valueStream()
                .filter(each -> !isOne(each.at("/cel/expression").asString("")))
                .forEach(selectors::add);
        selectors.addObject().putObject("cel").put("expression", selector);
        return Optional.of(new PatchOperation(path, selectors)).filter(_ -> !selectors.equals(claim.at(path)));
    }
}

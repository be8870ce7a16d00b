package io.kerf.controller.admission;

import io.kerf.kube.resource.Quantities;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * A container of a pod under review.
 *
 * @param path its JSON pointer in the pod
 * @param lasting whether it runs for the pod's whole life; an ordinary init container hands its devices on
 */
record Container(String path, JsonNode json, boolean lasting) {
    /** From Kubernetes 1.35, a pod can ask for any DeviceClass under this prefix. */
    static final String IMPLICIT_PREFIX = "deviceclass.resource.kubernetes.io/";

    /** In the order in which they start. */
    static List<Container> of(JsonNode pod) {
        List<Container> containers = new ArrayList<>();
        for (String list : List.of("initContainers", "containers")) {
            JsonNode items = pod.path("spec").path(list);
            for (int i = 0; i < items.size(); i++) {
                JsonNode json = items.path(i);
                boolean sidecar = json.path("restartPolicy").asString("").equals("Always");
                containers.add(new Container("/spec/" + list + "/" + i, json, list.equals("containers") || sidecar));
            }
        }
        return containers;
    }

    JsonNode resources() {
        return json.path("resources");
    }

    Optional<String> volumeAt(String path) {
        return json.path("volumeMounts")
                .valueStream()
                .filter(mount -> mount.path("mountPath")
                        .asString("")
                        .replaceAll("/+$", "")
                        .equals(path))
                .map(mount -> mount.path("name").asString(""))
                .findAny();
    }

    boolean mounts(String volume) {
        return json.path("volumeMounts").findValuesAsString("name").contains(volume);
    }

    /** The resources that it names, as it spells them. */
    List<String> resourceNames() {
        return Stream.of("limits", "requests")
                .flatMap(field -> resources().path(field).propertyNames().stream())
                .distinct()
                .sorted()
                .toList();
    }

    /** The quantity of a resource, held to the rules of any extended resource. */
    int quantity(String resource) throws Refusal {
        JsonNode limit = resources().path("limits").path(resource);
        JsonNode request = resources().path("requests").path(resource);
        if (limit.isMissingNode()) {
            throw refusal(resource, "is in resources.requests only; put it in resources.limits");
        }
        int quantity = wholeNumber(resource, limit);
        if (!request.isMissingNode() && wholeNumber(resource, request) != quantity) {
            throw refusal(
                    resource,
                    "has the request %s and the limit %s; make them equal, or give only the limit"
                            .formatted(request.asString(), limit.asString()));
        }
        return quantity;
    }

    Refusal refusal(String resource, String problem) {
        return new Refusal("%s: %s %s".formatted(this, resource, problem));
    }

    @Override
    public String toString() {
        return "container \"" + json.path("name").asString("") + "\"";
    }

    private int wholeNumber(String resource, JsonNode quantity) throws Refusal {
        Optional<BigDecimal> amount = Quantities.parse(quantity.asString("")).map(BigDecimal::stripTrailingZeros);
        String shown = amount.map(BigDecimal::toPlainString).orElse(quantity.asString(""));
        if (amount.isEmpty() || amount.get().signum() < 0 || amount.get().scale() > 0) {
            throw refusal(
                    resource,
                    "is %s, but must be a whole number; for part of a GPU, ask for a partition or for a name that ends in -percent"
                            .formatted(shown));
        }
        if (amount.get().compareTo(BigDecimal.valueOf(Short.MAX_VALUE)) > 0) {
            throw refusal(resource, "is %s, far more than any node has".formatted(shown));
        }
        return amount.get().intValueExact();
    }
}

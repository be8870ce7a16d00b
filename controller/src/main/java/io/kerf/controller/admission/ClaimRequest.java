package io.kerf.controller.admission;

import io.kerf.controller.gpuclass.GpuResource;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/**
 * A request of a hand-written claim, or one of its alternatives.
 *
 * @param name {@code request} or {@code request/alternative}
 * @param path its JSON pointer below {@code devices}
 */
record ClaimRequest(String name, String path, JsonNode json) {
    static List<ClaimRequest> of(JsonNode devices) {
        List<ClaimRequest> requests = new ArrayList<>();
        for (int i = 0; i < devices.path("requests").size(); i++) {
            JsonNode request = devices.path("requests").path(i);
            String name = request.path("name").asString("");
            if (request.has("exactly")) {
                requests.add(new ClaimRequest(name, "/requests/" + i + "/exactly", request.path("exactly")));
            }
            for (int j = 0; j < request.path("firstAvailable").size(); j++) {
                JsonNode each = request.path("firstAvailable").path(j);
                requests.add(new ClaimRequest(
                        name + "/" + each.path("name").asString(""), "/requests/" + i + "/firstAvailable/" + j, each));
            }
        }
        return requests;
    }

    /** How many devices of the offer a claim may get, as a quota counts them. */
    static long devices(JsonNode claim, GpuResource offer) {
        return of(claim.at("/spec/devices")).stream()
                .filter(request -> request.className().equals(offer.name()))
                .collect(Collectors.toMap(
                        ClaimRequest::parent,
                        request -> request.wantsAll() ? Amounts.MAX_DEVICES : request.count(),
                        Math::max))
                .values()
                .stream()
                .mapToLong(Long::longValue)
                .sum();
    }

    String parent() {
        return name.replaceFirst("/.*", "");
    }

    boolean isAlternative() {
        return !name.equals(parent());
    }

    String className() {
        return json.path("deviceClassName").asString("");
    }

    boolean isConfiguredBy(JsonNode config) {
        JsonNode named = config.path("requests");
        return named.isEmpty()
                || named.valueStream()
                        .map(each -> each.asString(""))
                        .anyMatch(each -> each.equals(name) || each.equals(parent()));
    }

    List<String> selectors() {
        return json.path("selectors")
                .valueStream()
                .map(each -> each.at("/cel/expression").asString(""))
                .toList();
    }

    boolean wantsAll() {
        return json.path("allocationMode").asString("").equals("All");
    }

    long count() {
        return json.path("count").asLong(1);
    }

    JsonNode capacities() {
        return json.path("capacity").path("requests");
    }

    @Override
    public String toString() {
        return "request \"" + name + "\"";
    }
}

package io.kerf.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * What tests poll for and clean up, without a start of kubectl each time, which would take most of a run's processor
 * time. A read is empty for a kind or a flag that is not known here, and is then left to kubectl.
 */
final class Api {
    private static final Map<String, String> COLLECTIONS = Map.ofEntries(
            Map.entry("nodes", "/api/v1"),
            Map.entry("namespaces", "/api/v1"),
            Map.entry("pods", "/api/v1/namespaces/%s"),
            Map.entry("events", "/api/v1/namespaces/%s"),
            Map.entry("serviceaccounts", "/api/v1/namespaces/%s"),
            Map.entry("persistentvolumeclaims", "/api/v1/namespaces/%s"),
            Map.entry("configmaps", "/api/v1/namespaces/%s"),
            Map.entry("secrets", "/api/v1/namespaces/%s"),
            Map.entry("resourcequotas", "/api/v1/namespaces/%s"),
            Map.entry("daemonsets", "/apis/apps/v1/namespaces/%s"),
            Map.entry("deployments", "/apis/apps/v1/namespaces/%s"),
            Map.entry("jobs", "/apis/batch/v1/namespaces/%s"),
            Map.entry("leases", "/apis/coordination.k8s.io/v1/namespaces/%s"),
            Map.entry("deviceclasses", "/apis/resource.k8s.io/v1"),
            Map.entry("resourceslices", "/apis/resource.k8s.io/v1"),
            Map.entry("resourceclaims", "/apis/resource.k8s.io/v1/namespaces/%s"),
            Map.entry("resourceclaimtemplates", "/apis/resource.k8s.io/v1/namespaces/%s"),
            Map.entry("gpuclasses", "/apis/gpu.deckhouse.io/v1alpha1"),
            Map.entry("physicalgpus", "/apis/gpu.deckhouse.io/v1alpha1"));
    private static final Map<String, String> SELECTORS =
            Map.of("-l", "labelSelector", "--selector", "labelSelector", "--field-selector", "fieldSelector");
    private static final String IN_BACKGROUND = "?propagationPolicy=Background";

    private final ApiProxy proxy;
    private final String namespace;

    Api(ApiProxy proxy, String namespace) {
        this.proxy = proxy;
        this.namespace = namespace;
    }

    Optional<JsonNode> get(String kind, String name) {
        return collection(kind).map(path -> withoutManagedFields(json("GET", path + "/" + name, "")));
    }

    Optional<List<JsonNode>> list(String kind, String... flags) {
        return collection(kind)
                .flatMap(path -> query(flags).map(query -> json("GET", path + query, "")))
                .map(list -> list.path("items")
                        .valueStream()
                        .map(Api::withoutManagedFields)
                        .toList());
    }

    boolean hasGroup(String name) {
        return json("GET", "/apis", "")
                .path("groups")
                .valueStream()
                .anyMatch(group -> group.path("name").asString().equals(name));
    }

    String logs(String pod, String container) {
        return proxy.send("GET", "%s/%s/log?container=%s".formatted(known("pods"), pod, container), "");
    }

    JsonNode create(String kind, String object) {
        return json("POST", known(kind), object);
    }

    /** Does not wait. */
    void delete(String kind, String name) {
        proxy.send("DELETE", known(kind) + "/" + name + IN_BACKGROUND, "");
    }

    /** Does not wait. A pod that is deleted while it starts misses the signal, so the grace period is short. */
    void deleteAll(String kind) {
        proxy.send("DELETE", known(kind) + IN_BACKGROUND + "&gracePeriodSeconds=1", "");
    }

    private JsonNode json(String method, String path, String body) {
        return JsonMapper.shared().readTree(proxy.send(method, path, body));
    }

    private String known(String kind) {
        return collection(kind).orElseThrow();
    }

    private Optional<String> collection(String kind) {
        return Stream.of(kind, kind + "s", kind + "es")
                .filter(COLLECTIONS::containsKey)
                .findFirst()
                .map(plural -> COLLECTIONS.get(plural).formatted(namespace) + "/" + plural);
    }

    private static Optional<String> query(String... flags) {
        var query = new StringJoiner("&", "?", "");
        var words = List.of(flags).iterator();
        while (words.hasNext()) {
            String[] flag = words.next().split("=", 2);
            if (!SELECTORS.containsKey(flag[0])) {
                return Optional.empty();
            }
            query.add(
                    SELECTORS.get(flag[0]) + "=" + URLEncoder.encode(flag.length > 1 ? flag[1] : words.next(), UTF_8));
        }
        return Optional.of(query.toString());
    }

    /** As kubectl prints it. */
    private static JsonNode withoutManagedFields(JsonNode object) {
        ((ObjectNode) object.path("metadata")).remove("managedFields");
        return object;
    }
}

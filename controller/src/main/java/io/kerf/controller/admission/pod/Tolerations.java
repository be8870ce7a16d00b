package io.kerf.controller.admission.pod;

import io.kerf.controller.admission.AdmissionResponse.PatchOperation;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.VendorNames;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;

/** What a pod that asks for Kerf's devices is given, so that the taints of GPU nodes keep only other pods away. */
public record Tolerations(List<JsonNode> given) {
    public static final Tolerations NONE = new Tolerations(List.of());

    /** Reads a JSON array of tolerations. Each needs a key, since one without would tolerate every taint. */
    public static Tolerations parse(String json) {
        JsonNode array;
        try {
            array = JsonMapper.shared().readTree(json);
        } catch (JacksonException e) {
            throw new IllegalArgumentException("tolerations must be JSON: " + e.getOriginalMessage(), e);
        }
        if (!array.isArray() || array.valueStream().anyMatch(each -> key(each).isEmpty())) {
            throw new IllegalArgumentException("tolerations must be an array of objects that each have a key");
        }
        return new Tolerations(array.valueStream().toList());
    }

    /**
     * Nodes are usually tainted with the name of their GPUs. That of a {@linkplain VendorNames#single single name} counts
     * once Kerf serves it, unless no toleration is to be given at all.
     */
    public Tolerations withTaintsOf(Catalog catalog) {
        Stream<JsonNode> more = catalog.vendorNames().stream()
                .filter(names -> names.isSingle()
                        && given.stream().noneMatch(each -> key(each).equals(names.gpu())))
                .map(names -> JsonNodeFactory.instance
                        .objectNode()
                        .put("key", names.gpu())
                        .put("operator", "Exists")
                        .put("effect", "NoSchedule"));
        return given.isEmpty()
                ? this
                : new Tolerations(Stream.concat(given.stream(), more).toList());
    }

    /** Nothing is added for a key that the pod names itself: its author may have meant to tolerate less. */
    public List<PatchOperation> patchFor(JsonNode pod) {
        List<JsonNode> own = pod.at("/spec/tolerations").valueStream().toList();
        List<JsonNode> missing = missingFrom(pod);
        if (missing.isEmpty()) {
            return List.of();
        }
        ArrayNode all = JsonNodeFactory.instance.arrayNode().addAll(own).addAll(missing);
        return List.of(new PatchOperation("/spec/tolerations", all));
    }

    /** Whether a stored toleration is one that this manifest would be given. */
    boolean isGiven(JsonNode stored, JsonNode pod) {
        return missingFrom(pod).stream()
                .anyMatch(wanted ->
                        key(wanted).equals(key(stored)) && effect(wanted).equals(effect(stored)));
    }

    private List<JsonNode> missingFrom(JsonNode pod) {
        return given.stream()
                .filter(wanted -> pod.at("/spec/tolerations").valueStream().noneMatch(own -> settles(own, wanted)))
                .toList();
    }

    private static boolean settles(JsonNode own, JsonNode wanted) {
        if (key(own).isEmpty()) {
            return effect(own).isEmpty() || effect(own).equals(effect(wanted));
        }
        return key(own).equals(key(wanted));
    }

    private static String key(JsonNode toleration) {
        return toleration.path("key").asString("");
    }

    private static String effect(JsonNode toleration) {
        return toleration.path("effect").asString("");
    }
}

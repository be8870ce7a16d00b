package io.kerf.e2e.harness;

import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** kubectl, for a whole cluster or for one namespace. Methods not named {@code try...} assert success. */
public interface Kubectl {
    Result tryKubectl(String input, List<String> arguments);

    default Result kubectl(String... arguments) {
        return tryKubectl("", List.of(arguments)).succeeded();
    }

    /** {@code kubectl wait}, for as long as any other wait. */
    default void waitFor(String... arguments) {
        kubectl(Stream.concat(
                        Stream.of("wait", "--timeout=" + Waiting.PATIENCE.toSeconds() + "s"), Stream.of(arguments))
                .toArray(String[]::new));
    }

    default Result tryApply(String yaml) {
        return tryKubectl(yaml, List.of("apply", "-f", "-"));
    }

    default Result apply(String yaml) {
        return tryApply(yaml).succeeded();
    }

    default JsonNode get(String kind, String name) {
        return kubectl("get", kind, name, "-o", "json").json();
    }

    default List<JsonNode> list(String kind, String... flags) {
        String[] arguments = Stream.concat(Stream.of("get", kind, "-o", "json"), Stream.of(flags))
                .toArray(String[]::new);
        return kubectl(arguments).json().path("items").valueStream().toList();
    }

    default List<String> names(String kind, String... flags) {
        return list(kind, flags).stream().map(Kubectl::nameOf).toList();
    }

    static String nameOf(JsonNode object) {
        return object.at("/metadata/name").asString();
    }

    /** The object's condition of that type, or a missing node. */
    static JsonNode condition(JsonNode object, String type) {
        return object.at("/status/conditions")
                .valueStream()
                .filter(condition -> condition.path("type").asString().equals(type))
                .findFirst()
                .orElse(MissingNode.getInstance());
    }
}

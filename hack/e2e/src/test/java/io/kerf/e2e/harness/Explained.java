package io.kerf.e2e.harness;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import tools.jackson.databind.JsonNode;

/** What Kerf told a waiting pod. */
public record Explained(String message) {
    /** Waits until {@code kubectl describe pod} shows the reason. */
    public static Explained await(Namespace namespace, String pod, String reason) {
        eventually(() -> assertThat(events(namespace, pod))
                .map(each -> each.path("reason").asString())
                .contains(reason));
        eventually(() -> assertThat(namespace.kubectl("describe", "pod", pod).lines())
                .anyMatch(line -> line.matches(" +Warning +" + reason + " .* kerf-controller +Waiting for .*")));
        JsonNode event = events(namespace, pod).stream()
                .filter(each -> each.path("reason").asString().equals(reason))
                .findFirst()
                .orElseThrow();
        return new Explained(event.path("message").asString());
    }

    /** The controller's Events on a pod. */
    public static List<JsonNode> events(Namespace namespace, String pod) {
        return namespace.list("events", "--field-selector=source=kerf-controller,involvedObject.name=" + pod);
    }
}

package io.kerf.e2e.harness;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import tools.jackson.databind.JsonNode;

/** What a node's ResourceSlices offer the scheduler. They lag behind the pods, the GPUs and the classes. */
public record Slices(Cluster cluster, String node) {
    /**
     * For a node of {@link SideBySide#CLUSTER}, and a test that depends on which device a pod gets. For some seconds after
     * the last test, its shares still hide what overlaps them, and its GPUs may change places.
     */
    public void awaitIdle() {
        eventually(() -> assertThat(wholeGpus())
                .map(device -> device.path("name").asString())
                .as("the whole GPUs of %s", node)
                .hasSize(2)
                .isSorted());
    }

    /** For a new class that names its GPUs, on a node that no other such class covers. */
    public void awaitSelected() {
        eventually(() -> assertThat(wholeGpus())
                .isNotEmpty()
                .allMatch(device -> device.path("attributes").has("selection.gpu.deckhouse.io/set0")));
    }

    private List<JsonNode> wholeGpus() {
        return cluster.list("resourceslices", "--field-selector=spec.nodeName=" + node).stream()
                .flatMap(slice -> slice.at("/spec/devices").valueStream())
                .filter(device ->
                        device.at("/attributes/deviceType/string").asString("").equals("physical"))
                .toList();
    }
}

package io.kerf.e2e.harness;

import static io.kerf.e2e.harness.Waiting.eventually;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/** The layout of the node, as its administrator handles it. */
public record Layouts(Cluster cluster) {
    public static final String SMALL = "7 x 1g.10gb";
    public static final String HALVES = "2 x 3g.40gb";
    public static final String BALANCED = "2 x 1g.10gb + 1 x 2g.20gb + 1 x 3g.40gb";

    public void request(String layout) {
        cluster.kubectl("label", "node", cluster.nodeName(), "nvidia.com/mig.config=" + layout, "--overwrite");
    }

    /** The GPUs are read once, right after the state: by then it must be true. */
    public void apply(String layout, String... shapes) {
        request(layout);
        await(layout, "success");
        assertThat(shapes()).containsExactly(shapes);
    }

    public void await(String layout, String state) {
        eventually(() -> assertThat(answer()).as("after %s", failures()).isEqualTo(layout + " " + state));
    }

    private String answer() {
        JsonNode labels = cluster.get("node", cluster.nodeName()).at("/metadata/labels");
        return (labels.path("gpu.deckhouse.io/layout").asString("") + " "
                        + labels.path("nvidia.com/mig.config.state").asString(""))
                .strip();
    }

    public List<String> failures() {
        return cluster
                .list("events", "--field-selector=reason=LayoutFailed,involvedObject.name=" + cluster.nodeName())
                .stream()
                .map(event -> event.path("message").asString())
                .toList();
    }

    public void define(String file) {
        cluster.kerf().kubectl("delete", "configmap", "custom-mig-config", "--ignore-not-found");
        cluster.kerf().kubectl("create", "configmap", "custom-mig-config", "--from-file=" + file);
    }

    /** Each GPU's partitions by the simulator's word, or {@code whole} with MIG off. */
    public List<String> shapes() {
        return cluster.exec("gpusim", "status")
                .json()
                .path("gpus")
                .valueStream()
                .map(Layouts::shape)
                .toList();
    }

    private static String shape(JsonNode gpu) {
        if (!gpu.path("migCurrent").asBoolean(false)) {
            return "whole";
        }
        return gpu
                .path("instances")
                .valueStream()
                .collect(groupingBy(instance -> instance.path("profile").asString(), TreeMap::new, counting()))
                .entrySet()
                .stream()
                .map(count -> count.getValue() + " x " + count.getKey())
                .collect(joining(" + "));
    }

    /** Leaves the GPUs whole, and the label one that Kerf has set. */
    public void reset() {
        request("all-disabled");
        await("all-disabled", "success");
        cluster.kubectl("label", "node", cluster.nodeName(), "nvidia.com/mig.config-");
        cluster.kerf().kubectl("delete", "configmap", "custom-mig-config", "--ignore-not-found");
        eventually(() -> assertThat(cluster.get("node", cluster.nodeName())
                        .at("/metadata/labels")
                        .path("nvidia.com/mig.config")
                        .asString(""))
                .isEqualTo("all-disabled"));
        await("all-disabled", "success");
    }
}

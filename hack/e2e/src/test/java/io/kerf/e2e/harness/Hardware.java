package io.kerf.e2e.harness;

import static io.kerf.e2e.harness.Waiting.eventually;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Listing.Partition;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** A node's GPUs, as the simulator knows them. Nothing here takes Kerf's word. GPUs are named by UUID. */
public final class Hardware {
    private final Node node;

    Hardware(Node node) {
        this.node = node;
    }

    public List<String> gpus() {
        return status().map(gpu -> gpu.path("uuid").asString()).toList();
    }

    /** The first GPU of a model, spelt as in {@code --gpus}. */
    public String gpu(String model) {
        return status().filter(gpu -> gpu.path("model").asString().equals(model))
                .map(gpu -> gpu.path("uuid").asString())
                .findFirst()
                .orElseThrow();
    }

    /** Includes a GPU instance with no compute instance, which nvidia-smi would not list; its UUID is empty. */
    public List<Partition> partitions() {
        return partitionsOf(status());
    }

    public List<Partition> partitions(String uuid) {
        return partitionsOf(status().filter(gpu -> gpu.path("uuid").asString().equals(uuid)));
    }

    private static List<Partition> partitionsOf(Stream<JsonNode> gpus) {
        return gpus.flatMap(gpu -> gpu.path("instances").valueStream())
                .map(instance -> new Partition(
                        instance.path("profile").asString(),
                        instance.at("/computeInstances/0/uuid").asString("")))
                .toList();
    }

    public void awaitNoPartitions() {
        eventually(() -> assertThat(partitions()).isEmpty());
    }

    /** The process ids of the MPS control daemons. */
    public List<Long> mpsDaemons() {
        return node.exec("gpusim", "status")
                .json()
                .path("mpsDaemons")
                .valueStream()
                .map(daemon -> daemon.path("pid").asLong())
                .toList();
    }

    public List<String> timeSlices() {
        return status().map(gpu -> gpu.path("timeslice").asString()).toList();
    }

    /** Waits until every GPU is as it was when the machine started. */
    public void awaitUntouched() {
        eventually(() -> {
            assertThat(mpsDaemons()).isEmpty();
            assertThat(status()).allSatisfy(gpu -> {
                assertThat(gpu.path("instances")).isEmpty();
                assertThat(List.of("migCurrent", "computeMode", "timeslice"))
                        .map(field -> gpu.path(field).asString("false"))
                        .containsExactly("false", "Default", "Default");
            });
        });
    }

    /** How often each NVML call that can change a GPU has been made. */
    public Map<String, Long> changes() {
        return node.exec("gpusim", "calls")
                .json()
                .propertyStream()
                .filter(call -> call.getKey().matches("(Device|GpuInstance|ComputeInstance)(Set|Create|Destroy).*"))
                .collect(toMap(Map.Entry::getKey, call -> call.getValue().asLong()));
    }

    private Stream<JsonNode> status() {
        return node.exec("gpusim", "status").json().path("gpus").valueStream();
    }
}

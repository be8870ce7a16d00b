package io.kerf.controller.slices;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.kerf.controller.Fixtures;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.Features.Gate;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.NodeInventory;
import io.kerf.controller.snapshot.NodeSnapshot;
import io.kerf.kube.resource.Claim;
import io.kerf.kube.runtime.Clients;
import io.kerf.kube.v1alpha1.GPUClass;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Each directory holds a node and the slices that it gets. Running pods rely on the names of the devices, on their
 * tokens and on the annotations, which are those that 6dc83f3 publishes.
 */
class SlicePlanTest {
    private static final KubernetesSerialization JSON = Clients.serialization();

    static List<Path> cases() throws IOException {
        try (Stream<Path> directories = Files.list(Path.of("src/test/resources/slices"))) {
            return directories.sorted().toList();
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void aNodeGetsTheExpectedSlices(Path directory) throws IOException {
        assertThat(slicesOf(directory)).isEqualTo(read(directory.resolve("out-resourceslices.yaml")));
    }

    static JsonNode slicesOf(Path directory) throws IOException {
        JsonNode cluster = read(directory.resolve("in-cluster.yaml"));
        var features = new Features(
                cluster.path("minor").asInt(),
                cluster.path("patch").asInt(),
                cluster.path("gates")
                        .valueStream()
                        .map(gate -> Gate.valueOf(gate.asString()))
                        .collect(Collectors.toSet()));
        var node = new NodeSnapshot(
                "node-1",
                NodeInventory.of(readAll(directory.resolve("in-physicalgpus.yaml"), PhysicalGPU.class)),
                readAll(directory.resolve("in-claims.yaml"), Claim.class).stream()
                        .map(AllocatedClaim::of)
                        .toList(),
                NodeSnapshot.Status.IN_SERVICE);
        Catalog catalog = Fixtures.catalog(
                features,
                node.gpus(),
                readAll(directory.resolve("in-gpuclasses.yaml"), GPUClass.class).toArray(GPUClass[]::new));

        var scheduling = new Scheduling(cluster.path("partitionable").asBoolean(true), false);

        SlicePlan plan = SlicePlan.of(node, catalog, scheduling, List.of(), SlicePlan.Clocks.EMPTY, Instant.EPOCH);

        return JsonMapper.shared()
                .readTree(
                        JSON.asJson(plan.inputs().update(node.name(), List.of()).creates()));
    }

    private static <T> List<T> readAll(Path file, Class<T> type) throws IOException {
        return read(file)
                .valueStream()
                .map(item -> JSON.convertValue(item, type))
                .toList();
    }

    private static JsonNode read(Path file) throws IOException {
        return JsonMapper.shared()
                .valueToTree(new Load(LoadSettings.builder().build()).loadFromString(Files.readString(file)));
    }
}

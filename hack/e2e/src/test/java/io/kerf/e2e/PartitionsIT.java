package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.gpuClass;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Listing;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.SideBySide;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** GPUs of several models on one node, cut and made whole as demand changes. */
@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus h100:1,a100-40:1,a30:1,t4:1")
@Order(3)
class PartitionsIT {
    @SideBySide(ownNode = false)
    @ParameterizedTest(name = "{0}: {1}")
    @CsvSource({
        "h100, 3g.40gb 2g.20gb 1g.10gb 1g.10gb",
        "a100-40, 3g.20gb 2g.10gb 1g.5gb 1g.5gb",
        "a30, 2g.12gb 1g.6gb 1g.6gb"
    })
    void aGpuGoesWholeThenCutThenWhole(
            String model, String layout, Cluster cluster, Namespace namespace, Hardware hardware) {
        String gpu = poolOfOne(model, cluster, hardware);
        List<String> profiles = List.of(layout.split(" "));

        namespace.run("before", model, 1);
        assertThat(namespace.listing("before")).isEqualTo(Listing.ofWhole(List.of(gpu)));
        namespace.kubectl("delete", "pod", "before");

        List<Listing.Partition> held = new ArrayList<>();
        for (String profile : profiles) {
            String pod = "part-" + held.size();
            namespace.run(pod, model + "-" + profile.replace(".", ""), 1);
            Listing seen = namespace.listing(pod);
            assertThat(seen.gpus()).containsExactly(gpu);
            assertThat(seen.profiles()).containsExactly(profile);
            held.addAll(seen.partitions());
        }
        assertThat(hardware.partitions(gpu)).containsExactlyInAnyOrderElementsOf(held);

        namespace.run("after", model, 1);
        namespace.awaitUnschedulable("after");
        IntStream.range(0, held.size()).forEach(i -> namespace.kubectl("delete", "pod", "part-" + i, "--wait=false"));

        assertThat(namespace.listing("after")).isEqualTo(Listing.ofWhole(List.of(gpu)));
        assertThat(hardware.partitions(gpu)).isEmpty();
        // A GPU left in MIG mode lists the same, but runs no CUDA.
        namespace.kubectl("exec", "after", "--", "cuda-probe");
    }

    @Test
    void anEighthSmallPodWaitsUntilOneOfSevenEnds(Cluster cluster, Namespace namespace, Hardware hardware) {
        poolOfOne("h100", cluster, hardware);
        IntStream.rangeClosed(1, 7).forEach(i -> namespace.run("small-" + i, "h100-1g10gb", 1));
        assertThat(namespace.listings(7))
                .flatMap(Listing::partitions)
                .hasSize(7)
                .doesNotHaveDuplicates();

        namespace.run("eighth", "h100-1g10gb", 1);
        namespace.awaitUnschedulable("eighth");
        namespace.kubectl("delete", "pod", "small-3");

        assertThat(namespace.listing("eighth").profiles()).containsExactly("1g.10gb");
        assertThat(hardware.partitions()).hasSize(7);
    }

    @Test
    void aGpuWithoutMigIsServedWholeBesideACutOne(Cluster cluster, Namespace namespace, Hardware hardware) {
        String gpu = poolOfOne("t4", cluster, hardware);
        cluster.awaitDeviceClass("gpu-1g6gb");
        namespace.run("cut", "gpu-1g6gb", 1);
        namespace.run("whole", "t4", 1);

        assertThat(namespace.listing("cut").profiles()).containsExactly("1g.6gb");
        assertThat(namespace.listing("whole")).isEqualTo(Listing.ofWhole(List.of(gpu)));
        assertThat(cluster.names("deviceclasses"))
                .filteredOn(name -> name.startsWith("t4-"))
                .containsExactly("t4-memory");
    }

    /** Makes a class that is named after the model and holds only its GPU. */
    private static String poolOfOne(String model, Cluster cluster, Hardware hardware) {
        String uuid = hardware.gpu(model);
        String name = cluster.list("physicalgpus").stream()
                .filter(gpu -> gpu.at("/status/currentState/uuid").asString().equals(uuid))
                .map(Kubectl::nameOf)
                .findFirst()
                .orElseThrow();
        cluster.apply(gpuClass(model, "{names: [%s]}".formatted(name)));
        cluster.waitFor("gpuclass/" + model, "--for=condition=Ready");
        return uuid;
    }
}

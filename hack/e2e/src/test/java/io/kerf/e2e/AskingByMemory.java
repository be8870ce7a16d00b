package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.gpuClass;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Listing;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.Slices;
import io.kerf.e2e.harness.Testbed;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;

/** The class {@code sized}, over the H100s of the test's node and the T4 of another. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class AskingByMemory {
    /** Its pods may run on either node. */
    Namespace team;

    List<String> h100s;
    List<String> t4s;
    private String names;
    private Cluster small;

    @BeforeAll
    void addASmallerNode(Cluster cluster, Testbed testbed) {
        small = testbed.addNode("--gpus t4:1");
        eventually(() -> assertThat(small.get("node", small.nodeName())
                        .at("/metadata/labels")
                        .propertyNames())
                .as("by which a pod prefers this node")
                .anyMatch(label -> label.startsWith("device.gpu.deckhouse.io/")));
        h100s = cluster.node(cluster.nodeName()).hardware().gpus();
        t4s = small.node(small.nodeName()).hardware().gpus();
        List<String> gpus = new ArrayList<>(cluster.names("physicalgpus", cluster.gpuSelector()));
        gpus.addAll(small.names("physicalgpus", small.gpuSelector()));
        names = String.join(", ", gpus);
        team = Namespace.create(cluster);
    }

    @AfterAll
    void removeIt(Testbed testbed) {
        team.delete();
        testbed.removeNode(small.nodeName());
    }

    void createClass(Cluster cluster) {
        cluster.apply(gpuClass("sized", "{names: [%s]}".formatted(names)));
        cluster.waitFor("gpuclass/sized", "--for=condition=Ready");
        cluster.awaitDeviceClass("sized-memory");
        // Or the first pod would go to whichever node was published first.
        new Slices(cluster, cluster.nodeName()).awaitSelected();
        new Slices(small, small.nodeName()).awaitSelected();
    }

    Listing run(String size) {
        String pod = "ask-" + size.replace("Gi", "");
        String manifest = Manifests.pod(pod, "sized-memory", size);
        team.apply(manifest);
        Listing seen = team.listing(pod);
        assertThat(team.apply(manifest).out()).doesNotContain("created");
        return seen;
    }
}

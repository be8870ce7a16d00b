package io.kerf.e2e;

import static io.kerf.e2e.harness.Layouts.HALVES;
import static io.kerf.e2e.harness.Layouts.SMALL;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Layouts;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A label gives partitions to a cluster without alpha gates. */
@OnCluster(OnCluster.DEFAULT_GATES_CONTROL_PLANE)
class LayoutsIT {
    @AfterEach
    void reset(Cluster cluster) {
        new Layouts(cluster).reset();
    }

    @Test
    void aLabelCutsTheGpusAndTheNextEvictsTheirPod(Cluster cluster, Namespace namespace, Hardware hardware) {
        var layouts = new Layouts(cluster);
        layouts.await("all-disabled", "success");
        layouts.apply("all-1g.10gb", SMALL, SMALL);
        cluster.awaitDeviceClass("gpu-1g10gb");
        namespace.run("small", "gpu-1g10gb", 1);
        assertThat(namespace.listing("small").partitions()).hasSize(1).isSubsetOf(hardware.partitions());

        var changes = hardware.changes();
        layouts.request("all-1g.5gb");
        layouts.await("all-1g.5gb", "failed");
        eventually(() -> assertThat(layouts.failures())
                .anyMatch(cause -> cause.contains("all-1g.5gb failed: there is no such layout")));
        cluster.kerf().apply("""
                apiVersion: v1
                kind: ConfigMap
                metadata: {name: custom-mig-config}
                data:
                  config.yaml: |
                    version: v1
                    mig-configs: {crowded: [{devices: all, mig-enabled: true, mig-devices: {3g.40gb: 3}}]}
                """);
        layouts.request("crowded");
        layouts.await("crowded", "failed");
        eventually(() -> assertThat(layouts.failures())
                .anyMatch(cause -> cause.contains("line 2") && cause.contains("has no room")));
        assertThat(hardware.changes()).isEqualTo(changes);
        assertThat(namespace.names("pods")).containsExactly("small");

        layouts.apply("all-3g.40gb", HALVES, HALVES);
        eventually(() -> assertThat(namespace.list("events", "--field-selector=reason=LayoutChanging"))
                .hasSize(1));
        assertThat(cluster.kerf()
                        .get("configmap", "node-1-mig-config")
                        .at("/data/config.yaml")
                        .asString())
                .contains("all-balanced:");
    }
}

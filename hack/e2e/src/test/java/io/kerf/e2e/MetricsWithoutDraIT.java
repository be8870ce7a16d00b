package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.Prometheus;
import io.kerf.e2e.harness.Prometheus.Sample;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** What Prometheus sees in Device Plugin mode. */
@OnCluster(value = OnCluster.WITHOUT_DRA, node = "--gpus h100:1")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class MetricsWithoutDraIT {
    private static final String UTILIZATION = "DCGM_FI_DEV_GPU_UTIL";

    private Prometheus prometheus;

    @BeforeEach
    void startPrometheus(Cluster cluster) {
        cluster.exec("gpusim", "set", "0", "utilization=80");
        prometheus = new Prometheus(cluster);
    }

    @AfterEach
    void stopPrometheus() {
        prometheus.close();
    }

    @Test
    @Order(1)
    void aGpuCarriesItsPodAndCountsOnceWhenShared(Cluster cluster, Namespace namespace) {
        String ours = "namespace=\"%s\"".formatted(namespace.name());
        namespace.apply(pod("whole"));
        eventually(() -> assertThat(values(UTILIZATION + "{pod=\"whole\", container=\"main\", " + ours + "}"))
                .containsExactly(80.0));
        eventually(() -> assertThat(values("kerf_operation_duration_seconds_count{operation=\"prepare\"}"))
                .containsExactly(1.0));
        eventually(
                () -> assertThat(prometheus.query("ALERTS{severity!=\"info\"}")).isEmpty());

        namespace.kubectl("delete", "pod", "whole");
        eventually(() -> assertThat(prometheus.query("{" + ours + "}")).isEmpty());

        cluster.kubectl("label", "node", cluster.nodeName(), "pool=notebooks");
        eventually(() -> assertThat(cluster.get("node", cluster.nodeName())
                        .at("/status/allocatable/nvidia.com~1gpu")
                        .asString())
                .isEqualTo("4"));
        namespace.apply(pod("a").replace(Manifests.LIST_AND_STAY, "[cuda-probe, --alloc, '1024', --hold, forever]")
                + "---\n" + pod("b"));
        eventually(() -> assertThat(values("kerf_workload_gpus{pod=~\"a|b\", sharing=\"TimeSlicing\"}"))
                .containsExactly(0.5, 0.5));
        eventually(() -> assertThat(values("sort(kerf_workload_memory_used_bytes{pod=~\"a|b\"})"))
                .containsExactly(0.0, (double) (1 << 30)));
        eventually(() -> {
            assertThat(values(UTILIZATION)).containsExactly(80.0);
            assertThat(values(UTILIZATION + "{pod=\"\", " + ours + "}")).hasSize(1);
        });
    }

    @Test
    @Order(2)
    void maintenanceEndsTheReadingsAndFreesTheDriver(Cluster cluster) {
        String counters = "DCGM_FI_PROF_GR_ENGINE_ACTIVE";
        eventually(() -> assertThat(values(counters)).hasSize(1));

        cluster.kubectl("label", "node", cluster.nodeName(), "gpu.deckhouse.io/maintenance=true");
        eventually(() -> {
            assertThat(values("kerf_gpu_condition{reason=\"Maintenance\"}")).hasSize(1);
            assertThat(prometheus.query("{__name__=~\"DCGM.*\"}")).isEmpty();
        });
        cluster.exec("gpusim", "driver", "install", "590.48.01");

        cluster.kubectl("label", "node", cluster.nodeName(), "gpu.deckhouse.io/maintenance-");
        eventually(() -> assertThat(values(counters + "{DCGM_FI_DRIVER_VERSION=\"590.48.01\"}"))
                .hasSize(1));
    }

    private List<Double> values(String query) {
        return prometheus.query(query).stream().map(Sample::value).toList();
    }

    private static String pod(String name) {
        return Manifests.pod(name, "gpu", 1).replace("gpu.deckhouse.io/", "nvidia.com/");
    }
}

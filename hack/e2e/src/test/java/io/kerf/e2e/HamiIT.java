package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Listing;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.PluginNode;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Manifests that were written for HAMi, or for the replicas of NVIDIA's plugin. */
@OnCluster("--gpus h100:1,a100-40:1,a30:1,t4:1")
class HamiIT {
    private static final String PROBE = "[cuda-probe, --show, --hold, forever]";

    @Test
    void typesAndUuidsChooseTheGpuAndMemoryAloneGetsAMigDevice(Namespace namespace, Hardware hardware) {
        String typed = annotated("typed", "nvidia.com/gpu: 1", "nvidia.com/use-gputype: 'v100,a30'");
        namespace.apply(typed + "---\n"
                + annotated("named", "nvidia.com/gpu: 1", "nvidia.com/use-gpuuuid: " + hardware.gpu("t4")) + "---\n"
                + annotated("sized", "nvidia.com/gpumem: 3000", "nvidia.com/nouse-gputype: 'A30,T4,A100'"));

        assertThat(namespace.listing("typed")).isEqualTo(Listing.ofWhole(List.of(hardware.gpu("a30"))));
        assertThat(namespace.listing("named")).isEqualTo(Listing.ofWhole(List.of(hardware.gpu("t4"))));
        assertThat(namespace.listing("sized").profiles()).containsExactly("1g.10gb");
        namespace.apply(typed);
    }

    @Test
    void coresNeedMpsAndAreThenCappedWithTheMemory(Cluster cluster, Namespace namespace) {
        String capped = PluginNode.pod(
                "capped", PROBE, "nvidia.com/gpu: 1, nvidia.com/gpumem: 3000, nvidia.com/gpucores: 30", "");
        assertThat(namespace.tryApply(capped).err()).contains("needs MPS", "defaultClass.offers={Whole,MIG,MPS}");

        offer(cluster, "\"Whole\", \"MIG\", \"MPS\", \"TimeSlicing\"");
        try {
            cluster.awaitDeviceClass("nvidia.gpu-shared");
            // The controller that answers the webhook may not have seen the class change yet.
            eventually(() -> namespace.apply(capped));
            assertThat(namespace.probed("capped"))
                    .containsEntry("threads", "30")
                    .containsEntry("memory-limit", "3000");

            eventually(() -> namespace.apply(PluginNode.pod("replica", PROBE, "nvidia.com/gpu.shared: 1", "")));
            assertThat(namespace.probed("replica").get("device"))
                    .isNotEqualTo(namespace.probed("capped").get("device"));
            namespace.apply(capped);
            namespace.kubectl("delete", "pods", "--all");
        } finally {
            offer(cluster, "\"Whole\", \"MIG\"");
        }
    }

    private static void offer(Cluster cluster, String offers) {
        cluster.kubectl(
                "patch",
                "gpuclass/gpu",
                "--type=merge",
                "--field-manager=helm",
                "--patch={\"spec\": {\"offers\": [%s]}}".formatted(offers));
    }

    private static String annotated(String name, String limits, String annotations) {
        return PluginNode.pod(name, limits, "")
                .replace("{name: %s}".formatted(name), "{name: %s, annotations: {%s}}".formatted(name, annotations));
    }
}

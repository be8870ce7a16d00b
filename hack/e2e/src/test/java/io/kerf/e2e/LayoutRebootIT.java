package io.kerf.e2e;

import static io.kerf.e2e.harness.Layouts.BALANCED;
import static io.kerf.e2e.harness.Layouts.SMALL;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Layouts;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import org.junit.jupiter.api.Test;

/** A cloud's A100. The command only leaves a file, as for kured, whose part the test plays. */
@OnCluster(value = OnCluster.DEFAULT_GATES_CONTROL_PLANE, node = "--gpus a100-80:1 --vm")
class LayoutRebootIT {
    @Test
    void aLayoutIsFinishedAfterTheBootAndAfterAKill(Cluster cluster, Namespace namespace) {
        var layouts = new Layouts(cluster);
        layouts.request("all-balanced");
        layouts.await("all-balanced", "rebooting");
        eventually(() -> cluster.exec("test", "-e", "/run/reboot-required"));
        cluster.reboot();
        layouts.await("all-balanced", "success");
        assertThat(layouts.shapes()).containsExactly(BALANCED);

        cluster.exec("gpusim", "delay", "DeviceCreateGpuInstance", "2000");
        layouts.request("all-1g.10gb");
        eventually(() -> assertThat(layouts.shapes().getFirst()).matches("[3-6] x 1g.10gb"));
        cluster.kerf().kubectl("delete", "pod", Kubectl.nameOf(cluster.podOf("kerf-node")), "--grace-period=1");
        cluster.exec("gpusim", "clear");
        layouts.apply("all-1g.10gb", SMALL);

        cluster.awaitDeviceClass("gpu-1g10gb");
        namespace.run("small", "gpu-1g10gb", 1);
        assertThat(namespace.listing("small").profiles()).containsExactly("1g.10gb");
        cluster.exec("test", "!", "-e", "/run/reboot-required");
    }
}

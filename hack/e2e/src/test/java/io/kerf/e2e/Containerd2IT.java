package io.kerf.e2e;

import static io.kerf.e2e.harness.Kubectl.condition;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.CudaPods;
import io.kerf.e2e.harness.Explained;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** The main path on containerd 2, with NVIDIA's runtime as its default. */
@OnCluster(value = OnCluster.CONTROL_PLANE, node = Containerd2IT.NODE)
@Order(4)
class Containerd2IT {
    static final String NODE = "--gpus h100:2 --containerd 2 --nvidia-runtime --toolkit";

    @Test
    void podsGetAGpuAMigDeviceAndAShare(Cluster cluster, Namespace namespace) {
        assertThat(cluster.get("node", cluster.nodeName())
                        .at("/status/nodeInfo/containerRuntimeVersion")
                        .asString())
                .matches("containerd://v?2\\..*");

        cluster.apply(Manifests.gpuClass(
                "containerd-2", "{names: %s, offers: [MPS]}".formatted(cluster.names("physicalgpus"))));
        namespace.run("whole", "gpu", 1);
        namespace.run("mig", "gpu-3g40gb", 1);

        assertThat(namespace.listing("whole").gpus())
                .hasSize(1)
                .isNotEqualTo(namespace.listing("mig").gpus());
        assertThat(namespace.listing("mig").profiles()).containsExactly("3g.40gb");
        namespace.kubectl("delete", "pod", "whole");
        cluster.awaitDeviceClass("containerd-2-mps-percent");
        namespace.apply(Manifests.probe("share", "containerd-2-mps-percent", 30, "mps:30"));
        assertThat(namespace.probed("share")).containsEntry("threads", "30");
    }

    @Test
    void theGpusAreWithheldWhileContainerdWouldNotApplyKerfsSpecs(Cluster cluster, Namespace namespace) {
        try {
            edit(cluster, "s/enable_cdi = true/enable_cdi = false/");
            awaitDriverReady(cluster, "CDIDisabled");
            edit(cluster, "s/enable_cdi = false/enable_cdi = true/; s|/var/run/cdi|/etc/cdi|");
            awaitDriverReady(cluster, "CDIFolderNotRead");
            eventually(() -> assertThat(cluster.list("resourceslices"))
                    .flatMap(slice -> slice.at("/spec/devices").valueStream().toList())
                    .allMatch(device -> device.path("name").asString().startsWith("placeholder")));
            namespace.run("whole", "gpu", 1);
            assertThat(Explained.await(namespace, "whole", "GPUsUnavailable").message())
                    .contains("does not read Kerf's CDI folder");
        } finally {
            edit(cluster, "s/enable_cdi = false/enable_cdi = true/; s|/etc/cdi|/var/run/cdi|");
        }

        assertThat(namespace.listing("whole").gpus()).hasSize(1);
        // kerf-node has become the restarted containerd's plugin again.
        new CudaPods(namespace).run("none").assertSees("none", 0);
    }

    private static void edit(Cluster cluster, String script) {
        cluster.exec("sed", "-i", script, "/etc/containerd/config.toml");
        cluster.exec("/usr/local/sbin/systemctl", "restart", "containerd");
    }

    static void awaitDriverReady(Cluster cluster, String reason) {
        eventually(() -> assertThat(cluster.list("physicalgpus"))
                .map(gpu -> condition(gpu, "DriverReady").path("reason").asString())
                .containsOnly(reason));
    }
}

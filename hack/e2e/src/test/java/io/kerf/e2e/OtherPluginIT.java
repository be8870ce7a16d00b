package io.kerf.e2e;

import static io.kerf.e2e.harness.Kubectl.condition;
import static io.kerf.e2e.harness.Waiting.consistently;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import org.junit.jupiter.api.Test;

/** A node whose GPUs another device plugin serves. */
@OnCluster
class OtherPluginIT {
    @Test
    void kerfTouchesNothingUntilTheOtherPluginHasGone(Cluster cluster, Namespace namespace, Hardware hardware) {
        hardware.awaitUntouched();
        var changes = hardware.changes();
        advertise(cluster, 2);
        try {
            eventually(() -> {
                assertThat(cluster.list("physicalgpus"))
                        .map(gpu -> condition(gpu, "Managed"))
                        .hasSize(2)
                        .allSatisfy(managed -> {
                            assertThat(managed.path("status").asString()).isEqualTo("False");
                            assertThat(managed.path("message").asString()).contains("nvidia.com/gpu");
                        });
                assertThat(cluster.names("resourceslices")).isEmpty();
            });
            namespace.apply(Manifests.podWithClaim("patient", "{deviceClassName: gpu}"));
            namespace.awaitUnschedulable("patient");
            consistently(() -> assertThat(hardware.changes()).isEqualTo(changes));
        } finally {
            advertise(cluster, 0);
        }
        namespace.apply(Manifests.podAvoidingStaleNames("wary"));
        assertThat(namespace.listing("patient").gpus()).hasSize(1);
        assertThat(namespace.listing("wary").gpus()).hasSize(1);
    }

    /** What the kubelet reports for a device plugin; zero once the plugin has gone. */
    private static void advertise(Cluster cluster, int gpus) {
        cluster.kubectl("patch", "node", "node-1", "--subresource=status", "--patch", """
            status:
              capacity: {nvidia.com/gpu: "%1$d"}
              allocatable: {nvidia.com/gpu: "%1$d"}
            """.formatted(gpus));
    }
}

package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static io.kerf.node.TestNode.mig;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSliceBuilder;
import io.kerf.api.Names;
import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class RivalsTest extends WithFakeGpus {
    @Test
    void gpusThatADevicePluginServesAreNeverAskedUntilItGoes() throws IOException {
        cluster.setCapacity("acme.com/gpu.shared", "8");
        node.start(adapter);
        Claim claim = cluster.allocate("train", WHOLE);

        assertThat(kubelet.tryPrepare(claim)).contains("the device plugin for acme.com/gpu.shared");
        cluster.awaitCondition(GPU, "Managed", "False", "acme.com/gpu.shared");
        assertThat(adapter.calls).isEmpty();
        assertThat(cluster.nodeLabels()).containsOnlyKeys("zone");

        cluster.setCapacity("acme.com/gpu.shared", "0");
        cluster.awaitCondition(GPU, "Managed", "True", "");
        kubelet.prepare(claim);
    }

    @Test
    void aDriverThatArrivesLaterGetsTheGpusOnceKerfsClaimsEnd() throws IOException {
        publishSlice("nic.example.com");
        cluster.setCapacity("acme.com/nic", "1");
        node.start(adapter);
        Claim claim = cluster.allocate("train", mig("1g10gb-at0"));
        kubelet.prepare(claim);
        eventually(() -> assertThat(cluster.nodeLabels()).containsKey(Names.VENDOR_LABEL));

        ResourceSlice rival = publishSlice("gpu.acme.com");
        cluster.awaitCondition(GPU, "Managed", "False", "the DRA driver gpu.acme.com");
        eventually(() -> assertThat(adapter.connected).isFalse());
        assertThat(cluster.nodeLabels()).containsKey(Names.VENDOR_LABEL);

        kubelet.unprepare(claim);
        eventually(() -> assertThat(cluster.nodeLabels()).containsOnlyKeys("zone"));
        assertThat(adapter.partitions).isEmpty();
        eventually(() -> assertThat(adapter.connected).isFalse());

        cluster.client.resource(rival).delete();
        cluster.awaitCondition(GPU, "Managed", "True", "");
    }

    private ResourceSlice publishSlice(String driver) {
        return cluster.client
                .resource(new ResourceSliceBuilder()
                        .withNewMetadata()
                        .withName(driver)
                        .endMetadata()
                        .withNewSpec()
                        .withDriver(driver)
                        .withNodeName(FakeCluster.NODE)
                        .endSpec()
                        .build())
                .create();
    }
}

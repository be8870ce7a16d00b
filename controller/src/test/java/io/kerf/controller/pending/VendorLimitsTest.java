package io.kerf.controller.pending;

import static io.kerf.controller.Fixtures.A30;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Snapshots.held;
import static io.kerf.controller.pending.ExplainerTest.assertTold;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.Fixtures;
import io.kerf.controller.gpuclass.VendorSettings;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

class VendorLimitsTest {
    private static final String CARD = "nvidia.com/gpu";

    private final PendingCluster cluster = new PendingCluster().node(node(A30, 1), held(slot(0, "2g.12gb", 2)));

    @Test
    void aPodIsAnsweredInTheVendorsNames() {
        assertTold(
                cluster.byResource(CARD, 1),
                PendingReason.IN_USE,
                "Waiting for 1 of nvidia.com/gpu",
                "free now: nvidia.com/mig-2g.12gb,");
    }

    @Test
    void withoutTheGateItIsToldOfTheLabel() {
        cluster.features = NO_GATES;

        assertTold(
                insufficient(CARD),
                PendingReason.GATE_OFF,
                "DRAExtendedResource",
                "gpu.deckhouse.io/vendor-names=true");
    }

    @Test
    void theLabelIsNotAdvisedWhereItWouldBringNoDevice() {
        cluster.features = NO_GATES;
        assertThat(insufficient("nvidia.com/mig-1g.6gb").orElseThrow().message())
                .contains("DRAPartitionableDevices")
                .doesNotContain("vendor-names");

        var bare = new PendingCluster();
        bare.features = NO_GATES;
        bare.complaint = cluster.complaint.replace("mig-1g.6gb", "gpu");
        assertThat(bare.byResource(CARD, 1).orElseThrow().message()).doesNotContain("vendor-names");
    }

    @Test
    void aNameThatTheSchedulerDoesNotKnowIsCorrected() {
        assertTold(insufficient("nvidia.com/mig-1g.10gb"), PendingReason.NO_MATCH, "valid names: nvidia.com/gpu,");
        assertTold(insufficient("nvidia.com/mig-1g6gb"), PendingReason.NO_MATCH, "only as nvidia.com/mig-1g.6gb.");
    }

    @Test
    void nothingIsSaidOfANameThatADevicePluginHasSomewhere() {
        cluster.pluginResources.add(CARD);

        assertThat(cluster.byResource(CARD, 1)).isEmpty();
        assertThat(insufficient(CARD)).isEmpty();
    }

    @Test
    void aPodIsToldOfTheNameThatADevicePluginHasLeftAndOthersAreNotHeldUp() {
        var left = new PendingCluster().node(List.of(leftByPlugin()));
        left.features = Fixtures.version(36, 3);

        assertTold(
                left.byResource(CARD, 1),
                PendingReason.UNAVAILABLE,
                "a kubelet that still takes nvidia.com/gpu for a departed device plugin's",
                "ask by a name under gpu.deckhouse.io.");
        assertTold(left.byResource(CARD, 2), PendingReason.TOO_MANY, "no node has more than 1");
        assertThat(left.byResource("nvidia.com/mig-1g.6gb", 1)).isEmpty();
        assertThat(left.byLimit("gpu", 1)).isEmpty();
    }

    @Test
    void aPodThatWaitsForABusyNodeHearsOfTheOneThatAPluginHasLeft() {
        cluster.features = Fixtures.version(36, 3);
        cluster.node("node-2", "{}", "[]", List.of(leftByPlugin()));

        assertTold(
                cluster.byResource(CARD, 1), PendingReason.IN_USE, "There is room on nodes", "departed device plugin");
    }

    private static Gpu leftByPlugin() {
        return node(A30, 1).getFirst().with(VendorSettings.of(Fixtures.NVIDIA).among(Set.of(CARD)));
    }

    private Optional<Explanation> insufficient(String resource) {
        cluster.complaint = "0/1 nodes are available: 1 Insufficient %s. preemption: not helpful".formatted(resource);
        return cluster.byResource(resource, 1);
    }
}

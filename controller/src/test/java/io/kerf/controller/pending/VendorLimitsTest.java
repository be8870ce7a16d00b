package io.kerf.controller.pending;

import static io.kerf.controller.Fixtures.A30;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Stocks.held;
import static io.kerf.controller.pending.ExplainerTest.assertTold;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;
import org.junit.jupiter.api.Test;

class VendorLimitsTest {
    private static final String CARD = "nvidia.com/gpu";

    private final PendingCluster scene = new PendingCluster().node(node(A30, 1), held(slot(0, "2g.12gb", 2)));

    @Test
    void aPodIsAnsweredInTheVendorsNames() {
        assertTold(
                scene.byResource(CARD, 1),
                PendingReason.IN_USE,
                "Waiting for 1 of nvidia.com/gpu",
                "free now: nvidia.com/mig-2g.12gb,");
    }

    @Test
    void withoutTheGateItIsToldOfTheLabel() {
        scene.features = NO_GATES;

        assertTold(
                insufficient(CARD),
                PendingReason.GATE_OFF,
                "DRAExtendedResource",
                "gpu.deckhouse.io/vendor-names=true");
    }

    @Test
    void theLabelIsNotAdvisedWhereItWouldBringNoDevice() {
        scene.features = NO_GATES;
        assertThat(insufficient("nvidia.com/mig-1g.6gb").orElseThrow().message())
                .contains("DRAPartitionableDevices")
                .doesNotContain("vendor-names");

        var bare = new PendingCluster();
        bare.features = NO_GATES;
        bare.complaint = scene.complaint.replace("mig-1g.6gb", "gpu");
        assertThat(bare.byResource(CARD, 1).orElseThrow().message()).doesNotContain("vendor-names");
    }

    @Test
    void aNameThatTheSchedulerDoesNotKnowIsCorrected() {
        assertTold(insufficient("nvidia.com/mig-1g.10gb"), PendingReason.NO_MATCH, "valid names: nvidia.com/gpu,");
        assertTold(insufficient("nvidia.com/mig-1g6gb"), PendingReason.NO_MATCH, "only as nvidia.com/mig-1g.6gb.");
    }

    @Test
    void nothingIsSaidOfANameThatADevicePluginHasSomewhere() {
        scene.pluginResources.add(CARD);

        assertThat(scene.byResource(CARD, 1)).isEmpty();
        assertThat(insufficient(CARD)).isEmpty();
    }

    private Optional<Explanation> insufficient(String resource) {
        scene.complaint = "0/1 nodes are available: 1 Insufficient %s. preemption: not helpful".formatted(resource);
        return scene.byResource(resource, 1);
    }
}

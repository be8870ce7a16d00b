package io.kerf.controller.pending;

import static io.kerf.controller.Fixtures.T4;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Snapshots.held;
import static io.kerf.controller.Snapshots.mps;
import static io.kerf.controller.pending.ExplainerTest.assertTold;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.gpuclass.DeviceClasses;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class MpsTenantExplanationTest {
    /** With the selector that admission adds. */
    private static final String SHARE =
            "{deviceClassName: %s, capacity: {requests: {sharePercent: 30}}, selectors: [{cel: {expression: '"
                    + DeviceClasses.MPS_TENANT + " in [\"\", \"team\"]'}}]}";

    private final PendingCluster cluster = new PendingCluster();

    private Optional<Explanation> shareOf(String deviceClass) {
        return cluster.byRequest(SHARE.formatted(deviceClass));
    }

    @Test
    void aPodIsToldThatTheRoomIsAnotherTenantsButNotWhose() {
        cluster.node(node(T4, 2), mps("secret", whole(0), 10), held(whole(1)));

        Optional<Explanation> told = shareOf("gpu-mps-percent");

        assertTold(
                told, PendingReason.OTHER_TENANT, "gpu-mps-percent: the devices that have room serve another tenant");
        assertThat(told.orElseThrow().message()).doesNotContain("secret");
    }

    @Test
    void itsOwnTenantsRoomIsRoom() {
        cluster.node(node(T4, 1), mps(whole(0), 10));
        assertThat(shareOf("gpu-mps-percent")).isEmpty();
    }

    @Test
    void anotherTenantsRoomIsNeitherFreeNorFragmented() {
        cluster.node(node(T4, 3), mps("secret", whole(0), 75), mps("secret", whole(1), 75), mps(whole(2), 95));
        assertTold(shareOf("gpu-mps-percent"), PendingReason.IN_USE, "no device has more than 5% free");
    }

    @Test
    void aClassAcrossNamespacesIsATenantOfItsOwn() {
        cluster.classes.add(gpuClass("trusted", "{offers: [MPS], mps: {acrossNamespaces: true}}"));
        cluster.node(node(T4, 1), mps(whole(0), 10));
        assertTold(shareOf("trusted-mps-percent"), PendingReason.OTHER_TENANT, "another tenant");
    }

    @Test
    void theRestOfASelectorThatNamesTheTenantStillCounts() {
        cluster.node(node(T4, 1));
        assertTold(
                cluster.byRequest(
                        "{deviceClassName: gpu-mps-percent, selectors: [{cel: {expression: '%s == \"\" && %s.ccMajor > 8'}}]}"
                                .formatted(DeviceClasses.MPS_TENANT, DeviceClasses.ATTRIBUTES)),
                PendingReason.NO_MATCH,
                "matching its selectors");
    }
}

package io.kerf.controller.pending;

import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.T4;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Snapshots.held;
import static io.kerf.controller.pending.ExplainerTest.assertTold;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.Fixtures.Card;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class HandWrittenClaimsTest {
    private static final String OURS = "device.attributes[\"gpu.deckhouse.io\"]";
    private static final String MEMORY = "device.capacity[\"gpu.deckhouse.io\"].memory";

    private final PendingCluster cluster = new PendingCluster();

    private Optional<Explanation> selecting(String deviceClass, String expression) {
        return cluster.byRequest(
                "{deviceClassName: %s, selectors: [{cel: {expression: '%s'}}]}".formatted(deviceClass, expression));
    }

    private static String claim(String... exactly) {
        var requests = new StringBuilder();
        for (int i = 0; i < exactly.length; i++) {
            requests.append("{name: r%d, exactly: %s},".formatted(i, exactly[i]));
        }
        return "spec: {devices: {requests: [%s]}}".formatted(requests);
    }

    @Test
    void selectorsNarrowWhatCounts() {
        cluster.node(List.of(new Card(H100, 0).build(), new Card(T4, 1).build()), held(whole(0)));

        for (String expression : List.of(
                OURS + ".productName.lowerAscii().matches(\"h100\")",
                "cel.bind(gpu, %s, gpu.ccMajor >= 9 && gpu.?missing.orValue(true))".formatted(OURS),
                MEMORY + ".compareTo(quantity(\"40Gi\")) >= 0",
                MEMORY + ".isGreaterThan(quantity(\"15Gi\"))",
                "[\"GPU-0\"].exists(id, id == %s.gpuUUID)".formatted(OURS),
                "device.attributes[\"resource.kubernetes.io\"].pciBusID == \"0000:01:00.0\"")) {
            assertThat(selecting("gpu", expression))
                    .as(expression)
                    .map(Explanation::reason)
                    .contains(PendingReason.IN_USE);
        }
        assertThat(selecting("gpu", OURS + ".ccMajor == 7")).isEmpty();
        assertTold(
                selecting("gpu", OURS + ".ccMajor == 10"),
                PendingReason.NO_MATCH,
                "matching its selectors: no GPU has");
        assertTold(
                cluster.byRequest("{deviceClassName: gpu, capacity: {requests: {memory: 40Gi}}}"),
                PendingReason.IN_USE,
                "with 40960Mi");
    }

    @Test
    void aSelectorCanTellGpusOfOneModelApart() {
        cluster.node(node(H100, 2), held(whole(0)));

        assertTold(selecting("gpu", OURS + ".gpuUUID == \"GPU-0\""), PendingReason.IN_USE, "the one GPU");
        assertThat(selecting("gpu", OURS + ".gpuUUID == \"GPU-1\"")).isEmpty();
    }

    @Test
    void aSelectorThatCannotBeJudgedBlamesNothing() {
        cluster.node(node(H100, 1));
        String ten = "[0,1,2,3,4,5,6,7,8,9]";

        for (String expression : List.of(
                "isSemver(\"1\")",
                OURS + ".missing == 1",
                "quantity(\"lots\").isLessThan(quantity(\"1\"))",
                OURS + ".ordinal > 3",
                "%1$s.exists(a, %1$s.exists(b, %1$s.exists(c, false)))".formatted(ten),
                "false" + " || false".repeat(300))) {
            assertThat(selecting("gpu", expression)).as(expression).isEmpty();
        }
    }

    @Test
    void aHandWrittenDeviceClassIsExplainedAndAnotherDriversIsNot() {
        cluster.node(node(H100, 1), held(whole(0)))
                .deviceClass("slices", "device.driver == \"gpu.deckhouse.io\" && " + OURS + ".deviceType == \"mig\"")
                .deviceClass("nic", "device.driver == \"nic.example.com\"");

        assertTold(cluster.byRequest("{deviceClassName: slices}"), PendingReason.IN_USE, "1 of DeviceClass slices");
        assertTold(
                selecting("slices", OURS + ".migProfile == \"1g.5gb\""),
                PendingReason.NO_MATCH,
                "Ask for one of 1g.10gb,");
        assertThat(cluster.byRequest("{deviceClassName: nic}")).isEmpty();
        assertThat(cluster.byRequest("{deviceClassName: unheard-of}")).isEmpty();
        assertThat(cluster.byRequest("{deviceClassName: gpu, adminAccess: true}"))
                .isEmpty();
    }

    @Test
    void aPodWhoseGpuIsFreeWaitsForItsOtherDriver() {
        cluster.node(node(H100, 1)).deviceClass("nic", "device.driver == \"nic.example.com\"");

        assertThat(cluster.byClaims(claim("{deviceClassName: gpu}", "{deviceClassName: nic}")))
                .isEmpty();
    }

    @Test
    void requestsAddUpAcrossClaims() {
        cluster.node(node(H100, 2), held(whole(0)));
        String gpu = "{deviceClassName: gpu}";
        String small = "{deviceClassName: gpu-1g10gb}";

        assertTold(cluster.byClaims(claim(gpu, gpu), claim(gpu)), PendingReason.TOO_MANY, "3 of gpu.deckhouse.io/gpu:");
        assertTold(
                cluster.byClaims(claim(gpu, small)),
                PendingReason.IN_USE,
                "gpu and 1 of",
                "no node has all of that free");
        assertTold(cluster.byClaims(claim(gpu, gpu, small)), PendingReason.TOO_MANY, "all of that at once");
        assertTold(cluster.byRequest("{deviceClassName: gpu, allocationMode: All}"), PendingReason.IN_USE, "all of");
        assertTold(
                cluster.byRequest("{deviceClassName: gpu, count: 9223372036854775807}"),
                PendingReason.TOO_MANY,
                "than 2");
    }

    @Test
    void theRequestThatCannotBeMetIsSingledOut() {
        cluster.node(node(H100, 1));

        assertTold(
                cluster.byClaims(claim("{deviceClassName: gpu-1g10gb}", "{deviceClassName: gpu-1g5gb}")),
                PendingReason.NO_MATCH,
                "Waiting for 1 of gpu.deckhouse.io/gpu-1g5gb: no GPU");
    }

    @Test
    void sharesOfSeparateRequestsMayLieOnOneDeviceButNotThoseOfOne() {
        cluster.node(node(T4, 1));
        String share = "{deviceClassName: gpu-mps-percent, count: %d, capacity: {requests: {sharePercent: 30}}}";

        assertThat(cluster.byClaims(claim(share.formatted(1), share.formatted(1))))
                .isEmpty();
        assertTold(cluster.byRequest(share.formatted(2)), PendingReason.TOO_MANY, "2 shares of 30%", "more than 1");
    }

    @Test
    void theMostHopefulAlternativeIsExplained() {
        cluster.node(node(H100, 1), held(slot(0, "3g.40gb", 4)));
        String either =
                "spec: {devices: {requests: [{name: gpu, firstAvailable: [{name: a, deviceClassName: gpu-1g5gb},"
                        + " {name: b, deviceClassName: %s}]}]}}";

        assertTold(cluster.byClaims(either.formatted("gpu")), PendingReason.IN_USE, "1 of gpu.deckhouse.io/gpu:");
        assertThat(cluster.byClaims(either.formatted("gpu-4g40gb"))).isEmpty();
    }

    @Test
    void aConstraintKeepsDevicesTogether() {
        cluster.node(node(H100, 2), held(slot(0, "3g.40gb", 4)), held(slot(1, "3g.40gb", 4)));
        String matched = "spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu-3g40gb, count: 2}}],"
                + " constraints: [{matchAttribute: gpu.deckhouse.io/%s}]}}";

        assertTold(
                cluster.byClaims(matched.formatted("gpuUUID")),
                PendingReason.FRAGMENTED,
                "the same gpu.deckhouse.io/gpuUUID");
        assertThat(cluster.byClaims(matched.formatted("nvlinkGroup"))).isEmpty();
    }

    @Test
    void aConstraintKeepsDevicesApartAndEveryConstraintCounts() {
        cluster.node(node(H100, 2), held(whole(0)));
        String two =
                "spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu-3g40gb, count: 2}}], constraints: [%s]}}";
        String same = "{matchAttribute: gpu.deckhouse.io/%s},";

        assertTold(
                cluster.byClaims(two.formatted("{distinctAttribute: gpu.deckhouse.io/gpuUUID}")),
                PendingReason.FRAGMENTED,
                "with different gpu.deckhouse.io/gpuUUID");
        assertTold(
                cluster.byClaims(two.formatted("{distinctAttribute: gpu.deckhouse.io/vendor}")),
                PendingReason.TOO_MANY,
                "even when idle");
        assertTold(
                cluster.byClaims(two.formatted(same.repeat(3).formatted("vendor", "ccMajor", "missing"))),
                PendingReason.TOO_MANY,
                "even when idle");
        assertThat(cluster.byClaims(two.formatted(same.repeat(3).formatted("vendor", "gpuUUID", "ordinal"))))
                .isEmpty();
    }

    @Test
    void aClaimThatIsAllocatedNeedsNothingButKeepsThePodOnItsNode() {
        cluster.node(node(H100, 1), held(whole(0)))
                .node(List.of(new Card(H100, 0).on("other").build()));
        String allocated = claim("{deviceClassName: gpu}") + ", status: {allocation: {devices: {results:"
                + " [{driver: gpu.deckhouse.io, pool: gpus/node-1, device: gpu-0000-01-00-0}]}}}";

        assertThat(cluster.byClaims(allocated)).isEmpty();
        assertTold(
                cluster.byClaims(allocated, claim("{deviceClassName: gpu}")),
                PendingReason.IN_USE,
                "allocated on another node");
    }
}

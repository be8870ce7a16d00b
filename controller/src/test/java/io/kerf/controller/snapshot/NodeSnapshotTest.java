package io.kerf.controller.snapshot;

import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Snapshots.held;
import static io.kerf.controller.Snapshots.mps;
import static io.kerf.controller.Snapshots.snapshot;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.state.Usage;
import io.kerf.controller.Snapshots;
import io.kerf.kube.config.MpsTenantConfig;
import io.kerf.kube.resource.Claim;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodeSnapshotTest {
    @Test
    void aRequestFitsOnceTheClaimsInItsWayHaveEnded() {
        AllocatedClaim low = held(slot(0, "1g.10gb", 0));
        AllocatedClaim high = mps(slot(0, "1g.10gb", 6), 10);
        NodeSnapshot node = snapshot(node(H100, 1), low, high);
        List<Usage> request = held(slot(0, "4g.40gb", 0)).usages();

        assertThat(node.without(List.of(low)).fits(request)).isTrue();
        assertThat(node.without(List.of(high)).fits(request)).isFalse();
        assertThat(node.fits(request)).isFalse();
    }

    @Test
    void aDeviceOfAGpuThatHasGoneDoesNotFit() {
        assertThat(snapshot(node(H100, 1)).conflict(held(whole(1)).usages()))
                .containsInstanceOf(DeviceConflict.GpuGone.class);
    }

    @ParameterizedTest
    @CsvSource({"FromClass, trusted, *pool", "FromClaim, trusted, team", "FromClass, another, team"})
    void onlyItsOwnDeviceClassTakesAShareOutOfItsNamespace(String source, String deviceClass, String tenant) {
        Claim claim = Snapshots.claim("""
            metadata: {namespace: team, name: a, uid: a}
            spec: {devices: {requests: [{name: gpu, firstAvailable: [{name: any, deviceClassName: trusted}]}]}}
            status:
              allocation:
                devices:
                  results: [{driver: gpu.deckhouse.io, request: gpu/any, device: gpu-0000-01-00-0-mps}]
                  config: [{source: %s, opaque: {driver: gpu.deckhouse.io, parameters: %s}}]
            """.formatted(source, new MpsTenantConfig(deviceClass, "pool").write()));

        assertThat(AllocatedClaim.of(claim.dropUnusedConfigs()).usages())
                .map(usage -> usage.tenant().attribute())
                .containsExactly(tenant);
    }
}

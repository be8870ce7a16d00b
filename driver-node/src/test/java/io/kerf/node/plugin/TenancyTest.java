package io.kerf.node.plugin;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.kerf.node.plugin.Tenancy.Fate;
import io.kerf.node.plugin.Tenancy.Listed;
import io.kerf.node.pods.Assignment.FromPlugin;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.ClaimRef;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TenancyTest {
    private static final FromPlugin UNIT = new FromPlugin("acme.com/gpu", "GPU-1");
    private static final ClaimRef OWNER = new ClaimRef("team", "a", Lease.stem(UNIT));
    private static final ClaimRecord FRESH =
            new ClaimRecord(new ClaimRef("", "", OWNER.uid()), List.of(), List.of(), ClaimRecord.Phase.PREPARED);
    private static final ClaimRecord OWNED =
            new ClaimRecord(OWNER, List.of("uid-a"), List.of(), ClaimRecord.Phase.PREPARED);
    private static final Tenancy LISTED = new Tenancy(List.of(new Listed("team", "a", UNIT)));
    private static final Tenancy UNLISTED = new Tenancy(List.of());

    private static Occupant pod(String name, boolean finished) {
        return new Occupant("team", name, "uid-" + name, finished, Map.of("acme.com/gpu", 1L));
    }

    private static Fate fate(Tenancy tenancy, ClaimRecord lease, Occupant... pods) {
        return tenancy.fate(lease, List.of(lease), List.of(pods), _ -> false);
    }

    @Test
    void aListedLeaseGetsItsPodAndThenNeedsNoApiServer() {
        assertThat(LISTED.confirms(FRESH)).isFalse();
        assertThat(fate(LISTED, FRESH, pod("a", false), pod("b", false)))
                .isEqualTo(new Fate.Belongs(OWNER, List.of("uid-a")));
        assertThat(LISTED.confirms(OWNED)).isTrue();
    }

    @Test
    void oneLeaseCoversAllOfAPodsReplicasOfADeviceAndNoOtherPods() {
        List<Listed> units = Stream.of("a GPU-1::1", "a GPU-1::0", "a GPU-2::5", "a GPU-2::4", "b GPU-1::2")
                .map(each ->
                        new Listed("team", each.substring(0, 1), new FromPlugin("acme.com/gpu", each.substring(2))))
                .toList();
        assertThat(new Tenancy(units).withoutLease(Set.of(units.get(1).stem())))
                .containsExactly(units.get(3), units.get(4));
    }

    @Test
    void aKubeletThatHasJustRestartedEndsNoLease() {
        assertThat(fate(UNLISTED, OWNED, pod("a", false))).isEqualTo(new Fate.Stays());
        assertThat(fate(UNLISTED, FRESH, pod("a", false), pod("b", false))).isEqualTo(new Fate.Stays());
    }

    @Test
    void aLeaseEndsWithItsPodButNotWhileOneDeletedByForceMayRun() {
        assertThat(UNLISTED.fate(OWNED, List.of(OWNED), List.of(pod("a", true)), _ -> true))
                .isEqualTo(new Fate.Ends());
        assertThat(UNLISTED.fate(OWNED, List.of(OWNED), List.of(), _ -> true)).isEqualTo(new Fate.Stays());
        assertThat(fate(UNLISTED, OWNED, pod("b", false))).isEqualTo(new Fate.Ends());
    }

    @Test
    void anUnlistedLeaseGoesToTheOnlyPodThatLacksOneOrEnds() {
        var other = new Tenancy(List.of(new Listed("team", "b", new FromPlugin("acme.com/gpu", "GPU-2"))));
        assertThat(fate(other, FRESH, pod("a", false), pod("b", false)))
                .isEqualTo(new Fate.Belongs(OWNER, List.of("uid-a")));
        assertThat(fate(other, FRESH, pod("a", true), pod("b", false))).isEqualTo(new Fate.Ends());
    }

    @Test
    void aPodThatHasAllItsLeasesGetsNoMore() {
        var ofB = new ClaimRecord(
                new ClaimRef("team", "b", "plugin-b"), List.of("uid-b"), List.of(), ClaimRecord.Phase.PREPARED);
        List<ClaimRecord> all = List.of(FRESH, ofB);
        assertThat(UNLISTED.fate(FRESH, all, List.of(pod("a", false), pod("b", false)), _ -> true))
                .isEqualTo(new Fate.Belongs(OWNER, List.of("uid-a")));
        assertThat(UNLISTED.fate(FRESH, all, List.of(pod("b", false)), _ -> true))
                .isEqualTo(new Fate.Ends());
    }

    @Test
    void aPlainInitContainerSharesItsUnitsWithLaterOnesAndASidecarDoesNot() {
        Pod pod = new KubernetesSerialization().unmarshal("""
            metadata: {namespace: team, name: a, uid: u}
            spec:
              initContainers:
                - {name: sidecar, restartPolicy: Always, resources: {limits: {acme.com/gpu: 1}}}
                - {name: init, resources: {limits: {acme.com/gpu: 3, acme.com/gpu-small: 1}}}
              containers:
                - {name: main, resources: {limits: {acme.com/gpu: 2, acme.com/gpu-small: 2, cpu: 1}}}
                - {name: plain}
            """, Pod.class);
        assertThat(Occupant.of(pod, resource -> resource.startsWith("acme")).demand())
                .isEqualTo(Map.of("acme.com/gpu", 4L, "acme.com/gpu-small", 2L));
    }

    @Test
    void aLimitThatAClaimServesTakesNoUnits() {
        Pod pod = new KubernetesSerialization().unmarshal("""
            metadata: {namespace: team, name: a, uid: u}
            spec: {containers: [{name: main, resources: {limits: {acme.com/gpu: 1}}}]}
            status: {extendedResourceClaimStatus: {requestMappings: [{containerName: main, resourceName: acme.com/gpu}]}}
            """, Pod.class);
        assertThat(Occupant.of(pod, _ -> true).demand()).isEmpty();
    }
}

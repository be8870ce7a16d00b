package io.kerf.node.deviceplugin;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.kerf.api.state.Owner;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.deviceplugin.PodMatcher.Decision;
import io.kerf.node.deviceplugin.PodMatcher.Listed;
import io.kerf.node.kubelet.Assignment.FromPlugin;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PodMatcherTest {
    private static final FromPlugin UNIT = new FromPlugin("acme.com/gpu", "GPU-1");
    private static final Owner OWNER = new Owner.PluginDevice("team", "a", PluginAllocation.stem(UNIT));
    private static final Checkpoint FRESH = new Checkpoint(
            new Owner.PluginDevice("", "", OWNER.uid()), List.of(), List.of(), Checkpoint.Phase.PREPARED);
    private static final Checkpoint OWNED =
            new Checkpoint(OWNER, List.of("uid-a"), List.of(), Checkpoint.Phase.PREPARED);
    private static final PodMatcher LISTED = new PodMatcher(List.of(new Listed("team", "a", UNIT)));
    private static final PodMatcher UNLISTED = new PodMatcher(List.of());

    private static NodePod pod(String name, boolean finished) {
        return new NodePod("team", name, "uid-" + name, finished, Map.of("acme.com/gpu", 1L));
    }

    private static Decision decide(PodMatcher matcher, Checkpoint allocation, NodePod... pods) {
        return matcher.decide(allocation, List.of(allocation), List.of(pods), _ -> false);
    }

    @Test
    void aListedLeaseGetsItsPodAndThenNeedsNoApiServer() {
        assertThat(LISTED.confirms(FRESH)).isFalse();
        assertThat(decide(LISTED, FRESH, pod("a", false), pod("b", false)))
                .isEqualTo(new Decision.Belongs(OWNER, List.of("uid-a")));
        assertThat(LISTED.confirms(OWNED)).isTrue();
    }

    @Test
    void oneLeaseCoversAllOfAPodsReplicasOfADeviceAndNoOtherPods() {
        List<Listed> entries = Stream.of("a GPU-1::1", "a GPU-1::0", "a GPU-2::5", "a GPU-2::4", "b GPU-1::2")
                .map(each ->
                        new Listed("team", each.substring(0, 1), new FromPlugin("acme.com/gpu", each.substring(2))))
                .toList();
        assertThat(new PodMatcher(entries)
                        .withoutCheckpoint(Set.of(entries.get(1).stem())))
                .containsExactly(entries.get(3), entries.get(4));
    }

    @Test
    void aKubeletThatHasJustRestartedEndsNoLease() {
        assertThat(decide(UNLISTED, OWNED, pod("a", false))).isEqualTo(new Decision.Stays());
        assertThat(decide(UNLISTED, FRESH, pod("a", false), pod("b", false))).isEqualTo(new Decision.Stays());
    }

    @Test
    void aLeaseEndsWithItsPodButNotWhileOneDeletedByForceMayRun() {
        assertThat(UNLISTED.decide(OWNED, List.of(OWNED), List.of(pod("a", true)), _ -> true))
                .isEqualTo(new Decision.Ends());
        assertThat(UNLISTED.decide(OWNED, List.of(OWNED), List.of(), _ -> true)).isEqualTo(new Decision.Stays());
        assertThat(decide(UNLISTED, OWNED, pod("b", false))).isEqualTo(new Decision.Ends());
    }

    @Test
    void anUnlistedLeaseGoesToTheOnlyPodThatLacksOneOrEnds() {
        var other = new PodMatcher(List.of(new Listed("team", "b", new FromPlugin("acme.com/gpu", "GPU-2"))));
        assertThat(decide(other, FRESH, pod("a", false), pod("b", false)))
                .isEqualTo(new Decision.Belongs(OWNER, List.of("uid-a")));
        assertThat(decide(other, FRESH, pod("a", true), pod("b", false))).isEqualTo(new Decision.Ends());
    }

    @Test
    void aPodThatHasAllItsLeasesGetsNoMore() {
        var ofB = new Checkpoint(
                new Owner.PluginDevice("team", "b", "plugin-b"),
                List.of("uid-b"),
                List.of(),
                Checkpoint.Phase.PREPARED);
        List<Checkpoint> all = List.of(FRESH, ofB);
        assertThat(UNLISTED.decide(FRESH, all, List.of(pod("a", false), pod("b", false)), _ -> true))
                .isEqualTo(new Decision.Belongs(OWNER, List.of("uid-a")));
        assertThat(UNLISTED.decide(FRESH, all, List.of(pod("b", false)), _ -> true))
                .isEqualTo(new Decision.Ends());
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
        assertThat(NodePod.of(pod, resource -> resource.startsWith("acme")).demand())
                .isEqualTo(Map.of("acme.com/gpu", 4L, "acme.com/gpu-small", 2L));
    }

    @Test
    void aLimitThatAClaimServesTakesNoUnits() {
        Pod pod = new KubernetesSerialization().unmarshal("""
            metadata: {namespace: team, name: a, uid: u}
            spec: {containers: [{name: main, resources: {limits: {acme.com/gpu: 1}}}]}
            status: {extendedResourceClaimStatus: {requestMappings: [{containerName: main, resourceName: acme.com/gpu}]}}
            """, Pod.class);
        assertThat(NodePod.of(pod, _ -> true).demand()).isEmpty();
    }
}

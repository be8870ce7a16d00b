package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.OTHER_GPU;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static io.kerf.node.TestNode.mig;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.kerf.api.Names;
import io.kerf.api.adapter.Vendor;
import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** An instance that comes after another, with other adapters or on other hardware. */
class TakeoverTest extends WithFakeGpus {
    private final FakeAdapter second = new FakeAdapter(new Vendor("second", "5678", List.of(), List.of(), Map.of()));

    @Test
    void aNewInstanceWithoutAnAdapterUndoesNothingUntilTheOldOneHasEnded() throws IOException {
        node.unplug(OTHER_GPU);
        node.plug(OTHER_GPU, "5678", "030200");
        NodeAgent old = node.start(adapter, second);
        eventually(() -> assertThat(cluster.gpus()).hasSize(2));
        eventually(() -> assertThat(cluster.nodeLabels()).containsKey(Names.VENDOR_LABEL_PREFIX + "second"));

        FakeAdapter successor = new FakeAdapter();
        cluster.requests.clear();
        node.start(successor);
        kubelet.prepare(cluster.allocate("part", mig("1g10gb-at0")));
        eventually(() -> assertThat(successor.calls).hasSizeGreaterThan(5));

        assertThat(successor.changes()).isEmpty();
        assertThat(cluster.requests).noneMatch(request -> request.matches("(DELETE|PATCH) .*"));
        old.close();
        eventually(() -> assertThat(cluster.gpus()).hasSize(1));
        eventually(() -> assertThat(cluster.nodeLabels()).doesNotContainKey(Names.VENDOR_LABEL_PREFIX + "second"));
    }

    @Test
    void noCallIsLostWhileTheStatePassesDownALineOfInstances() throws Exception {
        NodeAgent first = node.start(adapter);
        Claim claim = cluster.allocate("train", WHOLE);
        kubelet.prepare(claim);
        NodeAgent next = node.start(adapter);
        node.start(adapter);

        var ended = CompletableFuture.runAsync(
                () -> List.of(first, next).forEach(NodeAgent::close), Thread::startVirtualThread);
        do {
            kubelet.unprepare(claim);
            kubelet.prepare(claim);
        } while (!ended.isDone());

        ended.join();
        assertThat(kubelet.tryPrepare(cluster.allocate("twin", WHOLE))).contains("held by claim team/train");
    }

    @Test
    void anInstanceThatCannotTakeOverSaysSo() throws IOException {
        node.launch(adapter, "old");
        cluster.awaitCondition(GPU, "Managed", "True", "");
        node.launch(adapter, "new");

        eventually(() -> {
            node.skipCallTimeout();
            assertThat(cluster.client
                            .v1()
                            .events()
                            .inNamespace("default")
                            .list()
                            .getItems())
                    .anyMatch(event -> event.getReason().equals("InstanceLockHeld"));
        });
    }

    @Test
    void aReleaseGoesToTheAdapterThatPreparedTheGpu() throws IOException {
        node.start(adapter);
        Claim claim = cluster.allocate("part", mig("1g10gb-at0"));
        kubelet.prepare(claim);
        node.stop();
        // Or the reconciler might first prepare it again, on the other vendor's GPU.
        cluster.client
                .resources(ResourceClaim.class)
                .inNamespace(claim.getNamespace())
                .withName(claim.getName())
                .delete();
        node.unplug(GPU);
        node.plug(GPU, "5678", "030200");

        node.start(second, adapter);
        kubelet.unprepare(claim);

        assertThat(adapter.partitions).isEmpty();
        assertThat(second.changes()).isEmpty();
    }
}

package io.kerf.controller.visibility;

import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.visibility.AdvisedCluster.allocated;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.fabric8.kubernetes.api.model.Pod;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.api.usage.NodeUsage;
import io.kerf.api.usage.NodeUsage.ContainerUsage;
import io.kerf.api.usage.NodeUsage.DeviceUsage;
import io.kerf.api.visibility.GpuNode;
import io.kerf.api.visibility.GpuPod;
import io.kerf.api.visibility.NodeGpu;
import io.kerf.api.visibility.PodDevice;
import io.kerf.controller.Fixtures;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.Snapshots;
import io.kerf.controller.scheduler.PodInfo;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.NodeSnapshot;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class NodeHoldingsTest {
    private static final String NODE = "node-1";
    private static final long GIB = 1 << 30;
    private static final DeviceName SLICED = new DeviceName(whole(0), Strategy.TIME_SLICING);
    private static final DeviceName MIG = DeviceName.exclusive(slot(1, "3g.40gb", 4));

    private final List<Gpu> gpus = Fixtures.node(H100, 2);
    private final NodeSnapshot node = Snapshots.snapshot(
            gpus,
            AllocatedClaim.of(allocated("team", "a", NODE, SLICED, 25)),
            AllocatedClaim.of(allocated("other", "b", NODE, SLICED, 50)),
            AllocatedClaim.of(allocated("team", "c", NODE, MIG, 100)));

    @Test
    void eachPodOfASharedGpuHasItsOwnUseBesideWhatItAskedFor() {
        var usage = new NodeUsage(
                NODE,
                List.of(new DeviceUsage(whole(0), 8 * GIB, 0.5)),
                List.of(
                        container("team", "a", "a", "main", SLICED, 2 * GIB),
                        container("other", "b", "b", "main", SLICED, 6 * GIB)));

        GpuNode described = holdings(node, usage)
                .describe(gpus.stream().map(Fixtures::object).toList());

        assertThat(described.pods().stream().flatMap(pod -> pod.devices().stream()))
                .extracting(
                        PodDevice::percent, PodDevice::memoryRequestedMiB, PodDevice::memoryUsedMiB, PodDevice::profile)
                .containsExactly(
                        tuple(50L, H100.memoryMiB() / 2, 6144L, null),
                        tuple(25L, H100.memoryMiB() / 4, 2048L, null),
                        tuple(100L, H100.memoryMiBOf(MIG.hardware().slot()), null, "3g.40gb"));
        assertThat(described.gpus())
                .extracting(NodeGpu::memoryRequestedMiB, NodeGpu::memoryUsedMiB, NodeGpu::utilization)
                .containsExactly(
                        tuple(H100.memoryMiB() / 2 + H100.memoryMiB() / 4, 8192L, 0.5),
                        tuple(H100.memoryMiBOf(MIG.hardware().slot()), null, null));
        assertThat(holdings(node, usage).pods("team"::equals))
                .extracting(GpuPod::uid)
                .containsExactly("a", "c");
    }

    @Test
    void aNodesWordCountsOnlyForThePodThatTheApiServerHasThere() {
        var usage = new NodeUsage(
                NODE,
                List.of(),
                List.of(
                        container("team", "a", "an-earlier-a", "main", SLICED, GIB),
                        container("team", "ghost", "g", "main", SLICED, GIB)));

        assertThat(holdings(node, usage).pods("team"::equals))
                .hasSize(2)
                .flatMap(GpuPod::devices)
                .allMatch(device -> device.memoryUsedMiB() == null);
        assertThat(new NodeHoldings(node, (namespace, name) -> Optional.of(bound(namespace, name, "node-2")), usage)
                        .pods(_ -> true))
                .isEmpty();
    }

    @Test
    void containersAddUpToNoMoreThanTheirDeviceAndNotAtAllIfOneIsUnmeasured() {
        var usage = new NodeUsage(
                NODE,
                List.of(new DeviceUsage(MIG.hardware(), 3 * GIB, null)),
                List.of(
                        container("team", "a", "a", "one", SLICED, GIB),
                        container("team", "a", "a", "two", SLICED, null),
                        container("team", "c", "c", "one", MIG, 3 * GIB),
                        container("team", "c", "c", "two", MIG, 3 * GIB)));

        assertThat(holdings(node, usage).pods("team"::equals))
                .flatMap(GpuPod::devices)
                .extracting(PodDevice::memoryUsedMiB)
                .containsExactly(null, 3072L);
    }

    @Test
    void aDevicePluginsReplicaHasNoSize() {
        Gpu gpu = new Card(H100, 0)
                .heldBy(new Holder(SLICED, "team", "a", Holder.FROM_PLUGIN + "1"))
                .heldBy(new Holder(SLICED, "", "", Holder.FROM_PLUGIN + "2"))
                .build();

        assertThat(holdings(Snapshots.snapshot(List.of(gpu)), null).pods("team"::equals))
                .flatMap(GpuPod::devices)
                .containsExactly(new PodDevice(
                        gpu.name(),
                        H100.productName(),
                        null,
                        Strategy.TIME_SLICING,
                        null,
                        null,
                        null,
                        null,
                        null,
                        List.of()));
        assertThat(holdings(Snapshots.snapshot(List.of(gpu)), null)
                        .describe(List.of(Fixtures.object(gpu)))
                        .gpus())
                .extracting(NodeGpu::memoryRequestedMiB)
                .containsOnlyNulls();
    }

    @Test
    void whateverHoldsAGpuWithoutAPodThereIsCounted() {
        List<PhysicalGPU> objects = gpus.stream().map(Fixtures::object).toList();
        Gpu gpu = new Card(H100, 0)
                .heldBy(new Holder(SLICED, "team", "from-dra-mode", "7"))
                .heldBy(new Holder(SLICED, "team", "a", Holder.FROM_PLUGIN + "1"))
                .build();

        assertThat(holdings(node, null).describe(objects).gpus())
                .extracting(NodeGpu::unlistedHolders)
                .containsOnlyNulls();
        assertThat(new NodeHoldings(node, (_, _) -> Optional.empty(), null)
                        .describe(objects)
                        .gpus())
                .extracting(NodeGpu::unlistedHolders)
                .containsExactly(2, 1);
        assertThat(holdings(Snapshots.snapshot(List.of(gpu)), null)
                        .describe(List.of(Fixtures.object(gpu)))
                        .gpus())
                .extracting(NodeGpu::unlistedHolders)
                .containsExactly(1);
    }

    @Test
    void aRunningPodIsToldWhatItHolds() {
        Pod pod = AdvisedCluster.pod("c", "", "nodeName: node-1,", "phase: Running");

        assertThat(Explanations.scheduled(
                                pod,
                                holdings(node, null)
                                        .pods("team"::equals)
                                        .getLast()
                                        .devices())
                        .message())
                .isEqualTo("It runs on node-1. It holds a 3g.40gb on the GPU node-1-1.");
    }

    /** Its UID is its name. */
    static PodInfo bound(String namespace, String name, String node) {
        return PodInfo.of(AdvisedCluster.read(
                "{metadata: {namespace: %s, name: %2$s, uid: %2$s}, spec: {nodeName: %3$s}}"
                        .formatted(namespace, name, node),
                Pod.class));
    }

    private static NodeHoldings holdings(NodeSnapshot node, NodeUsage usage) {
        return new NodeHoldings(node, (namespace, name) -> Optional.of(bound(namespace, name, NODE)), usage);
    }

    private static ContainerUsage container(
            String namespace, String pod, String uid, String name, DeviceName device, Long bytes) {
        return new ContainerUsage(namespace, pod, uid, name, pod, device, 1, null, bytes, null, null);
    }
}

package io.kerf.controller.packing;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.MI300X;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.NodeUses.use;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.NodeUses.BoundPod;
import io.kerf.controller.gpuclass.Catalog;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class NodeUseTest {
    private final Catalog catalog =
            catalog(ALL_GATES, node(H100, 2), gpuClass("gpu", "{offers: [Whole, MIG, TimeSlicing]}"));

    @Test
    void aGpuThatAModeCutsHasRoomOnlyForWhatExists() {
        var gpus = List.of(
                new Card(MI300X, 0).build(),
                new Card(MI300X, 1).cutInto("1g.24gb", 7).build());
        NodeUse use = use(gpus, catalog(ALL_GATES, gpus, gpuClass("gpu", "{offers: [Whole, MIG, TimeSlicing]}")));

        assertThat(room(use, "gpu", 100)).isOne();
        assertThat(room(use, "gpu-1g24gb", 100)).isEqualTo(7);
        assertThat(room(use, "gpu-1g24gb-ts-percent", 50)).isEqualTo(14);
        assertThat(room(use, "gpu-4g96gb", 100)).isZero();
    }

    @Test
    void podsWithoutGpusTakeCpuAndMemoryAndLeaveTheNodeIdle() {
        NodeUse use = use(node(H100, 2), catalog, BoundPod.withoutGpu("web", 6));

        assertThat(use.free().milliCpu()).isEqualTo(10_000);
        assertThat(use.free().memoryMiB()).isEqualTo(63 << 10);
        assertThat(use.free().isIdle()).isTrue();
        assertThat(use.shapes()).isEmpty();
        assertThat(room(use, "gpu", 100)).isEqualTo(2);
        assertThat(room(use, "gpu-1g10gb", 100)).isEqualTo(14);
    }

    @Test
    void claimsTakeWhatTheyOverlapAndGiveTheShapesOfTheirPods() {
        NodeUse use = use(
                node(H100, 2),
                catalog,
                BoundPod.of("cut", "set", "gpu-memory", DeviceName.exclusive(slot(0, "3g.40gb", 4)), 100),
                BoundPod.of("shared", "set", "gpu-ts-percent", new DeviceName(whole(1), Strategy.TIME_SLICING), 30));

        assertThat(room(use, "gpu", 100)).isZero();
        assertThat(room(use, "gpu-1g10gb", 100)).isEqualTo(4);
        assertThat(room(use, "gpu-ts-percent", 10)).isEqualTo(7);
        assertThat(use.holders()).containsExactlyInAnyOrder("cut", "shared");
        assertThat(use.podsByOwner()).isEqualTo(Map.of("set", 2));
        assertThat(use.shapes())
                .containsExactly(
                        new PodShape(1000, 1024, "gpu-memory", 1, 100, 40448),
                        new PodShape(1000, 1024, "gpu-ts-percent", 1, 30, 0));
    }

    @Test
    void aGpuOutOfServiceIsNeitherFreeNorInUse() {
        NodeUse use = use(List.of(new Card(H100, 0).sick().build(), new Card(H100, 1).build()), catalog);

        assertThat(room(use, "gpu", 100)).isOne();
        assertThat(use.free().isIdle()).isTrue();
    }

    private static int room(NodeUse use, String resource, int percent) {
        var shape = new PodShape(0, 0, resource, 1, percent, 0);
        int pods = 0;
        for (Optional<FreeNode> left = use.free().after(shape);
                left.isPresent();
                left = left.get().after(shape)) {
            pods++;
        }
        return pods;
    }
}

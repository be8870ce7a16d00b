package io.kerf.controller.slices;

import static io.kerf.controller.Fixtures.A30;
import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.version;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.slices.FirstFit.WHOLE;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.kerf.api.device.DeviceId;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.snapshot.Gpu;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GpuOrderTest {
    private static final String SMALL = "1g.10gb";

    @Test
    void sevenSmallPodsLeaveSevenGpusWhole() {
        var node = new FirstFit(node(H100, 8), ALL_GATES);
        node.take(7, SMALL);

        assertThat(node.take(7, WHOLE)).doesNotContain(whole(0));
        assertThat(node.updates()).isZero();
    }

    @Test
    void threeSmallPodsLeaveRoomForA4gOnTheirGpu() {
        var node = new FirstFit(node(H100, 8), ALL_GATES);

        assertThat(node.take(3, SMALL)).map(DeviceId::card).containsOnly(whole(0).card());
        assertThat(node.take("4g.40gb")).isEqualTo(slot(0, "4g.40gb", 0));
    }

    @Test
    void aGpuThatFallsIdleIsLeftWholeWhileAnotherHasRoom() {
        var node = new FirstFit(node(H100, 2), ALL_GATES);
        DeviceId first = node.take(WHOLE);
        node.take(SMALL);
        node.release(first);

        assertThat(node.take(SMALL)).isEqualTo(slot(1, SMALL, 5));
        assertThat(node.take(WHOLE)).isEqualTo(whole(0));
        assertThat(node.updates()).isOne();
    }

    @Test
    void theRoomBesideAFixedPartitionIsUsedBeforeAnIdleGpu() {
        List<Gpu> gpus = List.of(
                new Card(H100, 0).build(),
                new Card(H100, 1).withFixed("3g.40gb", 4).build());

        assertThat(new FirstFit(gpus, ALL_GATES).take(SMALL)).isEqualTo(slot(1, SMALL, 3));
    }

    @Test
    void aLinkGroupIsUsedUpBeforeAnotherIsBrokenInto() {
        var node = new FirstFit(linked(0, 1, 0, 1), ALL_GATES);
        assertThat(node.take(3, WHOLE)).containsExactly(whole(0), whole(2), whole(1));

        node.release(whole(0));
        node.release(whole(2));

        assertThat(node.take(WHOLE)).isEqualTo(whole(3));
    }

    @Test
    void aGpuWithoutLinksGoesBeforeALinkedOne() {
        assertThat(new FirstFit(linked(0, 0, 1), ALL_GATES).take(WHOLE)).isEqualTo(whole(2));
    }

    @Test
    void aBurstCostsNoWriteToStartAndAtMostOneForEachGpuToEnd() {
        var node = new FirstFit(node(A30, 4), ALL_GATES);

        List<DeviceId> pods = node.take(16, "1g.6gb");
        assertThat(node.updates()).isZero();

        pods.forEach(node::release);
        assertThat(node.updates()).isLessThanOrEqualTo(4);
    }

    @Test
    void aQueueOfPodsThatEachCutACardCostsNoWrite() {
        var node = new FirstFit(node(H100, 4), ALL_GATES);
        node.take(4, "4g.40gb");

        for (int pod = 0; pod < 12; pod++) {
            node.releaseInBurst(node.allocated().getFirst());
            node.take("4g.40gb");
        }
        node.allocated().forEach(node::releaseInBurst);
        node.rest();

        assertThat(node.updates()).isZero();
    }

    @Test
    void aBusyNeighbourDoesNotKeepAFreedGpuFromCountingAsIdle() {
        var node = new FirstFit(node(A30, 2), ALL_GATES);
        DeviceId first = node.take(WHOLE);
        node.take(2, "1g.6gb");
        node.releaseInBurst(first);

        for (int tick = 0; tick < IdleClock.GRACE.toMillis() / 10; tick++) {
            assertThat(node.updates()).isZero();
            node.releaseInBurst(tick == 50 ? node.allocated().getLast() : first);
        }

        assertThat(node.updates()).isOne();
    }

    @Test
    void slicesWithoutARecordAreRewrittenOnlyIfTheirOrderIsWrong() {
        var node = new FirstFit(node(A30, 2), ALL_GATES);
        DeviceId first = node.take(WHOLE);
        node.take("1g.6gb");
        node.slices().forEach(slice -> slice.getMetadata().getAnnotations().remove(GpuOrder.ANNOTATION));
        List<ResourceSlice> before = node.slices();

        node.reconcile();
        assertThat(node.updates()).isZero();

        node.release(first);
        assertThat(node.updates()).isOne();
        assertThat(node.slices()).zipSatisfy(before, GpuOrderTest::differOnlyInOrder);
    }

    @Test
    void wholeGpusComeAndGoWithoutAWrite() {
        var node = new FirstFit(node(A30, 4), ALL_GATES);

        node.take(4, WHOLE).forEach(node::release);

        assertThat(node.updates()).isZero();
    }

    @Test
    void aFreshShareIsStillTakenFromTheOtherEnd() {
        var node = new FirstFit(linked(0, 0, 1), ALL_GATES, gpuClass("gpu", "{offers: [Whole, MPS]}"));

        assertThat(node.devices())
                .map(Device::getName)
                .filteredOn(name -> name.endsWith("-mps"))
                .endsWith(whole(2).name() + "-mps");
    }

    @Test
    void aRecordThatMakesNoSenseIsPassedOver() {
        var node = new FirstFit(node(A30, 2), ALL_GATES);

        node.slices().getFirst().getMetadata().getAnnotations().put(GpuOrder.ANNOTATION, " gone\tnode-1-1 gone");
        node.reconcile();

        assertThat(node.updates()).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {34, 36})
    void underChurnOnlyReleasesReorderAndNothingElseInASliceChanges(int minor) {
        var random = new Random(minor);
        var node = new FirstFit(linked(0, 0, 1, 1, 2, 2, 3, 3), version(minor, 3));
        List<ResourceSlice> idle = node.slices();
        List<String> profiles = List.of("1g.6gb", "1g.6gb", "2g.12gb", WHOLE);
        for (int event = 0; event < 80; event++) {
            if (random.nextInt(16) < node.allocated().size()) {
                node.release(
                        node.allocated().get(random.nextInt(node.allocated().size())));
            } else {
                int before = node.updates();
                node.tryTake(profiles.get(random.nextInt(profiles.size())));
                assertThat(node.updates()).isEqualTo(before);
            }
            assertThat(node.slices()).zipSatisfy(idle, GpuOrderTest::differOnlyInOrder);
        }
        assertThat(node.updates()).isPositive();

        node.allocated().forEach(node::release);
        assertThat(node.slices())
                .map(ResourceSlice::getSpec)
                .isEqualTo(idle.stream().map(ResourceSlice::getSpec).toList());
    }

    private static void differOnlyInOrder(ResourceSlice now, ResourceSlice idle) {
        assertThat(byName(now)).isEqualTo(byName(idle));
        assertThat(now.getSpec().getPool()).isEqualTo(idle.getSpec().getPool());
        assertThat(now.getSpec().getSharedCounters()).isEqualTo(idle.getSpec().getSharedCounters());
    }

    private static List<Device> byName(ResourceSlice slice) {
        return slice.getSpec().getDevices().stream()
                .sorted(Comparator.comparing(Device::getName))
                .toList();
    }

    /** A30s, each in the link group given. */
    private static List<Gpu> linked(int... groups) {
        return IntStream.range(0, groups.length)
                .mapToObj(index -> new Card(A30, index).linkedIn(groups[index]).build())
                .toList();
    }
}

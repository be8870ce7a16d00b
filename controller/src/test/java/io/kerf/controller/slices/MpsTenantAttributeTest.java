package io.kerf.controller.slices;

import static io.kerf.api.device.Strategy.MPS;
import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.T4;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Snapshots.allocated;
import static io.kerf.controller.Snapshots.snapshot;
import static io.kerf.controller.snapshot.AllocatedClaim.Binding.READY;
import static io.kerf.controller.snapshot.AllocatedClaim.Binding.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.Fixtures;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.Gpu;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class MpsTenantAttributeTest {
    private static final List<Gpu> GPUS = node(T4, 1);
    private static final DeviceName SHARED = new DeviceName(whole(0), MPS);
    private static final Catalog CATALOG = Fixtures.catalog(ALL_GATES, GPUS, gpuClass("gpu", "{offers: [Whole, MPS]}"));

    private SlicePlan.Clocks clocks = SlicePlan.Clocks.EMPTY;
    private Instant now = Instant.EPOCH;

    @Test
    void aDeviceIsNeverWithoutBothItsTenantAndItsBindingCondition() {
        AllocatedClaim running = allocated("red", "a", READY, 10, SHARED);

        assertThat(published()).isEqualTo("'' gated");
        assertThat(published(allocated("red", "a", WAITING, 10, SHARED))).isEqualTo("'red' gated");
        assertThat(published(running)).isEqualTo("'red' open");
        assertThat(published(running, allocated("blue", "b", READY, 10, SHARED)))
                .isEqualTo("'*' open");
        assertThat(published(running)).isEqualTo("'red' open");
        assertThat(published()).isEqualTo("'' gated");
    }

    @Test
    void aNewLeaderKeepsTheGpuHiddenWhileAShareMayHaveJoinedUnseen() {
        List<ResourceSlice> stored = Plans.plan(
                        snapshot(GPUS, allocated("red", "a", READY, 10, SHARED)), CATALOG, clocks, now)
                .inputs()
                .update("node-1", List.of())
                .creates();

        SlicePlan first =
                SlicePlan.of(snapshot(GPUS), CATALOG, new Scheduling(true, true), stored, SlicePlan.Clocks.EMPTY, now);
        assertThat(first.shares().gates()).containsOnlyKeys(SHARED);
        assertThat(Plans.plan(snapshot(GPUS), CATALOG, first.publishedAt(now), now.plusSeconds(2))
                        .shares()
                        .gates())
                .isEmpty();
    }

    private String published(AllocatedClaim... claims) {
        now = now.plusSeconds(1);
        SlicePlan plan = Plans.plan(snapshot(GPUS, claims), CATALOG, clocks, now);
        clocks = plan.publishedAt(now);
        Device device = plan.inputs().update("node-1", List.of()).creates().stream()
                .flatMap(slice -> slice.getSpec().getDevices().stream())
                .filter(each -> each.getName().equals(SHARED.toString()))
                .findFirst()
                .orElseThrow();
        return "'%s' %s"
                .formatted(
                        device.getAttributes().get("mpsTenant").getString(),
                        device.getBindingConditions().isEmpty() ? "open" : "gated");
    }
}

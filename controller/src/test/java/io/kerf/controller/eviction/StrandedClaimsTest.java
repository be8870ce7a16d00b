package io.kerf.controller.eviction;

import static io.kerf.api.device.Strategy.MPS;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static io.kerf.controller.Snapshots.allocated;
import static io.kerf.controller.Snapshots.snapshot;
import static io.kerf.controller.snapshot.AllocatedClaim.Binding.READY;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.DeviceName;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.DeviceConflict;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class StrandedClaimsTest {
    private static final DeviceName SHARED = new DeviceName(whole(0), MPS);
    private static final AllocatedClaim LATE =
            allocated("late", READY, 100, DeviceName.exclusive(slot(0, "1g.10gb", 6)));

    private final Card shared = new Card(H100, 0).heldBy(new Holder(SHARED, "red", "share", "share"));
    private final AllocatedClaim share = allocated("red", "share", READY, 50, SHARED);

    @Test
    void theClaimThatTheNodeDidNotPrepareIsStrandedWhileTheOtherStays() {
        assertThat(find(shared, LATE, share)).containsOnlyKeys("late");
        assertThat(find(shared, LATE)).isEmpty();
    }

    @Test
    void aLockedModeStrandsAClaimButAnUnhealthyGpuMayRecover() {
        assertThat(find(new Card(H100, 0).lockedInMode(false), LATE)).containsOnlyKeys("late");
        assertThat(find(new Card(H100, 0).lockedInMode(false).sick(), LATE)).isEmpty();
    }

    @Test
    void aShareThatSlippedOntoAnotherTenantsDeviceIsStranded() {
        var stranded = find(
                shared,
                allocated("blue", "slipped", READY, 10, SHARED),
                allocated("red", "joins", READY, 10, SHARED),
                share);

        assertThat(stranded).containsOnlyKeys("slipped");
        assertThat(stranded.get("slipped").message()).contains("another tenant").doesNotContain("red");
    }

    @Test
    void tenantsThatAnOlderReleaseMixedStay() {
        assertThat(find(
                        shared.heldBy(new Holder(SHARED, "blue", "old", "old")),
                        share,
                        allocated("blue", "old", READY, 10, SHARED)))
                .isEmpty();
    }

    private static Map<String, DeviceConflict> find(Card gpu, AllocatedClaim... claims) {
        return StrandedClaims.find(snapshot(List.of(gpu.build()), claims));
    }
}

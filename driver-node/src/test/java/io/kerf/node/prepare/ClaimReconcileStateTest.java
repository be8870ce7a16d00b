package io.kerf.node.prepare;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.state.Owner;
import io.kerf.node.checkpoint.Checkpoint;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClaimReconcileStateTest {
    @Test
    void aClaimWhoseGpuWasAwayDoesNotWaitForItsAudit() {
        var progress = new ClaimReconcileState(new Checkpoint(
                new Owner.Claim("team", "train", "uid"), List.of(), List.of(), Checkpoint.Phase.PREPARED));
        var observed = new ObservedClaim(true, List.of("580.1 GPU-1"));
        progress.prepared(1, observed);
        assertThat(progress.isUnsettled(2, observed)).isFalse();

        progress.forgetObserved();
        assertThat(progress.isUnsettled(3, observed)).isTrue();
    }
}

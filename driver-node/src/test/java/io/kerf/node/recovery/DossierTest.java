package io.kerf.node.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.ClaimRef;
import java.util.List;
import org.junit.jupiter.api.Test;

class DossierTest {
    @Test
    void aClaimWhoseCardWasAwayDoesNotWaitForItsAudit() {
        var dossier = new Dossier(new ClaimRecord(
                new ClaimRef("team", "train", "uid"), List.of(), List.of(), ClaimRecord.Phase.PREPARED));
        var look = new Look(true, List.of("580.1 GPU-1"));
        dossier.prepared(1, look);
        assertThat(dossier.isUnsettled(2, look)).isFalse();

        dossier.lostSight();
        assertThat(dossier.isUnsettled(3, look)).isTrue();
    }
}

package io.kerf.node.state;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.Diagnosis;
import io.kerf.api.adapter.Diagnosis.Recovery;
import io.kerf.api.adapter.Fault;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FaultHistoryTest {
    private static final PciAddress GPU = PciAddress.parse("0000:18:00.0");
    private static final Slot SLOT = new Slot(ProfileName.of("1g.10gb"), 6);
    private static final Fault OF_GPU = Fault.ofCard("Broken", "it broke");
    private static final Fault OF_PARTITION = new Fault(SLOT, "Cracked", "it cracked");
    private static final Instant NOW = Instant.parse("2026-01-01T00:00:00Z");
    private static final Instant MUCH_LATER = NOW.plus(Duration.ofDays(30));

    private static FaultHistory struck(Fault... faults) {
        return FaultHistory.blank("boot").with(List.of(faults), NOW);
    }

    @Test
    void aRecoveryHealsTheGpuAndItsPartitionsAtOnce() {
        FaultHistory recovering = struck(OF_GPU, OF_PARTITION).after(Recovery.NEEDED, MUCH_LATER);

        assertThat(recovering.entries()).hasSize(2);
        assertThat(recovering.after(Recovery.NOT_NEEDED, NOW).entries()).isEmpty();
    }

    @Test
    void aFaultThatComesAsTheRecoveryEndsIsNotHealedByIt() {
        FaultHistory again = struck(OF_GPU).after(Recovery.NEEDED, NOW).with(List.of(OF_GPU), NOW);

        assertThat(again.after(Recovery.NOT_NEEDED, NOW).entries()).hasSize(1);
    }

    @Test
    void aGpuThatNeedsNoRecoveryReturnsAfterAQuietSpellAndKeepsItsFirstCauseMeanwhile() {
        Instant second = NOW.plusSeconds(20);
        FaultHistory history = struck(OF_GPU).with(List.of(Fault.ofCard("Other", "more")), second);

        assertThat(history.after(Recovery.NOT_NEEDED, NOW.plus(FaultHistory.QUIET))
                        .entries())
                .map(FaultHistory.Entry::fault)
                .containsExactly(OF_GPU);
        assertThat(history.after(Recovery.NOT_NEEDED, second.plus(FaultHistory.QUIET))
                        .entries())
                .isEmpty();
    }

    @Test
    void whereTheDriverCannotTellTimeHealsNothingButANewEpochDoes() {
        FaultHistory history = struck(OF_GPU).after(Recovery.UNKNOWN, MUCH_LATER);

        assertThat(history.health(Diagnosis.SILENT).gpu().message()).contains("it broke", "reboot the node");
        assertThat(history.within("boot", List.of())).isEqualTo(history);
        assertThat(history.within("next boot", List.of()).health(Diagnosis.SILENT))
                .isEqualTo(GpuHealth.HEALTHY);
    }

    @Test
    void aPartitionsFaultSparesTheGpuAndLastsAsLongAsThePartition() {
        FaultHistory history = struck(OF_PARTITION).after(Recovery.NOT_NEEDED, MUCH_LATER);

        assertThat(history.within("boot", List.of(SLOT)).health(new Diagnosis(Recovery.NOT_NEEDED, null)))
                .isEqualTo(new GpuHealth(null, List.of(OF_PARTITION), null));
        assertThat(history.within("boot", List.of()).entries()).isEmpty();
    }

    @Test
    void aPartitionsFaultIsTheCauseWhenTheGpuNeedsARecovery() {
        Diagnosis diagnosis = new Diagnosis(Recovery.NEEDED, Fault.ofCard("RecoveryNeeded", "reset it"));

        assertThat(struck(OF_PARTITION).health(diagnosis).gpu())
                .isEqualTo(Fault.ofCard("Cracked", "it cracked in partition 1g.10gb at 6; reset it"));
    }

    @Test
    void aHistoryOutlivesTheProcessEvenIfItsFileIsDamaged(@TempDir Path folder) throws IOException {
        new FaultStore(folder).put(GPU, struck(OF_GPU, OF_PARTITION));
        assertThat(new FaultStore(folder).get(GPU, "boot", NOW)).isEqualTo(struck(OF_GPU, OF_PARTITION));

        for (String damage : List.of("", "{\"epoch\": \"bo", "{}", "null")) {
            Files.writeString(folder.resolve(GPU.dashed() + ".json"), damage);
            assertThat(new FaultStore(folder)
                            .get(GPU, "boot", NOW)
                            .health(Diagnosis.SILENT)
                            .gpu()
                            .reason())
                    .isEqualTo("EarlierFault");
        }
    }

    @Test
    void aHistoryThatCannotBeStoredIsKeptAndStoredLater(@TempDir Path root) throws IOException {
        Path folder = Files.createFile(root.resolve("in the way"));
        FaultStore histories = new FaultStore(folder);
        assertThat(histories.get(GPU, "boot", NOW).entries()).isEmpty();
        histories.put(GPU, struck(OF_GPU));
        assertThat(histories.get(GPU, "boot", NOW)).isEqualTo(struck(OF_GPU));

        Files.delete(folder);
        histories.put(GPU, struck(OF_GPU));
        assertThat(new FaultStore(folder).get(GPU, "boot", NOW)).isEqualTo(struck(OF_GPU));
    }
}

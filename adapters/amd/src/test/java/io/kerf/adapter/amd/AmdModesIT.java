package io.kerf.adapter.amd;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.ProfileName;
import io.kerf.contract.AdapterServer;
import io.kerf.contract.conformance.Conformance;
import io.kerf.contract.conformance.Conformance.Mode;
import io.kerf.contract.conformance.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class AmdModesIT extends AmdMachine {
    @BeforeEach
    void twoGpus() throws Exception {
        boot("mi300x:2");
        mountKernel();
    }

    @Test
    void aSwitchChangesOneGpuAndCanBeRepeatedUnderWork() throws Exception {
        Card first = adapter.inspect(FIRST);
        Card second = adapter.inspect(SECOND);

        adapter.setUniformPartitions(FIRST, CPX);
        gpusim("amd 0 use 4242 3 100");
        adapter.setUniformPartitions(FIRST, CPX);

        assertThat(adapter.inspect(FIRST).partitions()).hasSize(8);
        assertThat(adapter.inspect(SECOND)).isEqualTo(second);
        assertFails(Reason.BUSY, () -> adapter.setUniformPartitions(FIRST, null))
                .withMessageContaining("/dev/kfd");
        gpusim("amd 0 release");
        adapter.setUniformPartitions(FIRST, null);
        assertThat(adapter.inspect(FIRST)).isEqualTo(first);
    }

    @Test
    void theMemoryModeLimitsTheComputeModes() throws Exception {
        gpusim("amd 0 nps4");

        assertThat(adapter.inspect(FIRST).capabilities().profiles())
                .map(profile -> profile.name().toString())
                .containsExactlyInAnyOrder("2g.48gb", "1g.24gb");
        assertFails(Reason.UNSUPPORTED, () -> adapter.setUniformPartitions(FIRST, null))
                .withMessageContaining("does not allow SPX in the memory partition mode NPS4; it offers QPX, CPX");

        // Older drivers list the modes of every memory mode, and refuse the write.
        Files.writeString(file(FIRST, "available_compute_partition"), "SPX, DPX, QPX, CPX\n");
        assertFails(Reason.UNSUPPORTED, () -> adapter.setUniformPartitions(FIRST, null))
                .withMessageContaining("NPS4");
        assertFails(Reason.UNSUPPORTED, () -> adapter.setUniformPartitions(FIRST, ProfileName.of("1g.10gb")));
    }

    @Test
    void aResetIsNoLoss() throws Exception {
        Card before = adapter.inspect(FIRST);
        gpusim("amd 0 reset");

        assertFails(Reason.BUSY, () -> adapter.inspect(FIRST)).withMessageContaining("resetting");
        assertFails(Reason.BUSY, () -> adapter.setUniformPartitions(FIRST, CPX));
        assertThat(adapter.diagnose(SECOND).fault()).isNull();

        gpusim("amd 0 heal");
        assertThat(adapter.inspect(FIRST)).isEqualTo(before);
        assertThat(adapter.newFaults(FIRST)).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(Mode.class)
    void theAdapterConformsOverGrpcAndLeavesItsGpusAsTheyWere(Mode mode) throws Exception {
        if (mode != Mode.ALLOW_CHANGES) {
            gpusim("amd 1 mode CPX");
        }
        String before = gpusim("status");
        String generation = Files.readString(kfd("topology/generation_id"));
        Path socket = host.resolve("adapter.sock");

        List<Outcome> outcomes;
        try (var _ = AdapterServer.serve(adapter, socket)) {
            outcomes = new Conformance(socket, mode, Conformance.TIMEOUT).run(List.of(FIRST, SECOND));
        }

        assertThat(outcomes).isNotEmpty().filteredOn(Outcome::failed).isEmpty();
        assertThat(gpusim("status")).isEqualTo(before);
        assertThat(Files.readString(kfd("topology/generation_id")).equals(generation))
                .as("that no mode was switched")
                .isEqualTo(mode != Mode.ALLOW_CHANGES);
    }
}

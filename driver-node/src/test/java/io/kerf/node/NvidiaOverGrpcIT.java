package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.OTHER_GPU;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.PciAddress;
import io.kerf.contract.AdapterServer;
import io.kerf.contract.RemoteAdapter;
import io.kerf.contract.conformance.Conformance;
import io.kerf.contract.conformance.Conformance.Mode;
import io.kerf.contract.conformance.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The NVIDIA adapter behind a socket. */
class NvidiaOverGrpcIT extends WithSharedGpus {
    @Test
    void passesConformanceOnGpusWithAndWithoutMigAndLeavesThemAsTheyWere() throws Exception {
        start("--gpus", "h100:1,t4:1");
        stopNode();
        Path socket = root.resolve("nvidia.sock");
        List<PciAddress> gpus = List.of(GPU, OTHER_GPU);
        assertThat(adapter.newFaults(OTHER_GPU)).isEmpty();
        machine.gpusim("xid", "1", "48");

        try (var _ = AdapterServer.serve(adapter, socket)) {
            List<Outcome> outcomes = new Conformance(socket, Mode.ALLOW_CHANGES, Conformance.TIMEOUT).run(gpus);

            assertThat(outcomes).filteredOn(Outcome::failed).isEmpty();
            assertThat(outcomes)
                    .filteredOn(outcome -> outcome.verdict() == Outcome.Verdict.PASS)
                    .map(outcome -> outcome.subject() + " " + outcome.rule())
                    .anyMatch(line -> line.startsWith("mig-0000-18-00-0-7g80gb-at0 is made"))
                    .anyMatch(line -> line.startsWith(GPU + " has presets that fit it"))
                    .anyMatch(line -> line.contains("the same valid resources and labels"))
                    .anyMatch(line -> line.matches("mig-.*-mps serves two shares.*"))
                    .anyMatch(line -> line.startsWith(OTHER_GPU + " tells a fault"));
        }
        assertThat(machine.migMode()).isFalse();
        assertNothingRemains();
    }

    @Test
    void servesAShareOfAPartitionAndReportsAFault() throws IOException {
        start("--gpus", "h100:1");
        stopNode();
        Path socket = root.resolve("nvidia.sock");

        try (var _ = AdapterServer.serve(adapter, socket);
                var remote = new RemoteAdapter(adapter.vendor(), socket, Conformance.TIMEOUT)) {
            node.start(remote);
            var claim = share("infer", SMALL_MPS, 30);
            kubelet.prepare(claim);
            assertThat(probe(claim)).contains("device=MIG-", "mps=yes threads=30");
            kubelet.unprepare(claim);
            assertNothingRemains();

            TestNode.eventually(() -> {
                machine.gpusim("xid", "0", "48");
                assertThat(cluster.gpu(GPU).getStatus().conditions())
                        .anyMatch(condition -> condition.getMessage().contains("XID 48"));
            });
            node.stop();
        }
    }

    @ParameterizedTest
    @CsvSource({"null, true", "false, false"})
    void aPendingModeIsLeftAloneUnlessATrialWasCutShort(String trialFrom, boolean staysPending) throws Exception {
        start("--gpus", "a30:1");
        stopNode();
        machine.gpusim("hold", "0");
        adapter.setModeAtBoot(GPU, true);
        Path busy = Files.createDirectories(node.records.resolveSibling("busy")).resolve("0000-18-00-0.json");
        Files.writeString(busy, "{\"message\": \"in use\", \"trialFrom\": %s}".formatted(trialFrom));
        Path socket = root.resolve("nvidia.sock");

        try (var _ = AdapterServer.serve(adapter, socket);
                var remote = new RemoteAdapter(adapter.vendor(), socket, Conformance.TIMEOUT)) {
            node.start(remote);
            // A stored refusal is due at the first poll, so the polls after it come after any trial.
            int before = machine.calls("DeviceGetFieldValues");
            TestNode.eventually(
                    () -> assertThat(machine.calls("DeviceGetFieldValues")).isGreaterThan(before + 8));
            node.stop();
        }

        assertThat(machine.firstGpu().path("migPending").asBoolean()).isEqualTo(staysPending);
    }
}

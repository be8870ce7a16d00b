package com.example.fictus;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.PciAddress;
import io.kerf.contract.AdapterServer;
import io.kerf.contract.conformance.Conformance;
import io.kerf.contract.conformance.Conformance.Mode;
import io.kerf.contract.conformance.Outcome;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConformanceIT {
    @Test
    void passesOnTwoSimulatedCards(@TempDir Path root) throws Exception {
        Path machine = root.resolve("machine");
        String gpusim = System.getProperty("gpusim.home") + "/bin/gpusim";
        var init = new ProcessBuilder(gpusim, "init", machine.toString(), "--gpus", "pci-f1c7:2");
        assertThat(init.start().waitFor()).isZero();
        Path socket = root.resolve("adapter.sock");

        try (var _ = AdapterServer.serve(new FictusAdapter(machine.resolve("sys")), socket)) {
            List<Outcome> outcomes = new Conformance(socket, Mode.ALLOW_CHANGES, Conformance.TIMEOUT)
                    .run(List.of(PciAddress.parse("0000:40:00.0"), PciAddress.parse("0000:42:00.0")));

            assertThat(outcomes).filteredOn(Outcome::failed).isEmpty();
            assertThat(outcomes).map(Outcome::rule).contains("tells its GPUs apart");
        }
    }
}

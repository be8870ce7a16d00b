package io.kerf.adapter.metax;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.contract.AdapterServer;
import io.kerf.contract.conformance.Conformance;
import io.kerf.contract.conformance.Conformance.Mode;
import io.kerf.contract.conformance.Outcome;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class ConformanceIT extends Machine {
    @Test
    void theAdapterConformsOverGrpcAndLeavesItsGpusAsTheyWere() throws Exception {
        boot("metax:2");
        assumeDeviceNodes();
        String before = gpusim("status");
        Path socket = host.resolve("adapter.sock");

        List<Outcome> outcomes;
        try (var _ = AdapterServer.serve(adapter, socket)) {
            outcomes = new Conformance(socket, Mode.ALLOW_CHANGES, Conformance.TIMEOUT).run(List.of(FIRST, SECOND));
        }

        assertThat(outcomes).filteredOn(Outcome::failed).isEmpty();
        assertThat(calls("mxSmlCreateSgpu")).isPositive();
        assertThat(gpusim("status")).isEqualTo(before);
    }
}

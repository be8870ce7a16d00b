package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.OTHER_GPU;
import static io.kerf.node.TestNode.OTHER_WHOLE;
import static io.kerf.node.TestNode.mig;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.node.gpu.GpuSelector;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExcludedGpusIT extends WithSimulatedGpus {
    @ParameterizedTest
    @ValueSource(strings = {"uuid", "pci"})
    void anExcludedGpuIsNeitherOfferedNorChangedNorWatched(String field) throws IOException {
        build("--gpus", "h100:2");
        machine.smi("-i", "0", "-mig", "1");
        machine.smi("mig", "-i", "0", "-cgi", "1g.10gb", "-C");
        List<String> byHand = machine.instances();
        node.excluded = List.of(GpuSelector.parse(machine.firstGpu().path(field).stringValue()));
        restart();

        cluster.awaitCondition(GPU, "Managed", "False", "node.excludeCards");
        awaitWell(OTHER_GPU);
        assertThat(kubelet.tryPrepare(cluster.allocate("stray", mig("2g20gb-at2"))))
                .contains("is excluded");
        kubelet.prepare(cluster.allocate("train", OTHER_WHOLE));

        machine.gpusim("lose", "0");
        awaitPolls();
        assertThat(events(GPU)).containsExactly("Excluded");
        assertThat(machine.calls("DeviceRegisterEvents")).isOne();
        assertThat(machine.instances()).isEqualTo(byHand);
    }
}

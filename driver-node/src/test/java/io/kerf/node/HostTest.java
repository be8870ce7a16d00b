package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.OTHER_GPU;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.Names;
import io.kerf.api.host.Finding;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.node.kubelet.FakeRuntime;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class HostTest extends WithFakeGpus {
    private static final Finding NO_MODULE = Finding.problem("module", "NoModule", "load the module");

    @Test
    void aRuntimeThatIgnoresCdiGetsNoGpuUntilItIsMended() throws Exception {
        try (var runtime = new FakeRuntime(node.root, false)) {
            node.start(adapter);
            var claim = cluster.allocate("train", WHOLE);

            assertThat(kubelet.tryPrepare(claim)).contains("containerd v1.7.24 has CDI off", "enable_cdi = true");
            assertThat(node.spec(claim)).doesNotExist();
            cluster.awaitCondition(GPU, "DriverReady", "False", "has CDI off");
            cluster.awaitCondition(GPU, "HostReady", "False", "has CDI off");
            eventually(() -> assertThat(events()).containsExactly("Warning CDIDisabled"));

            runtime.restart(true);

            kubelet.prepare(claim);
            cluster.awaitCondition(GPU, "DriverReady", "True", "");
            cluster.awaitCondition(GPU, "HostReady", "True", "");
            eventually(() -> assertThat(events()).contains("Normal HostReady"));
        }
    }

    @Test
    void aRuntimeThatReadsAnotherFolderGetsNoGpuEither() throws Exception {
        try (var runtime = new FakeRuntime(node.root, true)) {
            runtime.specFolder = "/etc/cdi";
            node.start(adapter);
            var claim = cluster.allocate("train", WHOLE);

            assertThat(kubelet.tryPrepare(claim)).contains("reads CDI specs from /etc/cdi");
            cluster.awaitCondition(GPU, "DriverReady", "False", "add that to its cdi_spec_dirs");

            runtime.specFolder = "/cdi";
            runtime.restart(true);

            kubelet.prepare(claim);
            cluster.awaitCondition(GPU, "DriverReady", "True", "");
        }
    }

    @Test
    void aRuntimeThatCannotBeFoundWithdrawsNothingAndRaisesNoEvent() throws IOException {
        node.start(adapter);

        kubelet.prepare(cluster.allocate("train", WHOLE));
        cluster.awaitCondition(GPU, "HostReady", "Unknown", "no container runtime listens");
        cluster.awaitCondition(GPU, "DriverReady", "True", "");
        assertThat(events()).isEmpty();
    }

    @Test
    void anotherProblemIsToldOnceAndWithdrawsNothing() throws IOException {
        var runs = new AtomicInteger();
        node.hostChecks = Map.of("acme", () -> {
            runs.incrementAndGet();
            return List.of(NO_MODULE);
        });
        node.expectsPassthrough = true;
        node.start(adapter);
        cluster.awaitCondition(GPU, "HostReady", "False", "load the module. Also, passthrough needs an IOMMU");
        cluster.awaitCondition(OTHER_GPU, "HostReady", "False", "modprobe vfio-pci");
        eventually(() -> assertThat(cluster.client
                        .v1()
                        .events()
                        .inNamespace("default")
                        .list()
                        .getItems())
                .hasSize(2));
        eventually(() -> assertThat(cluster.nodeLabels()).containsKey(Names.VENDOR_LABEL));

        cluster.requests.clear();
        int earlier = runs.get();
        eventually(() -> assertThat(runs).hasValueGreaterThan(earlier + 4));

        assertThat(cluster.requests).allMatch(request -> request.startsWith("GET "));
        assertThat(events()).containsExactly("Warning NoModule");
        cluster.awaitCondition(GPU, "DriverReady", "True", "");
    }

    @Test
    void aDriverThatIsBeingReplacedIsNoProblemOfTheHosts() throws IOException {
        var findings = new AtomicReference<List<Finding>>(List.of());
        node.hostChecks = Map.of("acme", findings::get);
        try (var _ = new FakeRuntime(node.root, true)) {
            node.start(adapter);
            cluster.awaitCondition(GPU, "HostReady", "True", "");
            setMaintenance("true");
            cluster.awaitCondition(GPU, "DriverReady", "False", "under maintenance");

            findings.set(List.of(NO_MODULE));
            cluster.client.resource(cluster.gpu(GPU)).delete();

            cluster.awaitCondition(GPU, "HostReady", "True", "");
            setMaintenance("false");
            cluster.awaitCondition(GPU, "HostReady", "False", "load the module");
        }
    }

    private void setMaintenance(String value) {
        cluster.label(Names.MAINTENANCE_LABEL, value);
    }

    private List<String> events() {
        String gpu = PhysicalGPU.name(FakeCluster.NODE, GPU);
        return cluster.client.v1().events().inNamespace("default").list().getItems().stream()
                .filter(event -> event.getInvolvedObject().getName().equals(gpu))
                .map(event -> event.getType() + " " + event.getReason())
                .toList();
    }
}

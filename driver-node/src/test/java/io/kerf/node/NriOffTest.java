package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.node.v1.RuntimeClassBuilder;
import io.kerf.node.guard.AcmeRuntime;
import io.kerf.node.host.GuardSettings;
import io.kerf.node.kubelet.FakeRuntime;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** A node whose runtime has the vendor's wrapper of runc, and no NRI socket. */
class NriOffTest extends WithFakeGpus {
    @Test
    void asTheDefaultItWithholdsTheGpusButStopsNoPodThatHasOne() throws IOException {
        try (var runtime = new FakeRuntime(node.root, true)) {
            runtime.defaultHandler = "acme";
            NodeAgent agent = startGuarding(FakeAdapter.VENDOR.pciId());

            cluster.awaitCondition(GPU, "DriverReady", "False", "turn NRI on in the runtime");
            kubelet.prepare(cluster.allocate("train", WHOLE));
            eventually(() -> assertThat(agent.whyNotReady()).isEmpty());
        }
    }

    @Test
    void otherwiseItDoesSoOnlyWhileARuntimeClassSelectsIt() throws IOException {
        try (var _ = new FakeRuntime(node.root, true)) {
            startGuarding(FakeAdapter.VENDOR.pciId());
            cluster.awaitCondition(GPU, "DriverReady", "True", "");

            var runtimeClass = cluster.client.resource(new RuntimeClassBuilder()
                    .withNewMetadata()
                    .withName("gpus")
                    .endMetadata()
                    .withHandler("acme")
                    .build());
            runtimeClass.create();
            cluster.awaitCondition(GPU, "DriverReady", "False", "which has a RuntimeClass");

            runtimeClass.delete();
            cluster.awaitCondition(GPU, "DriverReady", "True", "");
        }
    }

    @Test
    void aNodeWithOnlyAnotherVendorsGpusIsNotGuarded() throws IOException {
        Path checkpoint = writeCheckpoint();
        try (var runtime = new FakeRuntime(node.root, true)) {
            runtime.defaultHandler = "acme";
            startGuarding("ffff");

            eventually(() -> assertThat(checkpoint).doesNotExist());
            cluster.awaitCondition(GPU, "HostReady", "True", "");
        }
    }

    @Test
    void withTheGuardOffTheGpusAreOfferedAndALaterGuardBeginsAnew() throws IOException {
        Path checkpoint = writeCheckpoint();
        try (var runtime = new FakeRuntime(node.root, true)) {
            runtime.defaultHandler = "acme";
            node.start(adapter);

            cluster.awaitCondition(GPU, "HostReady", "True", "");
            assertThat(checkpoint).doesNotExist();
        }
    }

    private NodeAgent startGuarding(String pciId) throws IOException {
        node.guard = new GuardSettings(AcmeRuntime.of(pciId), GuardSettings.DEFAULT_NRI_SOCKET, Set.of());
        return node.start(adapter);
    }

    private Path writeCheckpoint() throws IOException {
        return Files.writeString(Files.createDirectories(node.records).resolveSibling("guard"), "earlier\n");
    }
}

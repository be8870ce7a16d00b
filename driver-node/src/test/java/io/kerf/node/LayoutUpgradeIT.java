package io.kerf.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.Names;
import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** A request that an earlier release refused or ignored, and this one could apply. */
class LayoutUpgradeIT extends WithLayouts {
    private static final String ALL = """
            version: v1
            mig-configs:
              split: [{devices: all, mig-enabled: true, mig-devices: {1g.10gb: 7}}]
            """;

    private static final String HELD = "was asked for before this version of Kerf started";

    @Test
    void aRequestThatWasRefusedEvictsNoPodUntilItIsMadeAgain() throws IOException {
        build("--gpus", "h100:1,t4:1");
        Claim claim = runPodWithoutLayouts();
        define(ALL);
        label(REQUEST, "split");
        label(Names.LAYOUT_LABEL, "split");
        label(STATE, "failed");
        Files.writeString(
                checkpoint(),
                "{\"request\":\"split\",\"handedOver\":true,\"applied\":null,\"change\":null,\"failure\":null}");

        start();
        assertHeldAlsoAfterARestart("split", "whole", "whole");

        label(STATE, null);
        cluster.awaitCondition(TestNode.GPU, "DriverReady", "False", "is changing");
        node.kubelet.unprepare(claim);
        awaitState("split", "success");
    }

    @Test
    void anEditThatWasRefusedDestroysNothingUntilTheNextEdit() throws IOException {
        build("--gpus", "h100:1,t4:1");
        define(ALL.replace("all", "[0]").replace("1g.10gb: 7", "3g.40gb: 2"));
        start();
        request("split", "success");
        stop();
        define(ALL);
        Files.writeString(checkpoint(), Files.readString(checkpoint()).replace("\"version\":1,", ""));

        start();
        assertHeldAlsoAfterARestart("split", HALVES, "whole");

        define(ALL.replace("1g.10gb: 7", "7g.80gb: 1"));
        awaitState("split", "success");
        assertThat(shapes()).containsExactly("1 x 7g.80gb", "whole");
    }

    @Test
    void aLabelThatWasIgnoredEvictsNoPod() throws IOException {
        build("--gpus", "h100:1");
        runPodWithoutLayouts();
        label(REQUEST, "all-balanced");

        start();
        assertHeldAlsoAfterARestart("all-balanced", "whole");
    }

    @Test
    void aNewNodeGetsTheLayoutOfItsLabel() throws IOException {
        build("--gpus", "h100:1");
        label(REQUEST, "all-balanced");

        start();
        awaitState("all-balanced", "success");
        assertThat(shapes()).containsExactly(BALANCED);
    }

    private Claim runPodWithoutLayouts() throws IOException {
        layoutsEnabled = false;
        start();
        Claim claim = cluster.allocate("train", TestNode.WHOLE);
        node.kubelet.prepare(claim);
        stop();
        layoutsEnabled = true;
        return claim;
    }

    private void assertHeldAlsoAfterARestart(String layout, String... unchanged) throws IOException {
        awaitFailure(layout, HELD, "remove the label " + STATE);
        stop();
        label(STATE, "pending");
        start();
        awaitState(layout, "failed");
        cluster.awaitCondition(TestNode.GPU, "DriverReady", "True", "");
        assertThat(shapes()).containsExactly(unchanged);
    }

    private Path checkpoint() {
        return node.records.resolveSibling("layout.json");
    }
}

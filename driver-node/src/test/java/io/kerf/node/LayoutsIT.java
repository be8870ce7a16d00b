package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.OTHER_GPU;
import static io.kerf.node.TestNode.eventually;
import static io.kerf.node.TestNode.mig;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.Names;
import io.kerf.node.gpu.GpuSelector;
import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** What a label does to the GPUs. The tests release claims themselves, as the controller's evictions would. */
class LayoutsIT extends WithLayouts {
    private static final String FILE = """
            version: v1
            mig-configs:
              split:
                - {devices: [0], mig-enabled: true, mig-devices: {1g.10gb: 7}}
                - {devices: [1], mig-enabled: true, mig-devices: {3g.40gb: 2}}
              crowded:
                - {devices: [0], mig-enabled: false}
                - {devices: [1], mig-enabled: true, mig-devices: {3g.40gb: 2, 1g.10gb: 1}}
              foreign:
                - {devices: all, mig-enabled: true, mig-devices: {1g.5gb: 7}}
              elsewhere:
                - {devices: [5], mig-enabled: false}
            """;

    @Test
    void onlyACardThatChangesIsWithdrawnAndWaitedFor() throws IOException {
        build("--gpus", "a100-80:2");
        define(FILE);
        start();
        request("all-1g.10gb", "success");
        Claim stays = cluster.allocate("stays", mig("1g10gb-at3"));
        Claim goes = cluster.allocate("goes", "mig-0000-2a-00-0-1g10gb-at3");
        node.kubelet.prepare(stays, goes);

        request("split", "pending");
        cluster.awaitCondition(OTHER_GPU, "DriverReady", "False", "is changing to the layout split");
        cluster.awaitCondition(GPU, "DriverReady", "True", "");
        assertThat(node.kubelet.tryPrepare(cluster.allocate("late", "mig-0000-2a-00-0-1g10gb-at4")))
                .contains("is changing");
        assertThat(shapes()).containsExactly(SMALL, SMALL);

        node.kubelet.unprepare(goes);
        awaitState("split", "success");
        node.kubelet.unprepare(stays);
        assertThat(shapes()).containsExactly(SMALL, HALVES);
        cluster.awaitStatus(
                OTHER_GPU,
                status -> assertThat(status.currentState().fixedPartitions()).hasSize(2));

        define(FILE.replace("{1g.10gb: 7}", "{3g.40gb: 2}"));
        eventually(() -> assertThat(shapes()).containsExactly(HALVES, HALVES));

        label(REQUEST, null);
        eventually(() -> assertThat(cluster.nodeLabels()).doesNotContainKeys(STATE, Names.LAYOUT_LABEL));
        assertThat(shapes()).containsExactly(HALVES, HALVES);
        assertThat(cluster.client
                        .configMaps()
                        .inNamespace("kerf")
                        .withName("node-1-mig-config")
                        .require()
                        .getData()
                        .get("config.yaml"))
                .contains("all-balanced:", "all-1g.10gb.me:");
    }

    @Test
    void whatCannotBeDoneFailsAndTouchesNothing() throws IOException {
        build("--gpus", "a100-80:2");
        define(FILE);
        drainTimeout = Duration.ZERO;
        start();
        request("all-3g.40gb", "success");
        node.kubelet.prepare(cluster.allocate("budgeted", mig("3g40gb-at4")));
        List<String> touches = new CopyOnWriteArrayList<>();
        beforeChange = () -> touches.add("a change");

        Map.of(
                        "typo", "there is no such layout; there are split, crowded, foreign, elsewhere, all-1g.10gb",
                        "crowded",
                                "line 8: the NVIDIA A100-SXM4-80GB, GPU 1 (0000:2a:00.0), has no room for 1 x 1g.10gb + 2 x",
                        "foreign", "cannot be cut into 1g.5gb, only into [1g.10gb,",
                        "elsewhere", "covers none of the node's GPUs",
                        "all-disabled", "/budgeted are still in use, so no GPU was changed")
                .forEach((layout, cause) -> {
                    label(REQUEST, layout);
                    awaitFailure(layout, cause);
                });
        request("all-3g.40gb", "success");
        define(FILE.replace("[5]", "five"));
        eventually(() -> assertThat(events("LayoutFileInvalid"))
                .singleElement()
                .asString()
                .contains("line 12"));
        awaitState("all-3g.40gb", "success");
        label(REQUEST, "split");
        awaitFailure(
                "split",
                "config.yaml in the ConfigMap kerf/own, line 12: mig-configs.elsewhere[0].devices is \"five\"");
        define(FILE.replace("v1", "\"\\UFFFFFFFF\""));
        awaitFailure("split", "line 1: not valid YAML: an escape names no character");

        assertThat(touches).isEmpty();
        cluster.awaitCondition(GPU, "DriverReady", "True", "");
    }

    @Test
    void anEntryForAllDevicesPassesOverACardWithoutMigAndOneThatNamesItFails() throws IOException {
        build("--gpus", "h100:2,t4:1");
        define("""
                version: v1
                mig-configs:
                  everywhere: [{devices: all, mig-enabled: true, mig-devices: {3g.40gb: 2}}]
                  named: [{devices: [0, 2], mig-enabled: true, mig-devices: {}}]
                """);
        start();
        request("everywhere", "success");
        label(REQUEST, "named");
        awaitFailure("named", "GPU 2", "cannot be partitioned");
        assertThat(shapes()).containsExactly(HALVES, HALVES, "whole");
    }

    @Test
    void partitionsCutByHandGoOnlyOnceAnAdministratorAsks() throws IOException {
        build("--gpus", "a100-80:1,t4:1");
        machine.smi("-i", "0", "-mig", "1");
        machine.smi("mig", "-i", "0", "-cgi", "3g.40gb,3g.40gb", "-C");
        label(REQUEST, "all-disabled");
        label(STATE, "success");
        start();
        awaitFailure("all-disabled", "should be whole, but is 2 x 3g.40gb", "remove the label " + STATE);
        assertThat(shapes()).containsExactly(HALVES, "whole");

        label(STATE, null);
        awaitState("all-disabled", "success");
        assertThat(shapes()).containsExactly("whole", "whole");
    }

    @Test
    void anInheritedLabelLeavesEvenACardThatLooksIdle() throws IOException {
        build("--gpus", "h100:1");
        label(REQUEST, "all-balanced");
        label(STATE, "failed");
        start();
        awaitFailure("all-balanced", "but is whole");
        assertThat(shapes()).containsExactly("whole");
    }

    @Test
    void aGpuThatAnotherPluginGaveOutIsNotCutThoughItHasNoRecord() throws IOException {
        build("--gpus", "h100:1");
        drainTimeout = Duration.ZERO;
        String uuid = machine.firstGpu().path("uuid").stringValue();
        podResources.addFromPlugin("team", "notebook", "nvidia.com/gpu", List.of(uuid));
        start();
        label(REQUEST, "all-balanced");
        awaitFailure("all-balanced", "a device that the kubelet has assigned is still in use");
        assertThat(shapes()).containsExactly("whole");
    }

    @Test
    void noGpuIsCutWhileAPodOfAPluginWithoutUuidsRuns() throws IOException {
        build("--gpus", "h100:1");
        labels = true;
        drainTimeout = Duration.ZERO;
        cluster.setCapacity("nvidia.com/gpu", "0");
        podResources.addFromPlugin("team", "notebook", "nvidia.com/gpu", List.of("nvidia0"));
        start();
        label(REQUEST, "all-balanced");
        awaitFailure("all-balanced", "no GPU was changed", "pod team/notebook has nvidia0");
        assertThat(shapes()).containsExactly("whole");

        podResources.remove("notebook");
        drainTimeout = Duration.ofMinutes(5);
        stop();
        start();
        request("all-3g.40gb", "success");
        assertThat(shapes()).containsExactly(HALVES);
    }

    @Test
    void noGpuIsChangedWhileTheKubeletDoesNotSayWhichAreInUse() throws IOException {
        build("--gpus", "h100:1");
        drainTimeout = Duration.ZERO;
        podResources.close();
        start();
        label(REQUEST, "all-balanced");
        awaitFailure("all-balanced", "it is not known which GPUs are in use", "the kubelet does not list its pods");
        assertThat(shapes()).containsExactly("whole");
    }

    @Test
    void aLayoutComesBackAfterARebootAndOutlivesItsClaims() throws IOException {
        build("--gpus", "h100:2", "--driver", "535.216.01");
        node.excluded = List.of(GpuSelector.parse(OTHER_GPU.toString()));
        start();
        request("all-balanced", "success");
        List<String> places = machine.instances();
        Claim claim = cluster.allocate("survivor", mig("3g40gb-at4"));
        node.kubelet.prepare(claim);

        rebootMachine();
        node.kubelet.prepare(claim);
        eventually(() -> assertThat(machine.instances()).containsExactlyInAnyOrderElementsOf(places));
        cluster.awaitStatus(
                GPU,
                status -> assertThat(status.currentState().fixedPartitions()).hasSize(4));
        node.kubelet.unprepare(claim);
        assertThat(shapes()).containsExactly(BALANCED, "whole");
        awaitState("all-balanced", "success");
    }

    @Test
    void claimsStillCutOnDemandUnderAllDisabled() throws IOException {
        build("--gpus", "h100:1");
        start();
        Claim claim = cluster.allocate("small", mig("1g10gb-at6"));
        node.kubelet.prepare(claim);
        request("all-disabled", "success");
        assertThat(shapes()).containsExactly("1 x 1g.10gb");
        node.kubelet.unprepare(claim);
        assertThat(shapes()).containsExactly("whole");
    }

    @Test
    void aFreshNodeSaysAllDisabledWhileThatIsTrueAndKeepsWhatIsCutByHand() throws IOException {
        build("--gpus", "h100:1");
        labels = true;
        node.period = Duration.ofMillis(300);
        start();
        awaitState("all-disabled", "success");
        assertThat(cluster.nodeLabels()).containsEntry(REQUEST, "all-disabled");
        List<String> touches = new CopyOnWriteArrayList<>();
        beforeChange = () -> touches.add("a change");

        machine.smi("-i", "0", "-mig", "1");
        awaitNoLayout();
        machine.smi("-i", "0", "-mig", "0");
        awaitState("all-disabled", "success");

        stop();
        machine.smi("-i", "0", "-mig", "1");
        machine.smi("mig", "-i", "0", "-cgi", "3g.40gb,3g.40gb", "-C");
        label(STATE, null);
        start();
        awaitNoLayout();
        assertThat(shapes()).containsExactly(HALVES);
        assertThat(touches).isEmpty();
    }

    @Test
    void anAdministratorsAllDisabledIsARequestAlsoOnANodeThatBeganWithIt() throws IOException {
        build("--gpus", "h100:1");
        labels = true;
        start();
        awaitState("all-disabled", "success");
        request("all-3g.40gb", "success");
        request("all-disabled", "success");
        assertThat(shapes()).containsExactly("whole");
        assertThat(cluster.node().getMetadata().getAnnotations().get("gpu.deckhouse.io/default-layout"))
                .isNull();
    }

    @Test
    void theDefaultLabelGoesWhenLayoutsAreTurnedOff() throws IOException {
        build("--gpus", "h100:1");
        labels = true;
        start();
        awaitState("all-disabled", "success");
        stop();
        layoutsEnabled = false;
        start();
        awaitNoLayout();
        assertThat(cluster.node().getMetadata().getAnnotations().get("gpu.deckhouse.io/default-layout"))
                .isNull();
    }

    @Test
    void theDefaultLabelIsAwayWhileKerfDoesNotWatchTheGpus() throws IOException {
        build("--gpus", "h100:1");
        labels = true;
        start();
        awaitState("all-disabled", "success");
        label("nvidia.com/gpu.deploy.client", "paused-for-driver-upgrade");
        awaitNoLayout();
        label("nvidia.com/gpu.deploy.client", null);
        awaitState("all-disabled", "success");
    }

    private void awaitNoLayout() {
        eventually(() -> assertThat(cluster.nodeLabels()).doesNotContainKeys(REQUEST, STATE, Names.LAYOUT_LABEL));
    }
}

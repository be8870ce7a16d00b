package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.eventually;
import static io.kerf.node.UniformAdapter.EIGHTHS;
import static io.kerf.node.UniformAdapter.HALVES;
import static io.kerf.node.UniformAdapter.LABEL;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.Event;
import io.kerf.adapter.nvidia.layout.MigLayouts;
import io.kerf.api.Names;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.node.kubelet.FakePodResources;
import io.kerf.node.kubelet.wire.Claim;
import io.kerf.node.layout.LayoutSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Two GPUs that a mode cuts, beside two of another vendor that have MIG layouts. */
class UniformPartitionsTest extends WithFakeGpus {
    private static final PciAddress FIRST = PciAddress.parse("0000:3b:00.0");
    private static final PciAddress SECOND = PciAddress.parse("0000:5c:00.0");
    private static final String WHOLE = "gpu-0000-3b-00-0";
    private static final String EIGHTH = "mig-0000-3b-00-0-1g24gb-at";
    private static final String MIG_LABEL = "nvidia.com/mig.config";

    private final UniformAdapter zed = new UniformAdapter();
    private FakePodResources podResources;

    @BeforeEach
    void plugZed() throws IOException {
        node.plug(FIRST, "abcd", "120000");
        node.plug(SECOND, "abcd", "120000");
        podResources = new FakePodResources(node.kubeletDirectory);
        Duration drain = Duration.ofMinutes(5);
        node.layouts = List.of(
                new LayoutSettings(adapter.vendor(), new MigLayouts(), "kerf", "own", drain, null),
                new LayoutSettings(zed.vendor(), zed, "kerf", "own", drain, null));
    }

    @Override
    @AfterEach
    void stopNode() {
        super.stopNode();
        podResources.close();
    }

    @Test
    void aClaimGetsOnlyWhatExistsAndAChangeByHandIsFollowed() throws IOException {
        start();
        cluster.awaitCondition(FIRST, "ModeSwitchable", "False", "by a layout");
        assertThat(kubelet.tryPrepare(cluster.allocate("early", EIGHTH + 0))).contains("its GPU is whole");

        zed.mostShown = 7;
        zed.modes.put(FIRST, EIGHTHS);
        cluster.awaitStatus(FIRST, status -> {
            assertThat(status.currentState().fixedPartitions()).hasSize(7);
            assertThat(status.currentState().sickPartitions())
                    .singleElement()
                    .satisfies(sick -> assertThat(sick.slot()).isEqualTo(new Slot(EIGHTHS.name(), 7)));
        });
        for (String absent : List.of(WHOLE, EIGHTH + 7, "mig-0000-3b-00-0-4g96gb-at4")) {
            assertThat(kubelet.tryPrepare(cluster.allocate(absent, absent))).contains("cut into 7 x 1g.24gb");
        }
        Claim claim = cluster.allocate("served", EIGHTH + 6);
        kubelet.prepare(claim);
        kubelet.unprepare(claim);

        assertThat(zed.switches).isEmpty();
        assertThat(cluster.nodeLabels().keySet()).noneMatch(key -> key.startsWith(LABEL));
    }

    @Test
    void eachVendorHasItsOwnLabelsCheckpointAndDrain() throws IOException {
        start();
        Claim claim = cluster.allocate("train", WHOLE);
        kubelet.prepare(claim);
        request("1g.24gb", "pending");
        cluster.awaitCondition(FIRST, "DriverReady", "False", "is changing to the layout 1g.24gb");

        cluster.label(MIG_LABEL, "all-3g.40gb");
        Map<String, String> migAnswer = Map.of(Names.LAYOUT_LABEL, "all-3g.40gb", MIG_LABEL + ".state", "success");
        eventually(() -> assertThat(cluster.nodeLabels()).containsAllEntriesOf(migAnswer));
        cluster.awaitCondition(GPU, "DriverReady", "True", "");
        assertThat(zed.switches).isEmpty();

        kubelet.unprepare(claim);
        awaitState("1g.24gb", "success");
        assertThat(zed.switches).containsExactly(FIRST + " 1g.24gb", SECOND + " 1g.24gb");
        assertThat(node.records.resolveSibling("layout.json"))
                .content()
                .contains(GPU.toString())
                .doesNotContain("1g.24gb");
        assertThat(checkpoint()).content().contains(FIRST.toString()).doesNotContain(GPU.toString());

        cluster.label(LABEL, null);
        eventually(() -> assertThat(cluster.nodeLabels().keySet()).noneMatch(key -> key.startsWith(LABEL)));
        assertThat(cluster.nodeLabels()).containsAllEntriesOf(migAnswer);
        assertThat(zed.modes).containsOnlyKeys(FIRST, SECOND);
    }

    @Test
    void aGpuThatShowsTooFewPartitionsIsInItsMode() throws IOException {
        zed.mostShown = 7;
        start();
        request("1g.24gb", "success");
        kubelet.prepare(cluster.allocate("served", EIGHTH + 0));
        assertThat(zed.switches).hasSize(2);
    }

    @Test
    void aNodeThatJoinsWithALabelLeavesTheModeThatItBootedIn() throws IOException {
        zed.modes.put(FIRST, EIGHTHS);
        cluster.label(LABEL, "whole");
        start();
        awaitState("whole", "success");
        assertThat(zed.switches).containsExactly(FIRST + " whole");
    }

    @ParameterizedTest
    @EnumSource(names = {"BUSY", "UNSUPPORTED"})
    void aRefusalPutsEveryGpuBackUntilItIsAskedAgain(Reason reason) throws IOException {
        zed.modes.putAll(Map.of(FIRST, HALVES, SECOND, HALVES));
        zed.refusals.put(SECOND + " 1g.24gb", reason);
        start();
        request("1g.24gb", "failed");
        awaitFailure("is refused; the earlier layout is back");
        cluster.awaitCondition(SECOND, "DriverReady", "True", "");
        assertThat(zed.switches).containsExactly(FIRST + " 1g.24gb", SECOND + " 1g.24gb", FIRST + " 4g.96gb");

        zed.refusals.clear();
        cluster.label(LABEL + ".state", null);
        awaitState("1g.24gb", "success");
        assertThat(zed.modes.values()).containsExactly(EIGHTHS, EIGHTHS);
    }

    @Test
    void aSwitchThatHasNoEffectFails() throws IOException {
        zed.afterSwitch = zed.modes::clear;
        start();
        request("4g.96gb", "failed");
        awaitFailure("was set to 2 x 4g.96gb, but is whole");
    }

    @Test
    void aLockedModeFailsBeforeAnyDrain() throws IOException {
        zed.modes.put(FIRST, HALVES);
        zed.modes.put(SECOND, HALVES);
        zed.modeLock = "it is a guest";
        start();
        request("1g.24gb", "failed");
        awaitFailure("must change its mode, but it is a guest");
        assertThat(zed.switches).isEmpty();
    }

    @Test
    void aCrashBetweenTwoGpusIsFinishedOrUndoneAfterIt() throws IOException {
        List<String> stored = new CopyOnWriteArrayList<>();
        zed.afterSwitch = () -> stored.add(read(checkpoint()));
        start();
        request("1g.24gb", "success");

        restartWithOnlyTheFirstCut(stored.getFirst(), "1g.24gb");
        awaitState("1g.24gb", "success");
        assertThat(zed.switches).containsExactly(SECOND + " 1g.24gb");

        restartWithOnlyTheFirstCut(stored.getFirst(), null);
        eventually(() -> assertThat(zed.modes).isEmpty());
        cluster.awaitCondition(FIRST, "DriverReady", "True", "");
    }

    private void restartWithOnlyTheFirstCut(String checkpoint, String label) throws IOException {
        node.stop();
        Files.writeString(checkpoint(), checkpoint);
        zed.modes.remove(SECOND);
        zed.switches.clear();
        cluster.label(LABEL + ".state", "pending");
        cluster.label(LABEL, label);
        start();
    }

    @Test
    void aModeThatABootResetComesBackForTheClaimsThatHadIt() throws IOException {
        start();
        request("1g.24gb", "success");
        Claim claim = cluster.allocate("served", EIGHTH + 3);
        kubelet.prepare(claim);

        node.stop();
        Files.delete(node.spec(claim));
        zed.modes.remove(FIRST);
        zed.modes.put(SECOND, HALVES);
        zed.refusals.put(FIRST + " 1g.24gb", Reason.BUSY);
        start();
        awaitFailure("it cannot be put back");
        assertThat(kubelet.tryPrepare(cluster.allocate("early", WHOLE))).isNotEmpty();
        cluster.awaitCondition(FIRST, "DriverReady", "False", "has yet to get back");

        zed.refusals.clear();
        awaitState("1g.24gb", "success");
        assertThat(zed.modes.values()).containsExactly(EIGHTHS, EIGHTHS);
        eventually(() -> assertThat(node.spec(claim)).content().contains(EIGHTH + 3));
        assertThat(zed.switches).noneMatch(call -> call.contains("on demand"));
    }

    @Test
    void aGpuThatCanNoLongerHaveItsLayoutServesWhatItHas() throws IOException {
        start();
        request("4g.96gb", "success");

        node.stop();
        zed.profiles = List.of(EIGHTHS);
        zed.modes.putAll(Map.of(FIRST, EIGHTHS, SECOND, EIGHTHS));
        start();
        awaitFailure("no mode gives 4g.96gb");
        kubelet.prepare(cluster.allocate("served", EIGHTH + 0));
        request("1g.24gb", "success");
    }

    @Test
    void aVendorWithAFileFormatHasItsOwnConfigMaps() throws IOException {
        zed.file = "8";
        var file = new ConfigMapBuilder()
                .withNewMetadata()
                .withNamespace("kerf")
                .withName("own-zed")
                .endMetadata()
                .addToData("config.yaml", "3")
                .build();
        cluster.client.resource(file).create();
        start();
        request("own", "failed");
        awaitFailure("has no mode for 3 x 1g.24gb, only for [8 x 1g.24gb, 2 x 4g.96gb]");
        eventually(() -> assertThat(
                        cluster.client.configMaps().inNamespace("kerf").list().getItems())
                .extracting(map -> map.getMetadata().getName())
                .contains(FakeCluster.NODE + "-mig-config", FakeCluster.NODE + "-mig-config-zed"));
    }

    private void start() throws IOException {
        node.start(adapter, zed);
    }

    private Path checkpoint() {
        return node.records.resolveSibling("layout-zed.json");
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void request(String layout, String state) {
        cluster.label(LABEL, layout);
        awaitState(layout, state);
    }

    private void awaitState(String layout, String state) {
        eventually(() -> assertThat(cluster.nodeLabels())
                .containsEntry(LABEL + ".layout", layout)
                .containsEntry(LABEL + ".state", state));
    }

    private void awaitFailure(String part) {
        eventually(() -> assertThat(cluster.client
                        .v1()
                        .events()
                        .inNamespace("default")
                        .list()
                        .getItems())
                .filteredOn(event -> event.getReason().equals("LayoutFailed"))
                .extracting(Event::getMessage)
                .anyMatch(message -> message.contains(part)));
    }
}

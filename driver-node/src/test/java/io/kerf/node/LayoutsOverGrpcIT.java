package io.kerf.node;

import static io.kerf.node.TestNode.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.adapter.nvidia.HostPaths;
import io.kerf.adapter.nvidia.NvidiaAdapter;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.LayoutScheme;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.node.adapters.AdapterFeatures;
import io.kerf.node.deviceplugin.DevicePluginSettings;
import io.kerf.node.layout.LayoutSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Layouts and host checks, with NVIDIA's adapter in a container of its own. */
class LayoutsOverGrpcIT extends WithLayouts {
    private static final String FILE = """
            version: v1
            mig-configs:
              halves: [{devices: [0], device-filter: "0x233010DE", mig-enabled: true, mig-devices: {3g.40gb: 2}}]
            """;

    private NvidiaAdapter builtIn;
    private NvidiaContainer container;

    private void startNode(String... options) throws IOException {
        build(options);
        builtIn = new NvidiaAdapter(new HostPaths(machine.root(), Path.of("/"), Path.of("/proc"), Path.of("/sys")));
        container = new NvidiaContainer(builtIn, root);
        Adapter remote = container.remote;
        node.layouts = List.of(new LayoutSettings(
                remote.vendor(), remote.layouts().orElseThrow(), "kerf", "own", drainTimeout, reboot));
        node.devicePlugin = new DevicePluginSettings(remote, "", "");
        node.hostChecks = new AdapterFeatures(List.of(remote)).hostChecks();
        node.start(remote);
    }

    @AfterEach
    void stopContainer() {
        stop();
        container.close();
    }

    @Test
    void aLayoutWaitsForTheAdapterAndComesFromPresetsOrAFile() throws IOException {
        startNode("--gpus", "h100:1", "--driver", "535.216.01");
        request("all-balanced", "pending");

        container.start();
        awaitState("all-balanced", "success");
        assertThat(shapes()).containsExactly(BALANCED);
        eventually(() -> assertThat(cluster.client
                        .configMaps()
                        .inNamespace("kerf")
                        .withName("node-1-mig-config")
                        .get())
                .extracting(map -> map.getData().get("config.yaml"))
                .asString()
                .contains("all-balanced:"));

        define(FILE.replace("[0]", "five"));
        label(REQUEST, "halves");
        awaitFailure(
                "halves", "config.yaml in the ConfigMap kerf/own, line 3: mig-configs.halves[0].devices is \"five\"");
        define(FILE);
        awaitState("halves", "success");
        assertThat(shapes()).containsExactly(HALVES);
    }

    @Test
    void aFreshNodeHasTheDefaultLabelAndAModeIsSetForTheNextBoot() throws IOException {
        AtomicInteger reboots = new AtomicInteger();
        reboot = reboots::incrementAndGet;
        startNode("--gpus", "a100-80:1", "--vm");
        container.start();
        awaitState("all-disabled", "success");

        request("all-balanced", "rebooting");
        eventually(() -> assertThat(reboots).hasValue(1));
        assertThat(machine.firstGpu().path("migPending").booleanValue()).isTrue();
    }

    @Test
    void theAdaptersFindingsReachThePhysicalGpu() throws IOException {
        startNode("--gpus", "h100:1");
        Files.delete(machine.root().resolve("proc/driver/nvidia/version"));
        container.start();

        cluster.awaitCondition(TestNode.GPU, "HostReady", "False", "the nvidia kernel module is not loaded");
    }

    /** A file that read otherwise would count as edited when {@code builtIn} changes, and evict pods. */
    @Test
    void theNodeLearnsWhatItWouldFromTheBuiltInAdapter() throws Exception {
        startNode("--gpus", "h100:1");
        container.start();
        LayoutScheme own = builtIn.layouts().orElseThrow();
        LayoutScheme remote = container.remote.layouts().orElseThrow();
        String file = Files.readString(Path.of("src/test/resources/layout/config.yaml"));

        assertThat(remote.read(file)).isEqualTo(own.read(file));
        assertThat(remote.requestLabel()).isEqualTo(own.requestLabel());
        assertThat(container.remote.containerRuntime()).isPresent().isEqualTo(builtIn.containerRuntime());
        assertThat(container.remote.checkHost()).isNotEmpty().isEqualTo(builtIn.checkHost());
        assertThat(container.remote.devicePlugin().orElseThrow().rivalSockets())
                .isEqualTo(builtIn.devicePlugin().orElseThrow().rivalSockets());
        assertThatThrownBy(() -> remote.read("#".repeat(1 << 20)))
                .isInstanceOf(InvalidFileException.class)
                .hasMessageContaining("1048576 bytes");
    }
}

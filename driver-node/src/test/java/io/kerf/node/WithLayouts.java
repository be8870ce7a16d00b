package io.kerf.node;

import static io.kerf.node.TestNode.eventually;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.Event;
import io.kerf.adapter.nvidia.HostPaths;
import io.kerf.adapter.nvidia.NvidiaAdapter;
import io.kerf.api.Names;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.layout.GpuLayout;
import io.kerf.node.deviceplugin.DevicePluginSettings;
import io.kerf.node.kubelet.FakePodResources;
import io.kerf.node.layout.LayoutSettings;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** The agent with NVIDIA's layouts, on simulated GPUs. */
abstract class WithLayouts {
    static final String REQUEST = "nvidia.com/mig.config";
    static final String STATE = "nvidia.com/mig.config.state";
    static final String SMALL = "7 x 1g.10gb";
    static final String HALVES = "2 x 3g.40gb";
    static final String BALANCED = "2 x 1g.10gb + 1 x 2g.20gb + 1 x 3g.40gb";

    @TempDir
    Path root;

    Simulator machine;
    TestNode node;
    FakeCluster cluster;
    FakePodResources podResources;
    boolean layoutsEnabled = true;
    Duration drainTimeout = Duration.ofMinutes(5);
    LayoutSettings.Reboot reboot;

    /** Whether the agent also labels the node, as it does in production. */
    boolean labels;

    /** Called before each call to the adapter that changes a GPU. */
    volatile Hook beforeChange = () -> {};

    interface Hook {
        void run() throws AdapterException, IOException;
    }

    private NvidiaAdapter adapter;

    void build(String... options) throws IOException {
        machine = Simulator.init(root.resolve("m"), options);
        node = new TestNode(machine.root());
        cluster = node.cluster;
        podResources = new FakePodResources(node.kubeletDirectory);
    }

    void start() throws IOException {
        var real = new NvidiaAdapter(new HostPaths(machine.root(), Path.of("/"), Path.of("/proc"), Path.of("/sys")));
        adapter = real;
        node.layouts = !layoutsEnabled
                ? List.of()
                : List.of(new LayoutSettings(
                        real.vendor(), real.layouts().orElseThrow(), "kerf", "own", drainTimeout, reboot));
        node.devicePlugin = labels ? new DevicePluginSettings(real, "", "") : null;
        node.start((Adapter) Proxy.newProxyInstance(
                Adapter.class.getClassLoader(), new Class<?>[] {Adapter.class}, (_, method, arguments) -> {
                    if (method.getName().contains("Partition")) {
                        beforeChange.run();
                    }
                    try {
                        return method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }

    void stop() {
        node.stop();
        if (adapter != null) {
            adapter.disconnect();
        }
    }

    void rebootMachine() throws IOException {
        stop();
        machine.gpusim("reboot");
        if (Files.exists(node.cdi)) {
            Files.move(node.cdi, Files.createTempDirectory(root, "lost").resolve("cdi"));
        }
        start();
    }

    @AfterEach
    void close() {
        stop();
        podResources.close();
        node.close();
    }

    /** Null removes the label. */
    void label(String key, String value) {
        cluster.label(key, value);
    }

    void request(String layout, String state) {
        label(REQUEST, layout);
        awaitState(layout, state);
    }

    void awaitState(String layout, String state) {
        eventually(() -> assertThat(cluster.nodeLabels())
                .as("with the Events %s", events("Layout"))
                .containsEntry(Names.LAYOUT_LABEL, layout)
                .containsEntry(STATE, state));
    }

    void awaitFailure(String layout, String... parts) {
        awaitState(layout, "failed");
        eventually(() -> assertThat(events("LayoutFailed"))
                .anySatisfy(message -> assertThat(message).contains(layout).contains(parts)));
    }

    List<String> events(String reason) {
        return cluster.client.v1().events().inNamespace("default").list().getItems().stream()
                .filter(event -> event.getInvolvedObject().getKind().equals("Node")
                        && event.getReason().startsWith(reason))
                .map(Event::getMessage)
                .toList();
    }

    void define(String file) {
        var map = new ConfigMapBuilder()
                .withNewMetadata()
                .withNamespace("kerf")
                .withName("own")
                .endMetadata()
                .addToData("config.yaml", file)
                .build();
        cluster.client.resource(map).createOr(existing -> existing.update());
    }

    /** Each GPU's shape, by the simulator's word. */
    List<String> shapes() {
        return machine.status()
                .path("gpus")
                .valueStream()
                .map(gpu -> new GpuLayout(
                                gpu.path("migCurrent").asBoolean(false),
                                gpu.path("instances")
                                        .valueStream()
                                        .collect(toMap(
                                                each -> each.path("profile").stringValue()
                                                        + (each.path("computeInstances")
                                                                        .isEmpty()
                                                                ? " (half made)"
                                                                : ""),
                                                _ -> 1,
                                                Integer::sum)))
                        .toString())
                .toList();
    }
}

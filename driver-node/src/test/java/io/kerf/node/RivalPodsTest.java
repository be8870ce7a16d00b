package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.kerf.api.adapter.PciFilter;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RivalPodsTest extends WithFakeGpus {
    private static final PciAddress ZED_GPU = PciAddress.parse("0000:3b:00.0");
    private static final String ZED_WHOLE = "gpu-0000-3b-00-0";
    private static final String PLUGINS = "hostPath: {path: /var/lib/kubelet/device-plugins}";
    private static final String PENDING = "fieldSelector=spec.nodeName=node-1,status.phase=Pending";
    private static final String UNFINISHED =
            "fieldSelector=spec.nodeName=node-1,status.phase!=Succeeded,status.phase!=Failed";

    private final FakeAdapter zed = new FakeAdapter(
            new Vendor("zed", "abcd", List.of(), List.of(), Map.of(), PciFilter.ALL, List.of("zed/plugin")));

    @ParameterizedTest
    @CsvSource({
        "zed/plugin, /var/lib/kubelet/device-plugins, Pending",
        "mirror.example:5000/hub/zed/plugin:1.2@sha256:ab, /data/kubelet/plugins_registry/, Running"
    })
    void aPluginsPodKeepsItsVendorsGpusUntilItIsGone(String image, String folder, String phase) throws IOException {
        Pod plugin = create("plugin", image, "hostPath: {path: %s}".formatted(folder), phase);
        startWithZed();

        assertThat(kubelet.tryPrepare(cluster.allocate("early", ZED_WHOLE))).contains("in the pod system/plugin");
        kubelet.prepare(cluster.allocate("other-vendor", WHOLE));
        assertThat(zed.calls).isEmpty();
        assertThat(podRequests()).isNotEmpty().allMatch(request -> request.contains(UNFINISHED));

        cluster.client.resource(plugin).delete();
        cluster.awaitCondition(ZED_GPU, "DriverReady", "True", "");
    }

    @Test
    void aLabellerATenantAndAnotherVendorsPluginDoNotCount() throws IOException {
        create("labeller", "zed/plugin:labeller", "hostPath: {path: /sys}", "Pending");
        create("tenant", "zed/plugin", "emptyDir: {}", "Pending");
        create("other", "acme/plugin", PLUGINS, "Pending");
        create("alike", "notzed/plugin", PLUGINS, "Pending");
        startWithZed();

        kubelet.prepare(cluster.allocate("train", ZED_WHOLE));

        create("plugin", "zed/plugin", PLUGINS, "Pending");
        eventually(() -> assertThat(kubelet.tryPrepare(cluster.allocate("late" + cluster.requests.size(), ZED_WHOLE)))
                .contains("served by the plugin in the pod system/plugin;"));
    }

    @Test
    void untilThePodsAreKnownOnlyTheOtherVendorIsServed() throws IOException {
        cluster.hidingPods = true;
        startWithZed();

        kubelet.prepare(cluster.allocate("train", WHOLE));
        cluster.awaitStatus(GPU, status -> assertThat(status.holders()).hasSize(1));
        assertThat(zed.calls).isEmpty();
        assertThat(cluster.nodeLabels())
                .containsKey("vendor.gpu.deckhouse.io/acme")
                .doesNotContainKey("vendor.gpu.deckhouse.io/zed");

        cluster.hidingPods = false;
        cluster.awaitCondition(ZED_GPU, "DriverReady", "True", "");
    }

    @Test
    void runningPodsAreWatchedOnlyOnceTheNodeHasSuchAGpu() throws IOException {
        create("plugin", "zed/plugin", PLUGINS, "Running");
        node.start(adapter, zed);
        kubelet.prepare(cluster.allocate("train", WHOLE));
        eventually(() -> assertThat(podRequests()).isNotEmpty().allMatch(request -> request.contains(PENDING)));

        node.plug(ZED_GPU, "abcd", "120000");
        cluster.awaitCondition(ZED_GPU, "DriverReady", "Unknown", "does not manage");
        assertThat(zed.calls).isEmpty();
    }

    private void startWithZed() throws IOException {
        node.plug(ZED_GPU, "abcd", "120000");
        node.start(adapter, zed);
    }

    private List<String> podRequests() {
        return cluster.requests.stream()
                .filter(request -> request.startsWith("GET /api/v1/pods?"))
                .map(request -> URLDecoder.decode(request, UTF_8))
                .toList();
    }

    private Pod create(String name, String image, String volume, String phase) {
        Pod pod = cluster.client
                .getKubernetesSerialization()
                .unmarshal("""
                apiVersion: v1
                kind: Pod
                metadata: {namespace: system, name: %s}
                spec: {nodeName: node-1, containers: [{name: main, image: "%s"}], volumes: [{name: data, %s}]}
                status: {phase: %s}
                """.formatted(name, image, volume, phase), Pod.class);
        return cluster.client.resource(pod).create();
    }
}

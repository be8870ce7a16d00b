package io.kerf.node;

import static io.kerf.node.TestNode.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.kerf.adapter.nvidia.HostPaths;
import io.kerf.adapter.nvidia.NvidiaAdapter;
import io.kerf.adapter.nvidia.mps.MpsDaemons;
import io.kerf.adapter.nvidia.mps.Supervisor;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.device.PciAddress;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import io.kerf.node.deviceplugin.DevicePluginSettings;
import io.kerf.node.kubelet.FakeDeviceManager;
import io.kerf.node.kubelet.FakePodResources;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Device Plugin mode with the real NVIDIA adapter, on two simulated GPUs. */
abstract class WithDevicePlugin {
    static final String GPU = "nvidia.com/gpu";
    static final String SLICED = "sharing: {timeSlicing: {resources: [{name: gpu, replicas: 3}]}}";

    Simulator machine;
    TestNode node;
    FakeCluster cluster;
    FakeDeviceManager kubelet;
    FakePodResources assignments;
    NvidiaAdapter adapter;
    Supervisor mps;

    @BeforeEach
    void build(@TempDir Path root) throws IOException {
        machine = Simulator.init(root.resolve("m"), "--gpus", gpus());
        node = new TestNode(machine.root());
        node.period = Duration.ofMillis(300);
        cluster = node.cluster;
        kubelet = new FakeDeviceManager(node.kubeletDirectory);
        assignments = new FakePodResources(node.kubeletDirectory);
        var mounts = new WithSharedGpus.FakeMounts();
        mps = new Supervisor(root.resolve("mps"), mounts);
        adapter = new NvidiaAdapter(
                new HostPaths(machine.root(), Path.of("/"), Path.of("/proc"), Path.of("/sys")),
                new MpsDaemons(root.resolve("mps"), mounts));
        Files.createDirectories(node.pods);
        store("kerf-device-plugin", "values.yaml", "{migStrategy: mixed, defaultFile: only}");
        configure("version: v1");
    }

    @AfterEach
    void stop() throws IOException {
        mps.close();
        node.close();
        adapter.disconnect();
        kubelet.close();
        assignments.close();
    }

    String gpus() {
        return "a30:2";
    }

    void startAsPlugin() throws IOException {
        node.devicePlugin = new DevicePluginSettings(adapter, "kerf", "files");
        node.launch(adapter, "pod");
    }

    void startAsDra() throws IOException {
        node.devicePlugin = new DevicePluginSettings(adapter, "", "");
        node.start(adapter);
    }

    void configure(String file) {
        store("files", "only", file);
    }

    void store(String name, String key, String text) {
        var map = new ConfigMapBuilder()
                .withNewMetadata()
                .withNamespace("kerf")
                .withName(name)
                .endMetadata()
                .addToData(key, text)
                .build();
        cluster.client.resource(map).createOr(existing -> existing.update());
    }

    String uuid(int gpu) {
        return machine.status().path("gpus").path(gpu).path("uuid").stringValue();
    }

    /** A pod with these containers, each of which asks for one device. */
    static Pod pod(String namespace, String name, String... containers) {
        var spec = new PodBuilder()
                .withNewMetadata()
                .withNamespace(namespace)
                .withName(name)
                .endMetadata()
                .withNewSpec();
        for (String container : containers) {
            spec.addNewContainer()
                    .withName(container)
                    .withNewResources()
                    .addToLimits(GPU, new Quantity("1"))
                    .endResources()
                    .endContainer();
        }
        return spec.endSpec().build();
    }

    Pod create(String pod) {
        return cluster.client.resource(pod("team", pod, "main")).create();
    }

    void serveMps() {
        Thread.ofPlatform().daemon().start(new FutureTask<>(() -> {
            mps.serve();
            return true;
        }));
    }

    Path spec(String cdiId) {
        return node.cdi.resolve("gpu.deckhouse.io-claim_%s.json".formatted(cdiId.substring(cdiId.indexOf("plugin-"))));
    }

    List<String> admit(String pod, String... ids) throws IOException {
        String uid = create(pod).getMetadata().getUid();
        List<String> cdiIds = kubelet.allocate(GPU, List.of(ids));
        assignments.addFromPlugin("team", pod, GPU, List.of(ids));
        kubelet.assign(uid, "main", GPU, List.of(ids));
        assertThat(kubelet.preStart(GPU, List.of(ids))).isEmpty();
        return cdiIds;
    }

    void end(String pod) {
        assignments.remove(pod);
        cluster.client.pods().inNamespace("team").withName(pod).delete();
    }

    void awaitAllocatable(Map<String, Integer> wanted) {
        eventually(() -> assertThat(kubelet.allocatable()).isEqualTo(wanted));
    }

    void awaitHolders(PciAddress gpu, String... pods) {
        cluster.awaitStatus(
                gpu, status -> assertThat(status.holders()).map(Holder::claim).containsExactly(pods));
    }

    interface Answers {
        Optional<Object> to(String method) throws AdapterException;
    }

    static <T> T intercept(Class<T> type, T real, Answers answers) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (_, method, arguments) -> {
                    Optional<Object> answer = answers.to(method.getName());
                    try {
                        return answer.isPresent() ? answer.get() : method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }
}

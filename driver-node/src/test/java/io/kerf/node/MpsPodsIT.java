package io.kerf.node;

import static io.kerf.node.TestNode.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodConditionBuilder;
import io.fabric8.kubernetes.api.model.apps.ControllerRevisionBuilder;
import io.kerf.api.adapter.WaitingClient;
import io.kerf.node.deviceplugin.DevicePluginSettings;
import io.kerf.node.kubelet.FakeDeviceManager;
import io.kerf.node.kubelet.FakePodResources;
import io.kerf.node.kubelet.wire.Claim;
import io.kerf.node.mps.MpsSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The agent beside the first release's kerf-mps, whose pod it replaces, and the pods that wait for a server. */
class MpsPodsIT extends WithSharedGpus {
    private static final String GPU = "nvidia.com/gpu";

    private final AtomicInteger rounds = new AtomicInteger();
    private volatile List<WaitingClient> waiting = List.of();
    private FirstKerfMps first;

    @AfterEach
    void endTheFirst() throws IOException {
        first.close();
    }

    @Test
    void theOldPodServesNewSharesAndIsDeletedOnlyAfterTheLast() throws IOException {
        startBesideTheFirst("580.105.08");
        Claim early = share("early", MPS, 30);
        kubelet.prepare(early);
        revise("kerf-mps", 2);
        Claim late = share("late", MPS, 50);
        kubelet.prepare(late);
        assertThat(probe(late)).contains("mps=yes threads=50 memory-limit=40779");

        kubelet.unprepare(early);
        awaitRounds();
        assertThat(pod("kerf-mps-1")).isNotNull();
        kubelet.unprepare(late);
        eventually(() -> assertThat(pod("kerf-mps-1")).isNull());
        assertNothingRemains();
    }

    @Test
    void aShareThatComesAfterTheDeletionWaitsForTheNewPodAlsoAcrossARestart() throws IOException {
        startBesideTheFirst("580.105.08");
        revise("kerf-mps", 2);
        eventually(() -> assertThat(pod("kerf-mps-1")).isNull());
        restartNode();

        Claim claim = share("claim", MPS, 30);
        var prepared = CompletableFuture.runAsync(() -> kubelet.prepare(claim), Thread::startVirtualThread);
        awaitRounds();
        assertThat(daemons()).as("the old process still listens").isEmpty();
        assertThat(prepared).isNotDone();

        startTheSuccessor();
        prepared.join();
        assertThat(probe(claim)).contains("mps=yes threads=30");
        assertThat(pod("kerf-mps-2")).isNotNull();
    }

    @Test
    void onDriver550TheOldPodFailsAndItsSuccessorServes() throws IOException {
        startBesideTheFirst("550.163.01");
        Claim claim = share("claim", MPS, 30);
        assertThat(kubelet.tryPrepare(claim)).contains("the MPS control daemon does not start");

        revise("kerf-mps", 2);
        eventually(() -> assertThat(pod("kerf-mps-1")).isNull());
        startTheSuccessor();
        kubelet.prepare(claim);
        assertThat(probe(claim)).contains("mps=yes threads=30");
    }

    @Test
    void aRefusedDeletionLeavesTheOldPodServing() throws IOException {
        startBesideTheFirst("580.105.08");
        cluster.refusingDeletions = true;
        revise("kerf-mps", 2);
        eventually(() -> assertThat(cluster.requests).anyMatch(request -> request.startsWith("DELETE /api/v1/")));

        Claim claim = share("claim", MPS, 30);
        kubelet.prepare(claim);
        assertThat(probe(claim)).contains("mps=yes");
    }

    /** The kubelet would start the new pod only after it had the answer. */
    @Test
    void aReplicaIsGrantedAtOnceAndGetsItsSpecFromTheNewPod() throws IOException {
        startBesideTheFirst("550.163.01");
        stopNode();
        Files.createDirectories(node.pods);
        cluster.client
                .resource(new ConfigMapBuilder()
                        .withMetadata(named("kerf", "kerf-device-plugin"))
                        .addToData(
                                "values.yaml", "{migStrategy: none, groups: [{name: all, sharing: MPS, replicas: 4}]}")
                        .build())
                .create();
        try (var manager = new FakeDeviceManager(node.kubeletDirectory);
                var assignments = new FakePodResources(node.kubeletDirectory)) {
            node.devicePlugin = new DevicePluginSettings(adapter, "kerf", "");
            revise("kerf-mps", 2);
            node.launch(adapter, "pod");
            eventually(() -> assertThat(pod("kerf-mps-1")).isNull());
            eventually(() -> assertThat(manager.allocatable()).isEqualTo(Map.of(GPU, 4)));

            String uid = createTenant();
            List<String> unit = manager.healthy(GPU).subList(0, 1);
            String cdiId = manager.allocate(GPU, unit).getFirst();
            assignments.addFromPlugin("team", "tenant", GPU, unit);
            Path spec = node.cdi.resolve(
                    "gpu.deckhouse.io-claim_%s.json".formatted(cdiId.substring(cdiId.indexOf("plugin-"))));
            manager.assign(uid, "main", GPU, unit);
            var started = CompletableFuture.supplyAsync(() -> manager.preStart(GPU, unit), Thread::startVirtualThread);
            awaitRounds();
            assertThat(spec).doesNotExist();

            startTheSuccessor();
            assertThat(started.join()).isEmpty();
            assertThat(spec).content().contains('"' + cdiId.substring(cdiId.indexOf('=') + 1) + '"', "PERCENTAGE=25");
            assertThat(daemons()).hasSize(1);
        }
    }

    @Test
    void aPodThatWaitsForTheServerIsToldOnce() throws IOException {
        startBesideTheFirst("550.163.01");
        createTenant();
        waiting = List.of(new WaitingClient("c0ffee", 1001, 1000), new WaitingClient("ffee", 7, 1000));
        eventually(() -> assertThat(events()).isNotEmpty());
        awaitRounds();

        assertThat(events()).singleElement().satisfies(event -> {
            assertThat(event.getReason()).isEqualTo("MpsServerBusy");
            assertThat(event.getInvolvedObject().getName()).isEqualTo("tenant");
            assertThat(event.getMessage())
                    .contains("uid 1001 in container \"main\"", "belongs to uid 1000", "runAsUser");
        });
    }

    private void startBesideTheFirst(String driver) throws IOException {
        start("--gpus", "h100:1", "--driver", driver);
        supervisor.close();
        first = new FirstKerfMps(mpsDirectory);
        for (String daemonSet : List.of("kerf-node", "kerf-mps")) {
            revise(daemonSet, 1);
            createPod(daemonSet, 1);
        }
        node.mps = new MpsSettings("nvidia", "kerf", mpsDirectory, () -> {
            rounds.incrementAndGet();
            return waiting;
        });
        restartNode();
    }

    private void startTheSuccessor() throws IOException {
        first.close();
        startSupervisor();
        createPod("kerf-mps", 2);
    }

    /** Enough for each of the agent's loops to have acted. */
    private void awaitRounds() {
        int now = rounds.get();
        eventually(() -> assertThat(rounds).hasValueGreaterThan(now + 5));
    }

    private void revise(String daemonSet, long number) {
        var template = Map.of("spec", Map.of("containers", List.of(Map.of("image", "kerf"))));
        cluster.client
                .resource(new ControllerRevisionBuilder()
                        .withMetadata(ofRevision(daemonSet, number))
                        .withRevision(number)
                        .withData(Map.of("spec", Map.of("template", template)))
                        .build())
                .create();
    }

    private void createPod(String daemonSet, long number) {
        var ready = new PodConditionBuilder().withType("Ready").withStatus("True");
        cluster.client
                .resource(new PodBuilder()
                        .withMetadata(ofRevision(daemonSet, number))
                        .withNewSpec()
                        .withNodeName(FakeCluster.NODE)
                        .endSpec()
                        .withNewStatus()
                        .withConditions(ready.build())
                        .endStatus()
                        .build())
                .create();
    }

    private String createTenant() {
        Pod pod = WithDevicePlugin.pod("team", "tenant", "main")
                .edit()
                .withNewStatus()
                .addNewContainerStatus()
                .withName("main")
                .withContainerID("containerd://c0ffee")
                .endContainerStatus()
                .endStatus()
                .build();
        return cluster.client.resource(pod).create().getMetadata().getUid();
    }

    private static ObjectMeta ofRevision(String daemonSet, long number) {
        return named("kerf", daemonSet + "-" + number)
                .edit()
                .addToLabels("app.kubernetes.io/name", daemonSet)
                .addToLabels("controller-revision-hash", "hash" + number)
                .build();
    }

    private static ObjectMeta named(String namespace, String name) {
        return new ObjectMetaBuilder().withNamespace(namespace).withName(name).build();
    }

    private Pod pod(String name) {
        return cluster.client.pods().inNamespace("kerf").withName(name).get();
    }

    private List<Event> events() {
        return cluster.client.v1().events().inNamespace("team").list().getItems();
    }
}

package io.kerf.node;

import static io.kerf.node.TestNode.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Pod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An MPS device serves one namespace at a time, although the kubelet hands out its replicas to any. */
class DevicePluginTenantsIT extends WithDevicePlugin {
    private record Replica(Pod pod, String id, Path spec) {}

    @BeforeEach
    void shareByMps() throws IOException {
        serveMps();
        configure("sharing: {mps: {resources: [{name: gpu, replicas: 4}]}}");
        startAsPlugin();
        awaitAllocatable(Map.of(GPU, 8));
    }

    @Test
    void anotherNamespaceIsHeldAndToldAndThenStartsWithAnEmptySharedMemory() throws IOException {
        Replica first = allocate(pod("red", "first", "main"), 0, 0);
        assertThat(preStart(first)).isEmpty();
        Path secret = Files.writeString(sharedMemory(first).resolve("batch"), "red's");
        Replica held = allocate(pod("blue", "held", "main"), 0, 1);

        assertThat(preStart(held)).contains("in use by another tenant").doesNotContain("red/", "first");
        node.stop();
        startAsPlugin();
        awaitAllocatable(Map.of(GPU, 8));
        assertThat(preStart(held)).contains("in use by another tenant");
        assertThat(preStart(first)).isEmpty();
        assertThat(held.spec()).doesNotExist();
        assertThat(checkpoint(held)).content().contains("\"setup\":null", "\"waiting\":true");
        assertThat(secret).exists();
        assertThat(reasons("blue")).containsOnly("MpsDeviceInUse");

        end(first);
        eventually(() -> assertThat(preStart(held)).isEmpty());
        assertThat(sharedMemory(held)).isEmptyDirectory();
    }

    @Test
    void aReplicaThatPassesStraightToAnotherNamespaceBringsNothingAlong() throws IOException {
        Replica first = allocate(pod("red", "first", "main"), 0, 0);
        assertThat(preStart(first)).isEmpty();
        Files.writeString(sharedMemory(first).resolve("batch"), "red's");

        // The API server still shows the first as running, so the node has not released it.
        assignments.remove("first");
        Replica next = allocate(pod("blue", "next", "main"), 0, 0);

        assertThat(next.spec()).doesNotExist();
        assertThat(preStart(next)).isEmpty();
        assertThat(sharedMemory(next)).isEmptyDirectory();
    }

    @Test
    void aNamespaceQueuesBehindOneThatWaitsButARollingUpdateGoesOn() throws IOException {
        Replica old = allocate(ofDeployment("old"), 0, 0);
        assertThat(preStart(old)).isEmpty();
        Replica waiting = allocate(pod("blue", "waiting", "main"), 0, 1);
        assertThat(preStart(waiting)).isNotEmpty();

        Replica later = allocate(pod("red", "later", "main"), 0, 2);
        assertThat(preStart(later)).contains("has waited longer");
        Replica successor = allocate(ofDeployment("new"), 0, 3);
        assertThat(preStart(successor)).isEmpty();

        end(old);
        end(successor);
        eventually(() -> assertThat(preStart(later)).contains("has waited longer"));
        eventually(() -> assertThat(preStart(waiting)).isEmpty());
        assertThat(preStart(later)).contains("in use by another tenant");
        end(waiting);
        eventually(() -> assertThat(preStart(later)).isEmpty());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "defaultFile: only, filesAcrossNamespaces: [only]",
                "groups: [{name: all, sharing: MPS, acrossNamespaces: true}]"
            })
    void anAdministratorCanLetNamespacesShare(String values) throws IOException {
        Replica first = allocate(pod("red", "first", "main"), 0, 0);
        assertThat(preStart(first)).isEmpty();
        Replica held = allocate(pod("blue", "held", "main"), 0, 1);
        assertThat(preStart(held)).isNotEmpty();

        store("kerf-device-plugin", "values.yaml", "{migStrategy: mixed, %s}".formatted(values));

        eventually(() -> assertThat(preStart(held)).isEmpty());
        assertThat(sharedMemory(held)).isEqualTo(sharedMemory(first));
    }

    @Test
    void aPodIsSteeredToItsNamespacesDeviceOrToAnIdleOne() throws IOException {
        allocate(pod("red", "first", "main"), 1, 0);
        List<String> free = kubelet.healthy(GPU).stream()
                .filter(id -> !id.equals(uuid(1) + "::0"))
                .toList();

        Pod own = cluster.client.resource(pod("red", "second", "main")).create();
        assertThat(kubelet.prefer(GPU, free, 1)).singleElement().asString().startsWith(uuid(1));
        cluster.client.resource(own).delete();
        cluster.client.resource(pod("blue", "other", "main")).create();
        assertThat(kubelet.prefer(GPU, free, 1)).singleElement().asString().startsWith(uuid(0));
    }

    @Test
    void containersShareTheirMemoryOnOneDeviceAndAreHeldOnTwo() throws IOException {
        Pod together = cluster.client.resource(pod("red", "together", "a", "b")).create();
        List<Replica> both = List.of(allocate(together, "a", 0, 0), allocate(together, "b", 0, 1));
        assertThat(both).allSatisfy(replica -> assertThat(preStart(replica)).isEmpty());
        assertThat(sharedMemory(both.getFirst())).isEqualTo(sharedMemory(both.getLast()));

        Pod apart = cluster.client.resource(pod("red", "apart", "a", "b")).create();
        Replica one = allocate(apart, "a", 0, 2);
        allocate(apart, "b", 1, 0);
        assertThat(preStart(one)).contains("cannot share one with container \"b\"");
        assertThat(one.spec()).doesNotExist();
        assertThat(reasons("red")).containsExactly("MpsSharedMemory");
    }

    @Test
    void aStartThatFailsKeepsNobodyOffTheDevice() throws IOException {
        machine.gpusim("break-mps", "0");
        Replica failed = allocate(pod("red", "failed", "main"), 0, 0);

        assertThat(preStart(failed)).contains("the MPS server does not start");
        assertThat(checkpoint(failed)).content().contains("\"waiting\":true");
        assertThat(machine.status().path("mpsDaemons")).isEmpty();

        machine.gpusim("clear");
        assertThat(preStart(failed)).isEmpty();
    }

    @Test
    void aReplicaThatIsAllocatedAgainDuringAStartIsNotPreparedForItsOldPod() throws IOException {
        Replica old = allocate(pod("red", "old", "main"), 0, 0);
        // From here on only a start lists the pods.
        eventually(() -> assertThat(checkpoint(old))
                .content()
                .contains(old.pod().getMetadata().getUid()));
        AtomicBoolean once = new AtomicBoolean(true);
        cluster.beforeRequest = request -> {
            if (request.startsWith("GET /api/v1/pods") && once.getAndSet(false)) {
                kubelet.allocate(GPU, List.of(old.id()));
            }
        };

        assertThat(preStart(old)).contains("allocated again");
        assertThat(old.spec()).doesNotExist();
    }

    @Test
    void aContainerWithTwoMpsDevicesIsTold() throws IOException {
        Pod pod = cluster.client.resource(pod("red", "both", "main")).create();
        Replica one = allocate(pod, "main", 0, 0);
        allocate(pod, "main", 1, 0);

        assertThat(preStart(one)).contains("a process talks to one MPS daemon");
        assertThat(reasons("red")).containsExactly("MpsSeveralDevices");
    }

    private Path checkpoint(Replica replica) {
        return node.records.resolve(replica.spec().getFileName().toString().replace("gpu.deckhouse.io-claim_", ""));
    }

    private static Pod ofDeployment(String hash) {
        return pod("red", "web-" + hash + "-1", "main")
                .edit()
                .editMetadata()
                .addToLabels("pod-template-hash", hash)
                .addNewOwnerReference()
                .withKind("ReplicaSet")
                .withName("web-" + hash)
                .withController(true)
                .endOwnerReference()
                .endMetadata()
                .build();
    }

    private Replica allocate(Pod pod, int gpu, int number) throws IOException {
        return allocate(cluster.client.resource(pod).create(), "main", gpu, number);
    }

    private Replica allocate(Pod pod, String container, int gpu, int number) throws IOException {
        List<String> ids = List.of(uuid(gpu) + "::" + number);
        String cdiId = kubelet.allocate(GPU, ids).getFirst();
        assignments.addFromPlugin(
                pod.getMetadata().getNamespace(), pod.getMetadata().getName(), GPU, ids);
        kubelet.assign(pod.getMetadata().getUid(), container, GPU, ids);
        return new Replica(pod, ids.getFirst(), spec(cdiId));
    }

    private String preStart(Replica replica) {
        return kubelet.preStart(GPU, List.of(replica.id()));
    }

    private void end(Replica replica) {
        assignments.remove(replica.pod().getMetadata().getName());
        cluster.client.resource(replica.pod()).delete();
    }

    private static Path sharedMemory(Replica replica) {
        return WithSharedGpus.mounted(replica.spec(), "/dev/shm");
    }

    private List<String> reasons(String namespace) {
        return cluster.client.v1().events().inNamespace(namespace).list().getItems().stream()
                .map(Event::getReason)
                .toList();
    }
}

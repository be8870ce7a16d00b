package io.kerf.controller.eviction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.Fixtures;
import io.kerf.controller.MockServers;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.SnapshotCache;
import io.kerf.kube.v1alpha1.Conditions;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DrainReconcilerTest {
    private final List<String> asked = new CopyOnWriteArrayList<>();
    private KubernetesClient client;
    private volatile CompletableFuture<Void> successor;

    private final class Server extends KubernetesCrudDispatcher {
        @Override
        public MockResponse dispatch(RecordedRequest request) {
            if (!request.getPath().endsWith("/eviction")) {
                return super.dispatch(request);
            }
            String pod = request.getPath().replaceAll(".*/pods/|/eviction", "");
            asked.add(pod);
            if (pod.equals("replaced")) {
                String path = "/api/v1/namespaces/team/pods";
                handleDelete(path + "/replaced");
                successor = CompletableFuture.runAsync(() -> pod("replaced", "node-1"));
            }
            return new MockResponse().setResponseCode(pod.equals("budgeted") ? 429 : 201);
        }
    }

    @Test
    void onlyThePodsOfAChangingGpuOnItsOwnNodeAreEvicted() {
        var server = MockServers.start(new Server());
        client = server.client();
        Stream.of("bystander", "budgeted", "replaced", "holder").forEach(name -> pod(name, "node-1"));
        pod("elsewhere", "node-2");
        gpu(0, "Maintenance", "bystander");
        gpu(1, "LayoutChanging", "", "gone", "elsewhere", "budgeted", "replaced", "holder");

        var fleet = new GpuCache(client);
        fleet.start();
        try (server;
                var _ = SnapshotCache.ofGpusAlone(fleet)
                        .run("drains", 1, new DrainReconciler(client, new Evictor(client)))) {
            await().atMost(Duration.ofSeconds(30))
                    .until(() -> asked.stream().filter("holder"::equals).count() > 1);
            assertThat(successor).isCompleted();
            assertThat(asked).startsWith("budgeted", "replaced", "holder", "budgeted", "holder");
        }
    }

    private void pod(String name, String node) {
        client.resource(new PodBuilder()
                        .withMetadata(new ObjectMetaBuilder()
                                .withNamespace("team")
                                .withName(name)
                                .build())
                        .withNewSpec()
                        .withNodeName(node)
                        .endSpec()
                        .build())
                .create();
    }

    private void gpu(int index, String reason, String... pods) {
        var gpu = new Fixtures.Card(Fixtures.H100, index).build();
        var device = DeviceName.exclusive(Fixtures.whole(index));
        var object = new PhysicalGPU();
        object.setMetadata(new ObjectMetaBuilder().withName(gpu.name()).build());
        var status = new PhysicalGPUStatus(
                new PhysicalGPUStatus.NodeInfo("node-1"),
                gpu.pci(),
                gpu.capabilities(),
                gpu.state(),
                Stream.of(pods)
                        .map(pod -> new Holder(device, "team", pod, Holder.FROM_PLUGIN + pod))
                        .toList(),
                Conditions.stamp(
                        List.of(Conditions.of(PhysicalGPUStatus.DRIVER_READY, false, reason, "why")),
                        List.of(),
                        Instant.EPOCH));
        PhysicalGPU stored = client.resource(object).create();
        stored.setStatus(status);
        client.resource(stored).updateStatus();
    }
}

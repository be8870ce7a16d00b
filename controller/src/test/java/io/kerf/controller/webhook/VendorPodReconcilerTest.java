package io.kerf.controller.webhook;

import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.NVIDIA;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import io.kerf.controller.MockServers;
import io.kerf.controller.admission.pod.VendorRoute;
import io.kerf.controller.admission.quota.Quota;
import io.kerf.controller.cache.PendingPods;
import io.kerf.controller.eviction.Evictor;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.mockapi.MockApiServer;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class VendorPodReconcilerTest {
    private static final Node NODE = new NodeBuilder()
            .withNewMetadata()
            .withName("node-1")
            .endMetadata()
            .withNewSpec()
            .endSpec()
            .build();

    private final List<String> evicted = new CopyOnWriteArrayList<>();

    /** The mock can neither select pods by their fields nor evict them. */
    @AutoClose
    private final MockApiServer server = MockServers.start(new KubernetesCrudDispatcher() {
        @Override
        public MockResponse handleGet(String path) {
            return super.handleGet(path.startsWith("/api/v1/pods") ? "/api/v1/pods" : path);
        }

        @Override
        public MockResponse handleCreate(RecordedRequest request) {
            if (!request.getPath().endsWith("/eviction")) {
                return super.handleCreate(request);
            }
            evicted.add(request.getPath().replaceAll(".*/pods/|/eviction", ""));
            return new MockResponse()
                    .setResponseCode(HttpURLConnection.HTTP_CREATED)
                    .setBody("{}");
        }
    });

    private final KubernetesClient client = server.client();
    private final PendingPods pods = new PendingPods(client);
    private List<Gpu> gpus = List.of();
    private Instant now = Instant.EPOCH;

    @AutoClose
    private final VendorPodReconciler reconciler =
            new VendorPodReconciler(pods, this::route, _ -> List.of(), new Evictor(client), () -> now);

    @Test
    void oncePodsCanBeServedThoseWithAnOwnerAreEvictedAndTheOthersAreTold() {
        create("first", "apps/v1, kind: ReplicaSet", 1);
        create("second", "apps/v1, kind: ReplicaSet", 1);
        create("too-large", "apps/v1, kind: ReplicaSet", 8);
        create("step", "argoproj.io/v1alpha1, kind: Workflow", 1);
        create("bare", null, 1);
        pods.start();
        reconciler.reconcile();
        assertThat(told()).isEmpty();

        gpus = node(H100, 2);
        reconciler.reconcile();

        assertThat(evicted).containsExactlyInAnyOrder("first", "second");
        assertThat(told()).containsExactlyInAnyOrder("first", "second", "step", "bare");
    }

    @Test
    void aReplacementThatIsNoBetterStaysForAWhile() {
        gpus = node(H100, 2);
        Pod first = create("first", "batch/v1, kind: Job", 1);
        pods.start();
        reconciler.reconcile();
        client.resource(first).delete();
        create("replacement", "batch/v1, kind: Job", 1);
        await().atMost(Duration.ofSeconds(30))
                .until(
                        () -> pods.all().stream()
                                .map(pod -> pod.getMetadata().getName())
                                .toList(),
                        List.of("replacement")::equals);

        reconciler.reconcile();
        assertThat(evicted).containsExactly("first");

        now = now.plus(Duration.ofHours(1));
        reconciler.reconcile();
        assertThat(evicted).containsExactly("first", "replacement");
    }

    @Test
    void aPodThatIsBoundInTheMiddleOfAPassStays() {
        gpus = node(H100, 2);
        Pod pod = create("bound", "apps/v1, kind: ReplicaSet", 1);
        pods.start();
        Function<String, List<Quota>> binding = _ -> {
            client.resource(pod.edit()
                            .editSpec()
                            .withNodeName("node-1")
                            .endSpec()
                            .build())
                    .update();
            return List.of();
        };

        try (var late = new VendorPodReconciler(pods, this::route, binding, new Evictor(client), () -> now)) {
            late.reconcile();
        }

        assertThat(evicted).isEmpty();
    }

    private List<VendorRoute> route() {
        return List.of(new VendorRoute(
                catalog(NO_GATES, gpus, NVIDIA, Map.of(), gpuClass("gpu", "{}")),
                NVIDIA,
                List.of(),
                List.of(NODE),
                _ -> gpus));
    }

    private Pod create(String name, String owner, int count) {
        return client.resource(client.getKubernetesSerialization()
                        .unmarshal(
                                """
            metadata: {name: %s, namespace: team, ownerReferences: [%s]}
            spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: %d}}}]}
            status: {conditions: [{type: PodScheduled, status: "False"}]}
            """.formatted(
                                                name,
                                                owner == null
                                                        ? ""
                                                        : "{apiVersion: %s, name: owner, uid: owner, controller: true}"
                                                                .formatted(owner),
                                                count),
                                Pod.class))
                .create();
    }

    private List<String> told() {
        return client.resources(Event.class).inNamespace("team").list().getItems().stream()
                .map(event -> event.getInvolvedObject().getName())
                .toList();
    }
}

package io.kerf.controller.gpuclass;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.gpuClass;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import io.kerf.controller.MockServers;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.Live;
import io.kerf.kube.runtime.WorkQueue;
import io.kerf.kube.v1alpha1.GPUClass;
import io.kerf.mockapi.MockApiServer;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

/** What Kerf makes for a class returns after it is deleted, with what an administrator had put on it. */
class RecreationTest {
    private static final Map<String, String> ADDED = Map.of("example.com/owner", "platform");

    @AutoClose
    private final MockApiServer server = MockServers.start(new KubernetesCrudDispatcher() {
        // The mock has no server-side apply. This one only creates, which is all that these tests need of it.
        @Override
        public MockResponse handlePatch(RecordedRequest request) {
            if (!String.valueOf(request.getHeader("Content-Type")).startsWith("application/apply-patch")) {
                return super.handlePatch(request);
            }
            String path = request.getPath().replaceFirst("\\?.*", "");
            MockResponse stored = handleGet(path);
            return stored.code() == HttpURLConnection.HTTP_OK
                    ? stored
                    : handleCreate(new RecordedRequest(
                            request.getHttpVersion(),
                            request.method(),
                            path.replaceFirst("/[^/]*$", ""),
                            request.getHeaders(),
                            request.getBody()));
        }
    });

    private final KubernetesClient client = server.client();

    @AfterEach
    void stopTheReconcilers() {
        WorkQueue.closeAll(Duration.ofSeconds(30));
    }

    @Test
    void theDefaultClassOfARenderedChartReturns() {
        DefaultClass.apply(client, List.of("Whole", "MPS"), true, null);

        GPUClass again = annotateAndDelete(client.resources(GPUClass.class).withName("gpu"));

        assertThat(again.getSpec().offers()).containsExactly("Whole", "MPS");
        assertThat(again.getSpec().mps().acrossNamespaces()).isTrue();
    }

    @Test
    void aDeviceClassReturns() {
        client.resource(gpuClass("gpu", "{}")).create();
        var catalogs = new CatalogCache(client, new GpuCache(client), new Live<>(ALL_GATES), VendorSettings.NONE);
        catalogs.start();
        new ClassReconciler(client, catalogs, new Live<>(Map.of()), new Live<>(Map.of())).start(() -> {});

        DeviceClass again =
                annotateAndDelete(client.resources(DeviceClass.class).withName("gpu"));

        assertThat(again.getSpec().getExtendedResourceName()).isEqualTo("gpu.deckhouse.io/gpu");
    }

    private static <T extends HasMetadata> T annotateAndDelete(Resource<T> resource) {
        String first = await().atMost(Duration.ofSeconds(30))
                .until(resource::get, Objects::nonNull)
                .getMetadata()
                .getUid();
        resource.patch(
                PatchContext.of(PatchType.JSON_MERGE),
                JsonMapper.shared().writeValueAsString(Map.of("metadata", Map.of("annotations", ADDED))));
        resource.delete();
        return await().atMost(Duration.ofSeconds(30))
                .until(
                        resource::get,
                        again -> again != null
                                && !again.getMetadata().getUid().equals(first)
                                && again.getMetadata().getAnnotations().equals(ADDED));
    }
}

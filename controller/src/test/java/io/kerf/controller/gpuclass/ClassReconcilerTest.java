package io.kerf.controller.gpuclass;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClassBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import io.kerf.controller.MockServers;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.Live;
import io.kerf.kube.runtime.WorkQueue;
import io.kerf.mockapi.MockApiServer;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

class ClassReconcilerTest {
    private final AtomicBoolean deleting = new AtomicBoolean();

    @AutoClose
    private final MockApiServer server = MockServers.start(new KubernetesCrudDispatcher() {
        // Answers a deletion as if the object had just changed.
        @Override
        public MockResponse dispatch(RecordedRequest request) {
            if (!request.getMethod().equals("DELETE")) {
                return super.dispatch(request);
            }
            MockResponse response = JsonMapper.shared()
                            .readTree(request.getUtf8Body())
                            .path("preconditions")
                            .has("resourceVersion")
                    ? new MockResponse().setResponseCode(HttpURLConnection.HTTP_CONFLICT)
                    : super.dispatch(request);
            deleting.set(true);
            return response;
        }
    });

    private final KubernetesClient client = server.client();

    @AfterEach
    void stopTheReconcilers() {
        WorkQueue.closeAll(Duration.ofSeconds(30));
    }

    @Test
    void aClassThatTheVendorTakesOverWhileKerfDeletesItStays() {
        Resource<DeviceClass> mig = client.resources(DeviceClass.class).withName("mig.nvidia.com");
        client.resource(selecting("gpu.deckhouse.io")).create();
        var catalogs = new CatalogCache(client, new GpuCache(client), new Live<>(ALL_GATES), VendorSettings.NONE);
        catalogs.start();
        new ClassReconciler(client, catalogs, new Live<>(Map.of()), new Live<>(Map.of())).start(() -> {});

        await().atMost(Duration.ofSeconds(30)).untilTrue(deleting);
        client.resource(selecting("gpu.nvidia.com")).update();

        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertThat(mig.get())
                        .isNotNull()
                        .satisfies(left ->
                                assertThat(left.getMetadata().getLabels()).isEmpty()));
    }

    private static DeviceClass selecting(String driver) {
        return new DeviceClassBuilder()
                .withNewMetadata()
                .withName("mig.nvidia.com")
                .withLabels(Map.of(DeviceClasses.CLASS_LABEL, "gpu", DeviceClasses.VENDOR_CLASS_LABEL, "true"))
                .endMetadata()
                .withNewSpec()
                .addNewSelector()
                .withNewCel("device.driver == '%s'".formatted(driver))
                .endSelector()
                .endSpec()
                .build();
    }
}

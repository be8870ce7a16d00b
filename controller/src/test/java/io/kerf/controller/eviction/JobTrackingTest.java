package io.kerf.controller.eviction;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import io.kerf.controller.MockServers;
import io.kerf.mockapi.MockApiServer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JobTrackingTest {
    private static final String TRACKING = "batch.kubernetes.io/job-tracking";

    /** Unlike the mock, the API server lets a patch of a pod's status change its finalizers. */
    @AutoClose
    private final MockApiServer server = MockServers.start(new KubernetesCrudDispatcher() {
        @Override
        public MockResponse handlePatch(RecordedRequest request) {
            return super.handlePatch(new RecordedRequest(
                    request.getHttpVersion(),
                    request.method(),
                    request.getPath().replace("/status", ""),
                    request.getHeaders(),
                    request.getBody()));
        }
    });

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theJobLosesTrackOfAPodOnlyForItsEviction(boolean granted) {
        Pod pod = server.client()
                .resource(new PodBuilder()
                        .withNewMetadata()
                        .withNamespace("team")
                        .withName("train")
                        .withFinalizers(TRACKING, "example.com/other")
                        .endMetadata()
                        .build())
                .create();
        List<String> atTheEviction = new ArrayList<>();

        boolean evicted = new JobTracking(server.client()).uncounted(pod, () -> {
            atTheEviction.addAll(server.client().resource(pod).get().getFinalizers());
            return granted;
        });

        assertThat(evicted).isEqualTo(granted);
        assertThat(atTheEviction).containsExactly("example.com/other");
        assertThat(server.client().resource(pod).get().hasFinalizer(TRACKING)).isNotEqualTo(granted);
    }
}

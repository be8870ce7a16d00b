package io.kerf.controller.admission;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.mockwebserver.http.MockResponse;
import io.kerf.controller.MockServers;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.gpuclass.VendorSettings;
import io.kerf.kube.v1alpha1.GPUClass;
import io.kerf.mockapi.MockApiServer;
import org.junit.jupiter.api.Test;

class GpuClassAdmissionTest {
    private final GPUClass newer = gpuClass("h100-mps-percent", "{sharing: {strategy: MPS}}");

    @Test
    void anEditMayNotTakeTheNameOfANewerClass() {
        assertThat(((AdmissionResponse.Denied) edit("{offers: [Whole, MPS]}")).message())
                .contains("GPUClass h100-mps-percent would lose the name");
        assertThat(edit("{offers: [Whole, TimeSlicing]}")).isEqualTo(AdmissionResponse.allow());
    }

    @Test
    void aClassThatIsDeletedMeanwhileIsNotTakenToLoseItsNames() {
        var store = new KubernetesCrudDispatcher() {
            @Override
            public MockResponse handleGet(String path) {
                MockResponse listed = super.handleGet(path);
                reset();
                return listed;
            }
        };
        try (MockApiServer server = MockServers.start(store)) {
            server.client().resource(gpuClass("unrelated", "{}")).create();
            GPUClass candidate = gpuClass("gpu", "{}");

            var both = new CatalogCache(
                            server.client(), new GpuCache(server.client()), new Live<>(ALL_GATES), VendorSettings.NONE)
                    .compareWith(candidate);

            assertThat(new GpuClassAdmission(both.before(), both.after()).decide(candidate))
                    .isInstanceOf(AdmissionResponse.Allowed.class);
        }
    }

    private AdmissionResponse edit(String spec) {
        GPUClass edited = gpuClass("h100", spec);
        return new GpuClassAdmission(
                        catalog(ALL_GATES, node(H100, 1), gpuClass("h100", "{}"), newer),
                        catalog(ALL_GATES, node(H100, 1), edited, newer))
                .decide(edited);
    }
}

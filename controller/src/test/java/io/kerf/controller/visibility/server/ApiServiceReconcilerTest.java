package io.kerf.controller.visibility.server;

import static io.kerf.controller.visibility.server.ApiServiceReconciler.FAILED_CHECKS;
import static io.kerf.controller.visibility.server.ApiServiceReconciler.NAME;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.kerf.controller.MockServers;
import io.kerf.mockapi.MockApiServer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ApiServiceReconcilerTest {
    @AutoClose
    private final MockApiServer server = MockServers.start();

    private final KubernetesClient client = server.client();
    private final Resource<APIService> apiService =
            client.resources(APIService.class).withName(NAME);
    private final ApiServiceReconciler reconciler = new ApiServiceReconciler(client);

    @Test
    void oneThatStaysUnreachableIsDeletedAndAnEventSaysWhy() {
        store("False");

        check(FAILED_CHECKS - 1);
        assertThat(apiService.get()).isNotNull();
        check(1);

        assertThat(apiService.get()).isNull();
        check(1);
        assertThat(reconciler.isAvailable()).isFalse();
        assertThat(client.v1().events().inAnyNamespace().list().getItems())
                .singleElement()
                .satisfies(event -> assertThat(event.getMessage()).contains("i/o timeout", "helm upgrade"));
    }

    @Test
    void oneThatRecoversInBetweenStays() {
        for (String available : new String[] {"False", "True", "False", "True", "True"}) {
            store(available);
            check(FAILED_CHECKS - 1);

            assertThat(apiService.get()).isNotNull();
            assertThat(reconciler.isAvailable()).isEqualTo(available.equals("True"));
        }
    }

    private void store(String available) {
        apiService.delete();
        client.resource("""
            apiVersion: apiregistration.k8s.io/v1
            kind: APIService
            metadata: {name: %s}
            status: {conditions: [{type: Available, status: "%s", message: i/o timeout}]}
            """.formatted(NAME, available)).create();
    }

    private void check(int times) {
        IntStream.range(0, times).forEach(_ -> reconciler.reconcile());
    }
}

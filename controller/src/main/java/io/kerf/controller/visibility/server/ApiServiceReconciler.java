package io.kerf.controller.visibility.server;

import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.APIServiceCondition;
import io.fabric8.kubernetes.api.model.DeletionPropagation;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.kerf.api.visibility.VisibilityResource;
import io.kerf.kube.runtime.EventRecorder;
import io.kerf.kube.runtime.PerformsIo;
import io.kerf.kube.runtime.WorkQueue;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the APIService if the API server cannot reach a controller that is up, as behind a firewall. While an APIService
 * is unavailable, no namespace of the cluster finishes being deleted.
 */
@PerformsIo
public final class ApiServiceReconciler {
    static final String NAME = VisibilityResource.VERSION + "." + VisibilityResource.GROUP;

    /** In a row and by this leader, since the condition's own time may be that of an outage of the controller. */
    static final int FAILED_CHECKS = 10;

    private static final Logger LOG = LoggerFactory.getLogger(ApiServiceReconciler.class);
    private static final Duration PERIOD = Duration.ofSeconds(30);

    private final Resource<APIService> apiService;
    private final EventRecorder events;
    private int failedChecks;
    private volatile boolean available = true;

    public ApiServiceReconciler(KubernetesClient client) {
        apiService = client.resources(APIService.class).withName(NAME);
        events = EventRecorder.ofController(client);
    }

    public ApiServiceReconciler start() {
        new WorkQueue("api-service", 1, _ -> reconcile()).addEvery(NAME, PERIOD);
        return this;
    }

    /** False once a check has found the APIService gone, or out of the API server's reach. */
    public boolean isAvailable() {
        return available;
    }

    void reconcile() {
        APIService stored = apiService.get();
        Optional<String> failure = Optional.ofNullable(stored).flatMap(ApiServiceReconciler::failure);
        available = stored != null && failure.isEmpty();
        failedChecks = failure.isPresent() ? failedChecks + 1 : 0;
        if (failedChecks < FAILED_CHECKS) {
            return;
        }
        // It may own the Secret with the certificate.
        apiService.withPropagationPolicy(DeletionPropagation.ORPHAN).delete();
        failedChecks = 0;
        String message =
                "deleted the APIService %s, which held up the deletion of namespaces: %s. For kubectl kerf, let"
                                .formatted(NAME, failure.orElseThrow())
                        + " the API server reach kerf-controller and run helm upgrade; otherwise set visibility.enabled=false";
        LOG.warn("{}", message);
        events.warning(EventRecorder.about(stored), "APIServiceUnreachable", message);
    }

    private static Optional<String> failure(APIService stored) {
        return Optional.ofNullable(stored.getStatus()).stream()
                .flatMap(status -> status.getConditions().stream())
                .filter(condition -> "Available".equals(condition.getType()) && "False".equals(condition.getStatus()))
                .map(APIServiceCondition::getMessage)
                .map(String::valueOf)
                .findFirst();
    }
}

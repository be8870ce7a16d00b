package io.kerf.controller.eviction;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.PodResource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.kube.runtime.PerformsIo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;

/**
 * Keeps a Job from counting an eviction as a failure. The Job controller counts only the pods that have its finalizer,
 * and takes that off in the same way before it deletes the pods of a Job that is suspended.
 */
@PerformsIo
final class JobTracking {
    private static final String FINALIZER = "batch.kubernetes.io/job-tracking";

    private final KubernetesClient client;

    JobTracking(KubernetesClient client) {
        this.client = client;
    }

    /** Returns whether the eviction was granted. Fails with a conflict if the pod has changed since it was read. */
    boolean uncounted(Pod pod, BooleanSupplier eviction) {
        List<String> others = new ArrayList<>(pod.getFinalizers());
        if (others.remove(FINALIZER)) {
            setFinalizers(pod, others);
            boolean evicted = eviction.getAsBoolean();
            if (!evicted) {
                trackAgain(pod);
            }
            return evicted;
        }
        return eviction.getAsBoolean();
    }

    /** A pod that stays may run after all, and then its end must count. */
    private void trackAgain(Pod pod) {
        Pod now = resource(pod).get();
        if (now != null
                && now.getMetadata().getUid().equals(pod.getMetadata().getUid())
                && now.addFinalizer(FINALIZER)) {
            setFinalizers(now, now.getFinalizers());
        }
    }

    // Through the status, which can change no image, and which few webhooks look at.
    private void setFinalizers(Pod pod, List<String> finalizers) {
        var patch = List.of(
                Map.of(
                        "op",
                        "add",
                        "path",
                        "/metadata/resourceVersion",
                        "value",
                        pod.getMetadata().getResourceVersion()),
                Map.of("op", "add", "path", "/metadata/finalizers", "value", finalizers));
        client.resource(pod)
                .subresource("status")
                .patch(
                        PatchContext.of(PatchType.JSON),
                        client.getKubernetesSerialization().asJson(patch));
    }

    private PodResource resource(Pod pod) {
        return client.pods()
                .inNamespace(pod.getMetadata().getNamespace())
                .withName(pod.getMetadata().getName());
    }
}

package io.kerf.controller.claims;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.controller.cache.NodeReconciler;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.NodeSnapshot;
import io.kerf.kube.runtime.PerformsIo;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Copies each prepared device's UUID from its PhysicalGPU into its claim, which a tenant may read. The nodes could, but
 * would then need the right to write every claim.
 */
@PerformsIo
public final class DeviceStatusReconciler implements NodeReconciler {
    /** A pod's start changes its claim and its GPU several times, and is not kept waiting by this. */
    private static final Duration SETTLING = Duration.ofMillis(500);

    private final KubernetesClient client;

    public DeviceStatusReconciler(KubernetesClient client) {
        this.client = client;
    }

    @Override
    public Duration delay() {
        return SETTLING;
    }

    @Override
    public Optional<Duration> reconcile(NodeSnapshot node) {
        List<KubernetesClientException> failures = new ArrayList<>();
        for (AllocatedClaim claim : node.claims()) {
            try {
                DeviceStatusPatch.patch(claim, node.gpus())
                        .ifPresent(patch -> client.resource(claim.object())
                                .subresource("status")
                                .patch(PatchContext.of(PatchType.JSON), patch.toString()));
            } catch (KubernetesClientException e) {
                // A claim that has changed or gone brings its node back by itself.
                if (e.getCode() != HttpURLConnection.HTTP_CONFLICT && e.getCode() != HttpURLConnection.HTTP_NOT_FOUND) {
                    failures.add(e);
                }
            }
        }
        if (!failures.isEmpty()) {
            throw failures.getFirst();
        }
        return Optional.empty();
    }
}

package io.kerf.controller.claims;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.controller.cache.ClaimCache;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.resource.Claim;
import io.kerf.kube.runtime.WorkQueue;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Copies each prepared device's UUID from its PhysicalGPU into its claim, which a tenant may read. The nodes could, but
 * would then need the right to write every claim. Runs in the leader.
 */
public final class DeviceStatusReconciler {
    /** A pod's start changes its claim and its GPU several times, and is not kept waiting by this. */
    private static final Duration SETTLING = Duration.ofMillis(500);

    private final KubernetesClient client;
    private final GpuCache fleet;
    private final ClaimCache claims;
    private final WorkQueue queue = new WorkQueue("device-statuses", 2, this::reconcile);

    public DeviceStatusReconciler(KubernetesClient client, GpuCache fleet, ClaimCache claims) {
        this.client = client;
        this.fleet = fleet;
        this.claims = claims;
    }

    public void start() {
        fleet.onChange(node -> queue.addAfter(node, SETTLING));
        claims.onChange(pool -> fleet.nodeOf(pool).ifPresent(node -> queue.addAfter(node, SETTLING)));
    }

    private void reconcile(String node) {
        List<Gpu> cards = fleet.on(node);
        List<KubernetesClientException> failures = new ArrayList<>();
        for (Claim claim : claims.on(node)) {
            try {
                DeviceStatusPatch.patch(claim, cards)
                        .ifPresent(patch -> client.resource(claim)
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
    }
}

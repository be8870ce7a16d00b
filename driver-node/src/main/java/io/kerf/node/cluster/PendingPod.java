package io.kerf.node.cluster;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodResourceClaim;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * A pod that is bound to this node and has not started.
 *
 * @param claims the names of its ResourceClaims, of any driver
 */
public record PendingPod(String namespace, String uid, List<String> claims) {
    public static PendingPod of(Pod pod) {
        List<String> claims = new ArrayList<>();
        pod.getSpec().getResourceClaims().forEach(claim -> claims.add(claim.getResourceClaimName()));
        PodStatus status = pod.getStatus();
        if (status != null) {
            status.getResourceClaimStatuses().forEach(claim -> claims.add(claim.getResourceClaimName()));
            if (status.getExtendedResourceClaimStatus() != null) {
                claims.add(status.getExtendedResourceClaimStatus().getResourceClaimName());
            }
        }
        claims.removeIf(Objects::isNull);
        return new PendingPod(
                pod.getMetadata().getNamespace(), pod.getMetadata().getUid(), List.copyOf(claims));
    }

    /** No more of the pod than a watch and {@link #of} need, so that no tenant decides what the node holds in memory. */
    public static Pod reduce(Pod pod) {
        var metadata = new ObjectMeta();
        metadata.setNamespace(pod.getMetadata().getNamespace());
        metadata.setName(pod.getMetadata().getName());
        metadata.setUid(pod.getMetadata().getUid());
        metadata.setResourceVersion(pod.getMetadata().getResourceVersion());
        var spec = new PodSpec();
        spec.setResourceClaims(of(pod).claims().stream()
                .map(name -> new PodResourceClaim(name, name, null))
                .toList());
        return new Pod(pod.getApiVersion(), pod.getKind(), metadata, spec, null);
    }
}

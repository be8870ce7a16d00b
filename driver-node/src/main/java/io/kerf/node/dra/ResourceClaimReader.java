package io.kerf.node.dra;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimConsumerReference;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.kerf.api.Names;
import io.kerf.api.state.Owner;
import io.kerf.kube.resource.Claim;
import io.kerf.node.cluster.PodWatch;
import io.kerf.node.kubelet.KubeletPods;
import io.kerf.node.prepare.AllocatedDevice;
import io.kerf.node.prepare.Allocation;
import io.kerf.node.prepare.ClaimException;
import io.kerf.node.time.Clock;
import java.net.URLEncoder;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** Reads claims from the API server. */
public final class ResourceClaimReader implements AutoCloseable {
    private final KubernetesClient client;
    private final ExecutorService fetcher =
            Executors.newSingleThreadExecutor(Thread.ofVirtual().factory());
    private final String pool;
    private final PodWatch pods;
    private final ClaimPrefetcher prefetcher;
    private final AtomicBoolean prefetching = new AtomicBoolean();

    public ResourceClaimReader(KubernetesClient client, String node, PodWatch pods, KubeletPods kubelet) {
        this.client = client;
        this.pool = Names.pool(node);
        this.pods = pods;
        this.prefetcher = new ClaimPrefetcher(this::claim, pods::pending, kubelet, pool, Clock.SYSTEM);
    }

    /** From now on, a claim is read as soon as its pod is bound to this node. */
    public void startPrefetching() {
        if (!prefetching.getAndSet(true)) {
            // The events that queue behind a slow handler hold whole pods.
            pods.onPending(pod -> {
                if (!pod.claims().isEmpty()) {
                    fetcher.execute(() -> prefetcher.fetch(pod));
                }
            });
        }
    }

    /** Empty if the claim is gone, replaced, or no longer allocated to this node. */
    public Optional<Allocation> find(Owner owner) throws ClaimException {
        Claim claim = claim(owner.namespace(), owner.name());
        return AllocationParser.isAllocatedHere(owner, claim, pool)
                ? Optional.of(AllocationParser.parse(owner, claim, pool))
                : Optional.empty();
    }

    /** The allocation, if the claim's pods can use it as they ask to. */
    Allocation require(Owner owner) throws ClaimException {
        Optional<Claim> prefetched = prefetcher.take(owner);
        Claim claim = prefetched.isPresent() ? prefetched.get() : claim(owner.namespace(), owner.name());
        Allocation allocation = AllocationParser.parse(owner, claim, pool);
        if (allocation.devices().stream().anyMatch(AllocatedDevice::isMpsShare)) {
            for (ResourceClaimConsumerReference user : requireNonNull(claim).consumers()) {
                Pod pod = "pods".equals(user.getResource()) ? pod(owner.namespace(), user.getName()) : null;
                if (pod != null && pod.getMetadata().getUid().equals(user.getUid())) {
                    MpsContainerCheck.check(allocation, pod, name -> claim(owner.namespace(), name));
                }
            }
        }
        return allocation;
    }

    private @Nullable Pod pod(String namespace, String name) throws ClaimException {
        try {
            return client.pods().inNamespace(namespace).withName(name).get();
        } catch (KubernetesClientException e) {
            throw unread("Pod", name, e);
        }
    }

    private @Nullable Claim claim(String namespace, String name) throws ClaimException {
        try {
            String body = client.raw("/apis/resource.k8s.io/v1/namespaces/%s/resourceclaims/%s"
                    .formatted(URLEncoder.encode(namespace, UTF_8), URLEncoder.encode(name, UTF_8)));
            return body == null ? null : Claim.parse(body);
        } catch (KubernetesClientException | JacksonException e) {
            throw unread("ResourceClaim", name, e);
        }
    }

    private static ClaimException unread(String kind, String name, Exception cause) {
        return new ClaimException(
                "cannot read %s %s from the API server: %s".formatted(kind, name, cause.getMessage()));
    }

    @Override
    public void close() {
        fetcher.shutdownNow();
    }
}

package io.kerf.controller.webhook;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.claim.FirstShareAdmission;
import io.kerf.controller.cache.ClaimCache;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.webhook.server.AdmissionRequest;
import io.kerf.kube.resource.Claim;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Spares a device's first share the scheduler's poll of binding conditions, by keeping its allocation waiting until the
 * leader has opened the device. It refuses nothing.
 */
final class FirstShareWebhook {
    private static final Logger LOG = LoggerFactory.getLogger(FirstShareWebhook.class);

    private final KubernetesClient client;
    private final Function<String, List<Gpu>> gpusInPool;
    private final Supplier<Catalog> catalog;

    /** Absent in a follower. */
    private volatile @Nullable BiPredicate<String, AllocatedClaim> gate;

    FirstShareWebhook(KubernetesClient client, Function<String, List<Gpu>> gpusInPool, Supplier<Catalog> catalog) {
        this.client = client;
        this.gpusInPool = gpusInPool;
        this.catalog = catalog;
    }

    /** {@code awaitOpen} takes a node and a claim, and tells whether the claim's devices have been opened for it. */
    void lead(BiPredicate<String, AllocatedClaim> awaitOpen) {
        gate = awaitOpen;
    }

    /** A follower asks {@code leaderOpens} instead of deciding. */
    AdmissionResponse admit(AdmissionRequest request, Predicate<AdmissionRequest> leaderOpens) {
        if (request.dryRun()) {
            return AdmissionResponse.allow();
        }
        // Every replica checks this itself: even the wait for the leader's answer could hide an exclusive allocation.
        var claim = AllocatedClaim.of(Claim.parse(request.object().toString()).dropUnusedConfigs());
        Optional<String> node = FirstShareAdmission.nodeOf(claim, gpusInPool, catalog.get());
        if (node.isEmpty()
                || ClaimCache.podsOf(client, claim.object()).stream().noneMatch(FirstShareAdmission::hasOneClaim)) {
            return AdmissionResponse.allow();
        }
        BiPredicate<String, AllocatedClaim> own = gate;
        return (own == null ? leaderOpens.test(request) : opens(own, node.get(), claim))
                ? FirstShareAdmission.dropBindingConditions(request.object())
                : AdmissionResponse.allow();
    }

    private static boolean opens(BiPredicate<String, AllocatedClaim> awaitOpen, String node, AllocatedClaim claim) {
        Instant start = Instant.now();
        boolean opened = awaitOpen.test(node, claim);
        LOG.info(
                "claim {}: {} its binding condition after {} ms",
                claim.object(),
                opened ? "granted, and loses" : "keeps",
                Duration.between(start, Instant.now()).toMillis());
        return opened;
    }
}

package io.kerf.controller.webhook;

import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.pod.GpuRequests;
import io.kerf.controller.admission.pod.PendingAssumptions;
import io.kerf.controller.admission.pod.PlacementAdmission;
import io.kerf.controller.admission.pod.PodSummary;
import io.kerf.controller.admission.pod.RequestedDevices;
import io.kerf.controller.cache.PendingPods;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.packing.NodeChoice;
import io.kerf.controller.packing.PackingRequest;
import io.kerf.controller.packing.PackingState;
import io.kerf.controller.webhook.server.AdmissionRequest;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * Gives a pod the nodes to prefer. It rides on the other reviews of a pod: a webhook of its own would change the pod
 * after them, and the API server would call them all again.
 */
final class PlacementWebhook {
    private static final Logger LOG = LoggerFactory.getLogger(PlacementWebhook.class);

    /** By then the watch has brought the pod, unless something else has refused it. */
    private static final Duration UNTIL_STORED = Duration.ofSeconds(5);

    /** Half of the webhook's timeout, after which the API server would drop all of its answer. */
    static final Duration READ_TIMEOUT = Duration.ofMillis(1500);

    private final CatalogCache catalogs;
    private final VendorNodeCache nodes;
    private final ClaimUserWebhook claimUsers;
    private final Duration readTimeout;
    private final boolean packs;
    private final InstantSource clock;

    /** It has no nodes until the caches are full, so that a replica need not wait for them. */
    private volatile PackingState state = new PackingState();

    PlacementWebhook(
            CatalogCache catalogs,
            VendorNodeCache nodes,
            ClaimUserWebhook claimUsers,
            Duration readTimeout,
            boolean packs,
            InstantSource clock) {
        this.catalogs = catalogs;
        this.nodes = nodes;
        this.claimUsers = claimUsers;
        this.readTimeout = readTimeout;
        this.packs = packs;
        this.clock = clock;
    }

    void start(PackingState counted, PendingPods pods) {
        var assumptions = new PendingAssumptions(
                counted, pod -> GpuRequests.parse(pod, catalogs.current().get(), this::isForeign));
        pods.onChange(pod -> assumptions.follow(pod, pods.current(pod), clock.instant()));
        state = counted;
    }

    Function<AdmissionRequest, AdmissionResponse> after(Function<AdmissionRequest, AdmissionResponse> review) {
        return request -> {
            AdmissionResponse response = review.apply(request);
            return response instanceof AdmissionResponse.Allowed allowed
                    ? allowed.and(() -> placeOrAllow(allowed.appliedTo(request.object()), request))
                    : response;
        };
    }

    /** A preference is not worth the pod's admission, nor what the other review gave it. */
    private AdmissionResponse placeOrAllow(JsonNode pod, AdmissionRequest request) {
        try {
            return place(pod, request);
        } catch (RuntimeException e) {
            LOG.error("Cannot choose nodes for a pod in namespace {}; it is admitted without", request.namespace(), e);
            return AdmissionResponse.allow();
        }
    }

    private AdmissionResponse place(JsonNode pod, AdmissionRequest request) {
        Catalog catalog = catalogs.current().get();
        Instant now = clock.instant();
        var lookups = new PlacementAdmission.Lookups() {
            @Override
            public List<RequestedDevices> handWrittenRequests(PodSummary summary) {
                return CompletableFuture.supplyAsync(
                                () -> claimUsers.unallocatedRequests(summary, request.namespace()),
                                Thread::startVirtualThread)
                        .orTimeout(readTimeout.toMillis(), TimeUnit.MILLISECONDS)
                        .join();
            }

            @Override
            public boolean mayBeServedByOthers(PodSummary summary) {
                return catalog.vendorNames().stream()
                        .filter(names -> summary.namesResource(names::covers))
                        .map(names -> nodes.route(catalog, names))
                        .anyMatch(route -> route.isRivals()
                                || route.avoidsKerf(summary)
                                || route.pluginNodes().stream().anyMatch(summary.constraints()::includes));
            }

            @Override
            public Optional<NodeChoice> chooseNodes(String reviewId, PackingRequest packing) {
                return state.choose(reviewId, packing, now, request.dryRun() ? now : now.plus(UNTIL_STORED));
            }
        };
        return new PlacementAdmission(catalog, this::isForeign, packs, lookups)
                .decide(pod, now, ThreadLocalRandom.current().nextInt());
    }

    private boolean isForeign(String resource) {
        return !catalogs.current().get().isVendorName(resource)
                && catalogs.handWritten().byResource().containsKey(resource);
    }
}

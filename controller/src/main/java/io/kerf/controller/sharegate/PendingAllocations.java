package io.kerf.controller.sharegate;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimConsumerReference;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.AllocatedClaim.Binding;
import io.kerf.controller.snapshot.NodeSnapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The allocations of first shares that wait in a webhook on their way to the API server. Each counts as a claim on its
 * node, and so passes the share gate like one. Once its devices are published as open it needs no binding condition,
 * just as if the scheduler had allocated it then. In every other case it is stored as it came.
 */
public final class PendingAllocations {
    /** Less than the scheduler's poll, which a longer wait could not beat. */
    public static final Duration LONGEST_WAIT = Duration.ofSeconds(4);

    /** How long an allocation keeps its devices if it is never stored. */
    static final Duration LIFETIME = LONGEST_WAIT.multipliedBy(2);

    /** A waiting write takes one of the scheduler's seats in the API server, and its other writes must find one. */
    static final int MOST_SHARES = 16;

    static final int MOST_SHARES_OF_A_NAMESPACE = 8;

    /**
     * For so long after an allocation that was not stored, a namespace's shares do not wait here. A quota may refuse the
     * same one again and again, and a review does not prove that the scheduler made it.
     */
    static final Duration BACKOFF = Duration.ofMinutes(5);

    private final Map<String, Allocation> byClaim = new HashMap<>();
    private final Map<String, Instant> backoffUntil = new HashMap<>();

    private record Allocation(String node, AllocatedClaim claim, Instant expiry, CompletableFuture<Boolean> opened) {
        String namespace() {
            return claim.owner().namespace();
        }

        Allocation granted() {
            return new Allocation(
                    node, new AllocatedClaim(claim.object(), claim.usages(), Binding.READY), expiry, opened);
        }

        /** Whether the next plan opens its gates. */
        boolean isJustGranted() {
            return claim.binding() == Binding.READY && !opened.isDone();
        }
    }

    /**
     * Takes a waiting claim that has only shares, and tells whether it may do without its binding condition. The API
     * server may review one write twice. Whoever stops waiting completes the answer with false.
     */
    public synchronized CompletableFuture<Boolean> add(String node, AllocatedClaim claim, Instant now) {
        Allocation known = byClaim.get(claim.uid());
        if (known != null) {
            return known.node().equals(node) && known.claim().usages().equals(claim.usages())
                    ? known.opened()
                    : CompletableFuture.completedFuture(false);
        }
        var allocation = new Allocation(node, claim, now.plus(LIFETIME), new CompletableFuture<>());
        backoffUntil.values().removeIf(until -> !now.isBefore(until));
        if (backoffUntil.containsKey(allocation.namespace()) || !hasRoomFor(allocation)) {
            return CompletableFuture.completedFuture(false);
        }
        byClaim.put(claim.uid(), allocation);
        return allocation.opened();
    }

    /** The node with the allocations that are still on their way to it. It forgets the others. */
    public synchronized NodeSnapshot laidOver(NodeSnapshot node, Instant now) {
        for (Allocation allocation : on(node.name())) {
            AllocatedClaim claim = allocation.claim();
            Optional<AllocatedClaim> stored = node.claims().stream()
                    .filter(each -> each.uid().equals(claim.uid()))
                    .findAny();
            if (stored.isPresent() || !now.isBefore(allocation.expiry())) {
                byClaim.remove(claim.uid());
                allocation.opened().complete(false);
                if (stored.filter(each -> each.usages().equals(claim.usages())).isEmpty()) {
                    backoffUntil.put(allocation.namespace(), now.plus(BACKOFF));
                }
            }
        }
        List<Allocation> pending = on(node.name());
        return pending.isEmpty()
                ? node
                : node.withClaims(
                        Stream.concat(node.claims().stream(), pending.stream().map(Allocation::claim))
                                .sorted(AllocatedClaim.OLDEST_FIRST)
                                .toList());
    }

    /**
     * Takes the decision on what {@link #laidOver} returned, once the slices show it. A grant is answered only after the
     * next, because a new leader learns of an open gate from the slices alone.
     */
    public synchronized void answer(NodeSnapshot node, ShareDecision published) {
        for (Allocation allocation : on(node.name())) {
            String uid = allocation.claim().uid();
            // A GPUHold relies on seeing every claim soon after it has withdrawn the devices.
            if (!node.holds().isEmpty() || published.refusals().containsKey(uid)) {
                // Also after a grant, since the write may have failed and be reviewed again.
                allocation.opened().obtrudeValue(false);
            } else if (allocation.claim().binding() == Binding.READY) {
                allocation.opened().complete(true);
            } else if (published.grants().contains(uid) && !allocation.opened().isDone()) {
                byClaim.put(uid, allocation.granted());
            }
        }
    }

    /** The UIDs of the pods whose allocations are on their way to the node. */
    public synchronized Set<String> podsOn(String node) {
        return on(node).stream()
                .flatMap(allocation -> allocation.claim().object().consumers().stream())
                .map(ResourceClaimConsumerReference::getUid)
                .collect(Collectors.toSet());
    }

    /** How long until the node needs another plan for their sake, if it does. */
    public synchronized Optional<Duration> untilNextChange(String node, Instant now) {
        return on(node).stream()
                .map(each -> each.isJustGranted() ? Duration.ZERO : Duration.between(now, each.expiry()))
                .min(Comparator.naturalOrder());
    }

    private boolean hasRoomFor(Allocation next) {
        List<Allocation> all =
                Stream.concat(byClaim.values().stream(), Stream.of(next)).toList();
        return shares(all.stream()) <= MOST_SHARES
                && shares(all.stream().filter(each -> each.namespace().equals(next.namespace())))
                        <= MOST_SHARES_OF_A_NAMESPACE;
    }

    private static int shares(Stream<Allocation> allocations) {
        return allocations.mapToInt(each -> each.claim().usages().size()).sum();
    }

    private List<Allocation> on(String node) {
        return byClaim.values().stream()
                .filter(each -> each.node().equals(node))
                .toList();
    }
}

package io.kerf.node.plugin;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.kerf.node.pods.Assignment;
import io.kerf.node.pods.Assignment.FromPlugin;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.ClaimRef;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Decides whose a lease is, and when it is over; the kubelet tells a plugin neither. Its list of assignments is not
 * enough. That leaves out plain init containers, pods deleted by force, and just after a restart every pod.
 *
 * @param listed what the kubelet lists of the vendor's resources
 */
record Tenancy(List<Listed> listed) {
    record Listed(String namespace, String pod, FromPlugin unit, String stem) {
        Listed(String namespace, String pod, FromPlugin unit) {
            this(namespace, pod, unit, Lease.stem(unit));
        }
    }

    sealed interface Fate {
        record Stays() implements Fate {}

        record Belongs(ClaimRef owner, List<String> pods) implements Fate {}

        record Ends() implements Fate {}
    }

    static Tenancy of(List<Assignment> assignments, Predicate<String> isVendors) {
        return new Tenancy(assignments.stream()
                .<Listed>mapMulti((each, keep) -> {
                    if (each.source() instanceof FromPlugin unit && isVendors.test(unit.resource())) {
                        keep.accept(new Listed(each.namespace(), each.pod(), unit));
                    }
                })
                .distinct()
                .toList());
    }

    /** For each device on which its pod has none of these leases, the unit with the first id. */
    List<Listed> withoutLease(Set<String> stems) {
        return listed.stream()
                .collect(groupingBy(
                        each -> List.of(
                                each.namespace(),
                                each.pod(),
                                each.unit().resource(),
                                each.unit().uuid()),
                        LinkedHashMap::new,
                        toList()))
                .values()
                .stream()
                .filter(replicas -> replicas.stream().map(Listed::stem).noneMatch(stems::contains))
                .map(replicas ->
                        Collections.min(replicas, comparing(each -> each.unit().id())))
                .toList();
    }

    Optional<Listed> find(ClaimRecord lease) {
        String stem = Lease.stem(lease.claim().uid());
        return listed.stream().filter(each -> each.stem().equals(stem)).findFirst();
    }

    /** Whether the kubelet's word confirms the record, so that the API server need not be asked. */
    boolean confirms(ClaimRecord lease) {
        return !lease.pods().isEmpty()
                && find(lease)
                        .filter(found -> found.namespace().equals(lease.claim().namespace())
                                && found.pod().equals(lease.claim().name()))
                        .isPresent();
    }

    /**
     * @param pods read after the lease and the list, so that they include whichever the lease was granted to
     * @param mayRun whether the kubelet still has the folder of one of these pods
     */
    Fate fate(ClaimRecord lease, List<ClaimRecord> all, List<Occupant> pods, Predicate<List<String>> mayRun) {
        Optional<Listed> found = find(lease);
        if (found.isPresent()) {
            Listed user = found.get();
            return belongs(
                    lease,
                    user.namespace(),
                    user.pod(),
                    pods.stream()
                            .filter(pod -> pod.is(user.namespace(), user.pod()))
                            .map(Occupant::uid)
                            .toList());
        }
        if (lease.pods().isEmpty()) {
            return ofOwnerless(lease, all, pods);
        }
        boolean lives = pods.stream()
                .filter(pod -> lease.pods().contains(pod.uid()))
                .findFirst()
                .map(pod -> !pod.finished())
                .orElseGet(() -> mayRun.test(lease.pods()));
        return lives ? new Fate.Stays() : new Fate.Ends();
    }

    private Fate ofOwnerless(ClaimRecord lease, List<ClaimRecord> all, List<Occupant> pods) {
        List<Occupant> candidates = pods.stream()
                .filter(pod -> !pod.finished() && unlisted(pod) > unlistedLeases(pod, all))
                .toList();
        if (candidates.size() == 1) {
            Occupant pod = candidates.getFirst();
            return belongs(lease, pod.namespace(), pod.name(), List.of(pod.uid()));
        }
        return candidates.isEmpty() ? new Fate.Ends() : new Fate.Stays();
    }

    private long unlistedLeases(Occupant pod, List<ClaimRecord> all) {
        return all.stream()
                .filter(lease -> lease.pods().contains(pod.uid()) && find(lease).isEmpty())
                .count();
    }

    long unlisted(Occupant pod) {
        return pod.demand().entrySet().stream()
                .mapToLong(demand -> demand.getValue()
                        - listed.stream()
                                .filter(each -> pod.is(each.namespace(), each.pod())
                                        && each.unit().resource().equals(demand.getKey()))
                                .count())
                .sum();
    }

    private static Fate belongs(ClaimRecord lease, String namespace, String name, List<String> uids) {
        ClaimRef owner = new ClaimRef(namespace, name, lease.claim().uid());
        return owner.equals(lease.claim()) && (uids.isEmpty() || uids.equals(lease.pods()))
                ? new Fate.Stays()
                : new Fate.Belongs(owner, uids);
    }
}

package io.kerf.controller.sharegate;

import io.kerf.api.device.DeviceName;
import io.kerf.api.state.Usage;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.AllocatedClaim.Binding;
import io.kerf.controller.snapshot.DeviceConflict;
import io.kerf.controller.snapshot.NodeSnapshot;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Decides which shares go ahead. The scheduler may allocate a shared device to two tenants at once, and one without
 * counters together with something that overlaps it. An exclusive claim cannot be called back and a waiting share can,
 * so the share yields; among waiting shares, the first wins.
 */
public final class ShareAdmitter {
    private ShareAdmitter() {}

    public static ShareDecision decide(
            NodeSnapshot node, ShareGateClock published, SchedulerActivity scheduler, Instant now) {
        Map<DeviceName, ShareGate> gates = openGates(node);
        Map<String, DeviceConflict> refusals = new HashMap<>();
        Set<String> grants = new HashSet<>();

        List<AllocatedClaim> waiting = node.claims().stream()
                .filter(claim -> claim.binding() == Binding.WAITING)
                .toList();
        NodeSnapshot admitted = waiting.isEmpty()
                ? node
                : node.withClaims(node.claims().stream()
                        .map(claim -> claim.binding() == Binding.READY ? claim : claim.withoutShares())
                        .toList());
        for (AllocatedClaim claim : waiting) {
            Optional<DeviceConflict> conflict = admitted.conflict(claim.shares());
            if (conflict.isPresent()) {
                refusals.put(claim.uid(), conflict.get());
                continue;
            }
            admitted = admitted.without(List.of(claim)).with(claim);
            // The tenant shows at once, so that the claims which lose to it are not allocated the device again.
            claim.shares()
                    .forEach(share ->
                            gates.putIfAbsent(share.device(), new ShareGate(ShareGate.Phase.OPENING, share.tenant())));
            if (claim.shares().stream().allMatch(share -> published.guards(share, scheduler, now))) {
                grants.add(claim.uid());
            }
        }

        published.recentlyOpen(scheduler, now).forEach(device -> gates.putIfAbsent(device, ShareGate.CLOSING));
        return new ShareDecision(gates, refusals, grants);
    }

    /** The shares that the node has prepared say whose a device is: it will refuse any other tenant's. */
    private static Map<DeviceName, ShareGate> openGates(NodeSnapshot node) {
        List<AllocatedClaim> sharing = node.claims().stream()
                .filter(claim ->
                        claim.binding() == Binding.READY && !claim.shares().isEmpty())
                .toList();
        Map<DeviceName, ShareGate> gates = gatesOf(sharing.stream());
        gates.putAll(gatesOf(sharing.stream().filter(node::isPrepared)));
        return gates;
    }

    private static Map<DeviceName, ShareGate> gatesOf(Stream<AllocatedClaim> claims) {
        return claims.flatMap(claim -> claim.shares().stream())
                .collect(Collectors.toMap(
                        Usage::device,
                        share -> new ShareGate(ShareGate.Phase.OPEN, share.tenant()),
                        (one, other) -> one.equals(other) ? one : new ShareGate(ShareGate.Phase.OPEN, ShareGate.MIXED),
                        HashMap::new));
    }
}

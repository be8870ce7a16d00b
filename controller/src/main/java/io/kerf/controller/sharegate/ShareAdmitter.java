package io.kerf.controller.sharegate;

import io.kerf.api.device.DeviceName;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.AllocatedClaim.Standing;
import io.kerf.controller.snapshot.AllocatedClaim.Use;
import io.kerf.controller.snapshot.Gpu;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Decides which shares go ahead. Shared devices carry no counters, so the scheduler may allocate one together with
 * something that overlaps it. An exclusive claim cannot be called back and a waiting share can, so the share yields;
 * among waiting shares, the first wins.
 */
public final class ShareAdmitter {
    private ShareAdmitter() {}

    /**
     * What the slices have shown so far. After a restart it is empty, which only delays a grant.
     *
     * @param settled the fences that have stood so long that the scheduler has seen them, and that the claims which it
     *     allocated just before have become visible
     */
    public record Memory(Map<DeviceName, ShareGate> fences, Set<DeviceName> settled) {}

    /** Rules on one node's claims, given the oldest first. */
    public static ShareDecision decide(List<Gpu> cards, List<AllocatedClaim> tenants, Memory memory) {
        Map<DeviceName, ShareGate> fences = new HashMap<>();
        Load load = new Load(cards);
        for (AllocatedClaim tenant : tenants) {
            for (Use use : tenant.uses()) {
                if (!isShare(use)) {
                    load.add(use);
                } else if (tenant.standing() == Standing.FIRM) {
                    load.add(use);
                    fences.put(use.device(), ShareGate.OPEN);
                }
            }
        }
        Map<String, String> refusals = new HashMap<>();
        Set<String> grants = new HashSet<>();
        for (AllocatedClaim tenant : tenants.stream()
                .filter(each -> each.standing() == Standing.WAITING)
                .toList()) {
            List<Use> shares =
                    tenant.uses().stream().filter(ShareAdmitter::isShare).toList();
            Optional<String> objection = load.tryAdd(shares);
            if (objection.isPresent()) {
                refusals.put(tenant.uid(), objection.get());
                continue;
            }
            shares.forEach(share -> fences.putIfAbsent(share.device(), ShareGate.RAISING));
            if (shares.stream().allMatch(share -> isGuarded(share.device(), memory))) {
                grants.add(tenant.uid());
            }
        }
        memory.fences().forEach((device, fence) -> {
            if (fence == ShareGate.OPEN
                    || (fence == ShareGate.CLOSING && !memory.settled().contains(device))) {
                fences.putIfAbsent(device, ShareGate.CLOSING);
            }
        });
        return new ShareDecision(fences, refusals, grants);
    }

    private static boolean isGuarded(DeviceName device, Memory memory) {
        return memory.settled().contains(device) || memory.fences().get(device) == ShareGate.OPEN;
    }

    private static boolean isShare(Use use) {
        return use.device().strategy() != null;
    }
}

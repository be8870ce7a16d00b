package io.kerf.controller.snapshot;

import io.kerf.api.state.Owner;
import io.kerf.api.state.Usage;
import io.kerf.kube.resource.Claim;
import java.util.Comparator;
import java.util.List;

/**
 * A claim, as far as it takes hardware on one node.
 *
 * @param object as the watch brought it, for whoever writes to it
 */
public record AllocatedClaim(Claim object, List<Usage> usages, Binding binding) {
    public static final Comparator<AllocatedClaim> OLDEST_FIRST = Comparator.comparing(
                    (AllocatedClaim claim) -> claim.object().since())
            .thenComparing(AllocatedClaim::uid);

    /** What the claim's binding conditions say. */
    public enum Binding {
        /** Nothing keeps its pod from being bound. */
        READY,
        /** Its pod is not bound until the controller grants its shares. */
        WAITING,
        /** The controller has refused its shares, and the scheduler is about to take its allocation back. */
        REFUSED
    }

    public static AllocatedClaim of(Claim claim) {
        if (claim.hasCondition(Claim.SHARE_REFUSED)) {
            return new AllocatedClaim(claim, claim.usages(), Binding.REFUSED).withoutShares();
        }
        boolean ready = claim.waitingResults().isEmpty() || claim.hasCondition(Claim.SHARE_GRANTED);
        return new AllocatedClaim(claim, claim.usages(), ready ? Binding.READY : Binding.WAITING);
    }

    public Owner.Claim owner() {
        return object.owner();
    }

    public String uid() {
        return object.getMetadata().getUid();
    }

    /** Whether the scheduler wrote it, for a pod that asked by resource name. */
    public boolean isForExtendedResources() {
        return object.getMetadata().getAnnotations().containsKey("resource.kubernetes.io/extended-resource-claim");
    }

    public List<Usage> shares() {
        return usages.stream()
                .filter(usage -> usage.device().strategy() != null)
                .toList();
    }

    /** Its exclusive devices, which the scheduler counts for as long as the claim is allocated. */
    public AllocatedClaim withoutShares() {
        return new AllocatedClaim(
                object,
                usages.stream()
                        .filter(usage -> usage.device().strategy() == null)
                        .toList(),
                binding);
    }
}

package io.kerf.node.layout;

import static java.util.Objects.requireNonNull;

import io.kerf.api.device.PciAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * All that the node remembers of layouts. It is on disk before a GPU is withdrawn or touched.
 *
 * @param request the name that the label last had; empty for none
 * @param handedOver whether the request may still destroy partitions and evict pods. That lasts from when an
 *     administrator makes it until it succeeds
 * @param applied the last layout that succeeded, which is put back after a boot
 * @param failure of the present request; it is not tried again by itself
 */
record Journal(
        String request,
        boolean handedOver,
        @Nullable Goal applied,
        @Nullable Change change,
        @Nullable Failure failure) {
    static final Journal EMPTY = new Journal("", false, null, null, null);

    Journal {
        requireNonNull(request, "request");
    }

    /**
     * A change under way.
     *
     * @param cards those that change, and are withdrawn meanwhile
     * @param since in seconds of the epoch
     * @param before what to put back; empty until the GPUs are vacant, and nothing is touched until then
     * @param rebootFrom the id of the boot in which a reboot was found to be needed; empty if none was
     */
    record Change(Goal goal, List<PciAddress> cards, long since, Map<PciAddress, Cut> before, String rebootFrom) {
        Change {
            requireNonNull(goal, "goal");
            requireNonNull(rebootFrom, "rebootFrom");
            cards = List.copyOf(cards);
            before = Map.copyOf(before);
        }

        boolean hasBegun() {
            return !before.isEmpty();
        }

        Change begun(Map<PciAddress, Cut> found) {
            return new Change(goal, cards, since, found, rebootFrom);
        }

        Change awaitingEndOf(String boot) {
            return new Change(goal, cards, since, before, boot);
        }

        Change on(List<PciAddress> fewer) {
            return new Change(goal, fewer, since, before, rebootFrom);
        }
    }

    record Failure(Goal goal, String message) {}

    /** Without a request nothing is kept up, and the partitions stay as anyone else's would. */
    Journal requested(String name, boolean byAdministrator) {
        return new Journal(name, byAdministrator, name.isEmpty() ? null : applied, change, null);
    }

    Journal with(@Nullable Change other) {
        return new Journal(request, handedOver, applied, other, failure);
    }

    Journal retried() {
        return new Journal(request, handedOver, applied, change, null);
    }

    Journal succeeded(Goal goal) {
        return new Journal(request, false, goal, null, null);
    }

    Journal failed(Goal goal, String message) {
        return new Journal(request, handedOver, applied, change, new Failure(goal, message));
    }

    Optional<Cut> appliedTo(PciAddress card) {
        return applied == null ? Optional.empty() : applied.cutOf(card);
    }

    boolean isChanging(PciAddress card) {
        return change != null && change.cards().contains(card);
    }
}

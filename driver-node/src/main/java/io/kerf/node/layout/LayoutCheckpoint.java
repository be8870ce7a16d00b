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
 * @param mayDestroy whether the request may still destroy partitions and evict pods. That lasts from when an
 *     administrator makes it until it succeeds
 * @param predatesRelease whether the request may be one that an earlier release refused or ignored. That lasts until this
 *     release has checked it
 * @param applied the last layout that succeeded, which is put back after a boot
 * @param failure of the present request; it is not tried again by itself
 */
record LayoutCheckpoint(
        String request,
        boolean mayDestroy,
        boolean predatesRelease,
        @Nullable ResolvedLayout applied,
        @Nullable Change change,
        @Nullable Failure failure) {
    static final LayoutCheckpoint EMPTY = new LayoutCheckpoint("", false, false, null, null, null);

    LayoutCheckpoint {
        requireNonNull(request, "request");
    }

    /**
     * A change under way.
     *
     * @param gpus those that change, and are withdrawn meanwhile
     * @param since in seconds of the epoch
     * @param before what to put back; empty until the GPUs are vacant, and nothing is touched until then
     * @param rebootFrom the id of the boot in which a reboot was found to be needed; empty if none was
     */
    record Change(
            ResolvedLayout layout,
            List<PciAddress> gpus,
            long since,
            Map<PciAddress, MigConfig> before,
            String rebootFrom) {
        Change {
            requireNonNull(layout, "layout");
            requireNonNull(rebootFrom, "rebootFrom");
            gpus = List.copyOf(gpus);
            before = Map.copyOf(before);
        }

        boolean hasBegun() {
            return !before.isEmpty();
        }

        Change begun(Map<PciAddress, MigConfig> found) {
            return new Change(layout, gpus, since, found, rebootFrom);
        }

        Change awaitingEndOf(String boot) {
            return new Change(layout, gpus, since, before, boot);
        }

        Change on(List<PciAddress> fewer) {
            return new Change(layout, fewer, since, before, rebootFrom);
        }
    }

    record Failure(ResolvedLayout layout, String message) {}

    /** Without a request nothing is kept up, and the partitions stay as anyone else's would. */
    LayoutCheckpoint requested(String name, boolean byAdministrator) {
        return new LayoutCheckpoint(name, byAdministrator, false, name.isEmpty() ? null : applied, change, null);
    }

    LayoutCheckpoint with(@Nullable Change other) {
        return new LayoutCheckpoint(request, mayDestroy, predatesRelease, applied, other, failure);
    }

    LayoutCheckpoint predatingRelease(boolean predates) {
        return new LayoutCheckpoint(request, mayDestroy, predates, applied, change, failure);
    }

    LayoutCheckpoint retried() {
        return new LayoutCheckpoint(request, mayDestroy, false, applied, change, null);
    }

    LayoutCheckpoint succeeded(ResolvedLayout layout) {
        return new LayoutCheckpoint(request, false, false, layout, null, null);
    }

    LayoutCheckpoint failed(ResolvedLayout layout, String message) {
        return new LayoutCheckpoint(request, mayDestroy, false, applied, change, new Failure(layout, message));
    }

    Optional<MigConfig> appliedTo(PciAddress gpu) {
        return applied == null ? Optional.empty() : applied.configOf(gpu);
    }

    boolean isChanging(PciAddress gpu) {
        return change != null && change.gpus().contains(gpu);
    }
}

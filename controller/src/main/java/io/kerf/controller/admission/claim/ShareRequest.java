package io.kerf.controller.admission.claim;

import static io.kerf.controller.admission.AdmissionResponse.allow;
import static io.kerf.controller.admission.AdmissionResponse.deny;
import static io.kerf.controller.admission.AdmissionResponse.ofEach;
import static io.kerf.controller.admission.AdmissionResponse.warn;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.kerf.api.config.SharingConfig;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.api.state.Capacity;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.DeviceCounts;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.gpuclass.NodeCapacity;
import io.kerf.controller.gpuclass.ShareSpec;
import io.kerf.controller.scheduler.Features;
import java.math.BigDecimal;
import java.util.List;

/** A hand-written request for a share. The node enforces the limits; this says beforehand what they will be. */
record ShareRequest(ClaimRequest request, Found found) {
    AdmissionResponse check(Features features) {
        int most = mostPercent();
        int clients = found.supplies().stream()
                .mapToInt(NodeCapacity::mostMpsClients)
                .max()
                .orElse(Integer.MAX_VALUE);
        return DeviceCounts.check(request.toString(), request.count(), found, features)
                .and(this::checkOneDaemon)
                .and(() -> ofEach(request.capacities().keySet(), this::checkCapacityName))
                .and(() -> checkRange(
                        DeviceName.SHARE_PERCENT,
                        most,
                        most == Capacity.WHOLE_PERCENT ? "a percent of one device" : "a share of this class"))
                .and(() -> checkRange(
                        DeviceName.MPS_CLIENTS, clients, "the number of clients that MPS serves on such a device"))
                .and(() -> request.capacities().containsKey(DeviceName.SHARE_PERCENT)
                        ? allow()
                        : warn(
                                "%s takes 100 percent of a device; for less, set capacity.requests.sharePercent (at most %d)"
                                        .formatted(request, most)))
                .and(() -> isMps() ? checkMemory(request.memoryMiB().orElse(0L)) : allow());
    }

    /** Warns of each limit that is higher than the share allows. */
    AdmissionResponse check(SharingConfig.Mps limits) {
        int threads = Math.min(percent(), requireNonNullElse(share().threadPercent(), Capacity.WHOLE_PERCENT));
        AdmissionResponse ofThreads = limits.threadPercent() != null && limits.threadPercent() > threads
                ? warn("%s gets %d percent of the threads, not %d: a config can only lower a share's limits"
                        .formatted(request, threads, limits.threadPercent()))
                : allow();
        return ofThreads.and(() -> checkMemory(requireNonNullElse(limits.memoryLimitMiB(), 0L)));
    }

    private AdmissionResponse checkOneDaemon() {
        return isMps() && (request.count() > 1 || request.wantsAll())
                ? deny(request + " would give one container several MPS shares, but a process talks to one MPS"
                        + " daemon; ask for one larger share, or write a request for each container")
                : allow();
    }

    private AdmissionResponse checkCapacityName(String name) {
        List<String> valid = isMps()
                ? List.of(DeviceName.SHARE_PERCENT, DeviceName.MEMORY, DeviceName.MPS_CLIENTS)
                : List.of(DeviceName.SHARE_PERCENT, DeviceName.MEMORY);
        return valid.contains(name)
                ? allow()
                : deny("%s: a share of %s has no capacity %s; it has: %s"
                        .formatted(request, found.offer().name(), name, String.join(", ", valid)));
    }

    private AdmissionResponse checkMemory(long wantedMiB) {
        long most = found.supplies().stream()
                .mapToLong(node -> node.largestMiB() * percent() / Capacity.WHOLE_PERCENT)
                .max()
                .orElse(Long.MAX_VALUE);
        return wantedMiB > most
                ? warn("%s gets at most %dMi, not %dMi: that is its %d percent of the device's memory"
                        .formatted(request, most, wantedMiB, percent()))
                : allow();
    }

    private AdmissionResponse checkRange(String capacity, int most, String what) {
        String value = request.capacities().get(capacity);
        boolean valid = request.capacity(capacity)
                .filter(amount -> amount.stripTrailingZeros().scale() <= 0)
                .filter(amount -> amount.signum() > 0 && amount.compareTo(BigDecimal.valueOf(most)) <= 0)
                .isPresent();
        return value == null || valid
                ? allow()
                : deny("%s: %s is %s, but %s must be a whole number from 1 to %d"
                        .formatted(request, capacity, value, what, most));
    }

    private int percent() {
        return Math.min(request.share().percent(), mostPercent());
    }

    private int mostPercent() {
        return requireNonNullElse(share().percent(), Capacity.WHOLE_PERCENT);
    }

    private ShareSpec share() {
        return requireNonNull(found.offer().share());
    }

    private boolean isMps() {
        return share().strategy() == Strategy.MPS;
    }
}

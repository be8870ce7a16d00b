package io.kerf.controller.admission;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.kerf.api.config.SharingConfig;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.gpuclass.NodeCapacity;
import io.kerf.controller.gpuclass.ShareSpec;
import io.kerf.controller.scheduler.Features;
import io.kerf.kube.resource.Quantities;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** A hand-written request for a share. The node enforces the limits; this says beforehand what they will be. */
record ShareRequest(ClaimRequest request, Found found) {
    List<String> check(Features features) throws Refusal {
        long count = request.count();
        List<String> warnings = new ArrayList<>(Amounts.check(request.toString(), count, found, features));
        if (isMps() && (count > 1 || request.wantsAll())) {
            throw new Refusal(request + " would give one container several MPS shares, but a process talks to one MPS"
                    + " daemon; ask for one larger share, or write a request for each container");
        }
        List<String> valid = isMps()
                ? List.of(DeviceName.SHARE_PERCENT, DeviceName.MEMORY, DeviceName.MPS_CLIENTS)
                : List.of(DeviceName.SHARE_PERCENT, DeviceName.MEMORY);
        for (String name : request.capacities().propertyNames()) {
            if (!valid.contains(name)) {
                throw new Refusal("%s: a share of %s has no capacity %s; it has: %s"
                        .formatted(request, found.offer().name(), name, String.join(", ", valid)));
            }
        }
        int most = requireNonNullElse(share().percent(), 100);
        checkRange(DeviceName.SHARE_PERCENT, most, most == 100 ? "a percent of one device" : "a share of this class");
        int clients = found.supplies().stream()
                .mapToInt(NodeCapacity::mostMpsClients)
                .max()
                .orElse(Integer.MAX_VALUE);
        checkRange(DeviceName.MPS_CLIENTS, clients, "the number of clients that MPS serves on such a device");
        if (!request.capacities().has(DeviceName.SHARE_PERCENT)) {
            warnings.add("%s takes 100 percent of a device; for less, set capacity.requests.sharePercent (at most %d)"
                    .formatted(request, most));
        }
        Quantities.bytes(request.capacities().path(DeviceName.MEMORY).asString(""))
                .filter(_ -> isMps())
                .flatMap(bytes -> cappedMemory(bytes >> 20))
                .ifPresent(warnings::add);
        return warnings;
    }

    /** Warns of each limit that is higher than the share allows. */
    List<String> check(SharingConfig.Mps limits) {
        List<String> warnings = new ArrayList<>();
        int threads = Math.min(percent(), requireNonNullElse(share().threadPercent(), 100));
        if (limits.threadPercent() != null && limits.threadPercent() > threads) {
            warnings.add("%s gets %d percent of the threads, not %d: a config can only lower a share's limits"
                    .formatted(request, threads, limits.threadPercent()));
        }
        Optional.ofNullable(limits.memoryLimitMiB()).flatMap(this::cappedMemory).ifPresent(warnings::add);
        return warnings;
    }

    private Optional<String> cappedMemory(long wantedMiB) {
        return found.supplies().stream()
                .map(node -> node.largestMiB() * percent() / 100)
                .max(Long::compare)
                .filter(most -> wantedMiB > most)
                .map(most -> "%s gets at most %dMi, not %dMi: that is its %d percent of the device's memory"
                        .formatted(request, most, wantedMiB, percent()));
    }

    private void checkRange(String capacity, int most, String what) throws Refusal {
        JsonNode value = request.capacities().path(capacity);
        boolean valid = amount(capacity)
                .filter(amount -> amount.stripTrailingZeros().scale() <= 0)
                .filter(amount -> amount.signum() > 0 && amount.compareTo(BigDecimal.valueOf(most)) <= 0)
                .isPresent();
        if (!value.isMissingNode() && !valid) {
            throw new Refusal("%s: %s is %s, but %s must be a whole number from 1 to %d"
                    .formatted(request, capacity, value.asString(""), what, most));
        }
    }

    private int percent() {
        return Math.min(
                amount(DeviceName.SHARE_PERCENT).map(BigDecimal::intValue).orElse(100),
                requireNonNullElse(share().percent(), 100));
    }

    private Optional<BigDecimal> amount(String capacity) {
        return Quantities.parse(request.capacities().path(capacity).asString(""));
    }

    private ShareSpec share() {
        return requireNonNull(found.offer().share());
    }

    private boolean isMps() {
        return share().strategy() == Strategy.MPS;
    }
}

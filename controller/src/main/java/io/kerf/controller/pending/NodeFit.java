package io.kerf.controller.pending;

import io.kerf.api.state.Capacity;
import io.kerf.controller.capacity.CandidateSearch;
import io.kerf.controller.capacity.CandidateSet;
import io.kerf.controller.capacity.DeviceAvailability;
import io.kerf.controller.capacity.GpuAvailability;
import io.kerf.controller.capacity.NodeAvailability;
import io.kerf.controller.capacity.Scenario;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.Shape;
import io.kerf.controller.pending.PodDemand.Request;
import io.kerf.controller.pending.PodDemand.Source;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.NodeExclusion;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * What one node could do for some requests.
 *
 * @param exclusion what keeps the pod off the node, if anything does
 * @param sets one for each request
 */
record NodeFit(
        NodeAvailability availability,
        Optional<NodeExclusion> exclusion,
        List<Request> requests,
        List<CandidateSet> sets) {

    static NodeFit of(
            NodeAvailability availability,
            Optional<NodeExclusion> exclusion,
            List<Request> requests,
            CelSelectors selectors) {
        return new NodeFit(
                availability,
                exclusion,
                requests,
                requests.stream()
                        .map(request -> set(availability, request, selectors))
                        .toList());
    }

    private static CandidateSet set(NodeAvailability availability, Request request, CelSelectors selectors) {
        Predicate<DeviceAvailability> wanted = switch (request.source()) {
            case Source.Offered offered -> device -> device.serves(offered.offer());
            case Source.HandWritten handWritten -> selecting(handWritten.selectors(), selectors);
            case Source.Missing _, Source.Unrouted _ -> _ -> false;
        };
        List<DeviceAvailability> candidates = availability.devices(wanted.and(
                        device -> device.full().holds(request.each().takenOf(device.name())) > 0)
                .and(device -> !request.shared() || device.name().strategy() != null)
                .and(selecting(request.selectors(), selectors)));
        if (!request.tolerations().isEmpty()) {
            candidates = candidates.stream()
                    .map(device -> device.tolerating(request.tolerations()))
                    .toList();
        }
        // A tainted device is still published, so a request for all of them fails on it.
        long count = request.count() == Request.ALL
                ? Math.max(
                        1,
                        candidates.stream()
                                .filter(device -> device.unavailable() == null
                                        || !device.taints().isEmpty())
                                .count())
                : request.count();
        return new CandidateSet(candidates, count, request.each(), request.apart(), request.tenant());
    }

    private static Predicate<DeviceAvailability> selecting(List<String> expressions, CelSelectors selectors) {
        return expressions.isEmpty()
                ? _ -> true
                : device -> expressions.stream().allMatch(each -> selectors.admit(each, device));
    }

    /** With the exclusion that the DeviceClass of a vendor's name brings about, if it does and there is no other. */
    NodeFit mindingStaleNames(Features features) {
        for (int i = 0; i < requests.size() && exclusion.isEmpty(); i++) {
            if (requests.get(i).source() instanceof Source.Offered(GpuResource offer)
                    && offer.avoidsStaleNames(features)
                    && sets.get(i).candidates().stream()
                            .anyMatch(device -> device.gpu()
                                    .staleNames()
                                    .includeNameOf(
                                            device.gpu().vendor(), device.name().hardware()))) {
                var stale = new NodeExclusion.StaleResourceName(offer.resourceName());
                return new NodeFit(availability, Optional.of(stale), requests, sets);
            }
        }
        return this;
    }

    /** The same node while it is not partitionable, when a GPU offers only more of the profiles that it has. */
    NodeFit withoutCounters() {
        Set<String> cut =
                availability.devices(device -> device.name().strategy() == null && device.isClaimed()).stream()
                        .map(NodeFit::gpuAndProfile)
                        .collect(Collectors.toSet());
        Predicate<DeviceAvailability> offered = device -> !MigDemand.canBeCut(device)
                || (device.name().strategy() == null && cut.contains(gpuAndProfile(device)));
        return new NodeFit(
                availability,
                exclusion,
                requests,
                IntStream.range(0, sets.size())
                        .mapToObj(i -> sets.get(i).narrowedTo(offered.and(isNotTooLarge(i))))
                        .toList());
    }

    /** A request for the smallest device does not take a whole GPU from which it could be cut. */
    private Predicate<DeviceAvailability> isNotTooLarge(int index) {
        if (!(requests.get(index).source() instanceof Source.Offered(GpuResource offer)
                && offer.shape() instanceof Shape.Smallest)) {
            return _ -> true;
        }
        Set<String> cuttable = sets.get(index).candidates().stream()
                .filter(device -> MigDemand.canBeCut(device)
                        && !device.gpu().fillsGpu(device.name().hardware()))
                .map(device -> device.gpu().name())
                .collect(Collectors.toSet());
        return device -> device.name().hardware().slot() != null
                || !cuttable.contains(device.gpu().name());
    }

    private static String gpuAndProfile(DeviceAvailability device) {
        var slot = device.name().hardware().slot();
        return device.gpu().name() + "/" + (slot == null ? "" : slot.profile());
    }

    /** The same node, for one of the requests alone. */
    NodeFit only(int index) {
        return new NodeFit(availability, exclusion, List.of(requests.get(index)), List.of(sets.get(index)));
    }

    Stream<DeviceAvailability> candidates() {
        return sets.stream().flatMap(set -> set.candidates().stream());
    }

    boolean fits(Scenario scenario) {
        return CandidateSearch.fits(sets, scenario) && new ConstraintSearch(requests, scenario).fits(sets);
    }

    /** How many times the free memory would hold one of the requests, were it all in one piece. */
    double space(int index) {
        CandidateSet set = sets.get(index);
        double devices = 0;
        for (GpuAvailability gpu : availability.gpus()) {
            CandidateSet here = set.narrowedTo(device -> device.unavailable() == null
                    && device.gpu().address().equals(gpu.gpu().address()));
            if (!here.candidates().isEmpty()) {
                devices += space(gpu.tolerating(requests.get(index).tolerations()), here);
            }
        }
        return devices * Capacity.WHOLE_PERCENT / (set.count() * set.each().percent());
    }

    /** What is left now of each candidate on which a smaller share would fit. */
    static LongStream percentsLeft(CandidateSet set) {
        return set.candidates().stream().flatMapToLong(device -> {
            Capacity room = Scenario.NOW.room(device, set.tenant());
            return room.holds(set.partOf(device).withPercent(1)) > 0
                    ? LongStream.of(room.percent())
                    : LongStream.empty();
        });
    }

    // No packing gets a GPU more of a profile than it has places for: one 4g, say, or one with the media engines.
    private static double space(GpuAvailability gpu, CandidateSet set) {
        List<DeviceAvailability> claimed =
                set.candidates().stream().filter(DeviceAvailability::isClaimed).toList();
        long places = CandidateSearch.most(new CandidateSet(set.candidates(), 1, set.each(), true, null), Scenario.IDLE)
                - claimed.size();
        double smallest = set.candidates().stream()
                .mapToDouble(DeviceAvailability::part)
                .min()
                .orElseThrow();
        long percentLeft =
                percentsLeft(set.narrowedTo(DeviceAvailability::isClaimed)).sum();
        return Math.clamp(gpu.freePart() / smallest, 0, (double) Math.max(0, places))
                + (double) percentLeft / Capacity.WHOLE_PERCENT;
    }
}

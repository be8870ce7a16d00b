package io.kerf.controller.pending;

import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.api.device.Strategy;
import io.kerf.controller.capacity.Amounts;
import io.kerf.controller.capacity.CandidateSearch;
import io.kerf.controller.capacity.CandidateSet;
import io.kerf.controller.capacity.DeviceAvailability;
import io.kerf.controller.capacity.GpuAvailability;
import io.kerf.controller.capacity.NodeAvailability;
import io.kerf.controller.capacity.Scenario;
import io.kerf.controller.pending.PodDemand.Request;
import io.kerf.controller.pending.PodDemand.Source;
import io.kerf.controller.pending.PodDemand.Tie;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one node could do for some requests.
 *
 * @param barrier what keeps the pod off the node, if anything does
 * @param lots one for each request
 */
record NodeFit(NodeAvailability stock, Optional<String> barrier, List<Request> requests, List<CandidateSet> lots) {
    /** Each further tie multiplies the search, so it is taken to be met. */
    private static final int MOST_TIES = 2;

    /** The placements of one profile on one GPU have the same attributes. */
    private record Kind(
            PciAddress card,
            @Nullable ProfileName profile,
            @Nullable Strategy strategy) {
        static Kind of(DeviceAvailability item) {
            Slot slot = item.name().hardware().slot();
            return new Kind(
                    item.gpu().address(),
                    slot == null ? null : slot.profile(),
                    item.name().strategy());
        }
    }

    static NodeFit of(
            NodeAvailability stock, Optional<String> barrier, List<Request> requests, CelSelectors selectors) {
        return new NodeFit(
                stock,
                barrier,
                requests,
                requests.stream().map(request -> lot(stock, request, selectors)).toList());
    }

    private static CandidateSet lot(NodeAvailability stock, Request request, CelSelectors selectors) {
        Predicate<DeviceAvailability> wanted = switch (request.source()) {
            case Source.Offered offered -> item -> item.serves(offered.offer());
            case Source.HandWritten handWritten -> selecting(handWritten.selectors(), selectors);
            case Source.Missing _, Source.Unrouted _ -> _ -> false;
        };
        List<DeviceAvailability> candidates =
                stock.items(wanted.and(item -> item.full().holds(request.each()) > 0)
                        .and(item -> !request.shared() || item.name().strategy() != null)
                        .and(selecting(request.selectors(), selectors)));
        long count = request.count() == Request.ALL
                ? Math.max(
                        1,
                        candidates.stream()
                                .filter(item -> item.hindrance() == null)
                                .count())
                : request.count();
        return new CandidateSet(candidates, count, request.each(), request.apart());
    }

    private static Predicate<DeviceAvailability> selecting(List<String> expressions, CelSelectors selectors) {
        return expressions.isEmpty()
                ? _ -> true
                : item -> expressions.stream().allMatch(each -> selectors.admit(each, item));
    }

    private static <T> Function<DeviceAvailability, T> byKind(Function<DeviceAttributes, T> function) {
        Map<Kind, T> known = new HashMap<>();
        return item -> known.computeIfAbsent(Kind.of(item), _ -> function.apply(DeviceAttributes.of(item)));
    }

    /** The same node, for one of the requests alone. */
    NodeFit only(int index) {
        return new NodeFit(stock, barrier, List.of(requests.get(index)), List.of(lots.get(index)));
    }

    Stream<DeviceAvailability> candidates() {
        return lots.stream().flatMap(lot -> lot.candidates().stream());
    }

    boolean fits(Scenario outlook) {
        return CandidateSearch.fits(lots, outlook)
                && fitsTied(
                        lots,
                        requests.stream()
                                .flatMap(each -> each.ties().stream())
                                .distinct()
                                .limit(MOST_TIES)
                                .toList(),
                        outlook);
    }

    private boolean fitsTied(List<CandidateSet> untied, List<Tie> ties, Scenario outlook) {
        if (ties.isEmpty()) {
            return true;
        }
        Tie tie = ties.getFirst();
        Function<DeviceAvailability, Optional<Object>> valueOf = byKind(traits -> traits.attribute(tie.attribute()));
        for (Object value : candidates()
                .flatMap(item -> valueOf.apply(item).stream())
                .distinct()
                .toList()) {
            Predicate<DeviceAvailability> hasValue = item -> valueOf.apply(item).equals(Optional.of(value));
            List<CandidateSet> tied = IntStream.range(0, untied.size())
                    .mapToObj(i ->
                            requests.get(i).ties().contains(tie) ? narrowed(untied.get(i), hasValue) : untied.get(i))
                    .toList();
            if (CandidateSearch.fits(tied, outlook) && fitsTied(tied, ties.subList(1, ties.size()), outlook)) {
                return true;
            }
        }
        return false;
    }

    /** How many times the free memory would hold one of the requests, were it all in one piece. */
    double space(int index) {
        CandidateSet lot = lots.get(index);
        double devices = 0;
        for (GpuAvailability card : stock.cards()) {
            CandidateSet here = narrowed(
                    lot,
                    item -> item.hindrance() == null
                            && item.gpu().address().equals(card.gpu().address()));
            if (!here.candidates().isEmpty()) {
                devices += space(card, here);
            }
        }
        return devices * Amounts.WHOLE / (lot.count() * lot.each().percent());
    }

    // No packing gets a GPU more of a profile than it has places for: one 4g, say, or one with the media engines.
    private static double space(GpuAvailability card, CandidateSet lot) {
        List<DeviceAvailability> claimed =
                lot.candidates().stream().filter(DeviceAvailability::claimed).toList();
        long places = CandidateSearch.most(new CandidateSet(lot.candidates(), 1, lot.each(), true), Scenario.IDLE)
                - claimed.size();
        double smallest = lot.candidates().stream()
                .mapToDouble(DeviceAvailability::part)
                .min()
                .orElseThrow();
        long percentLeft = claimed.stream()
                .map(DeviceAvailability::left)
                .filter(left -> left.holds(lot.each().withPercent(1)) > 0)
                .mapToLong(Amounts::percent)
                .sum();
        return Math.clamp(card.freePart() / smallest, 0, (double) Math.max(0, places))
                + (double) percentLeft / Amounts.WHOLE;
    }

    private static CandidateSet narrowed(CandidateSet lot, Predicate<DeviceAvailability> kept) {
        return lot.from(lot.candidates().stream().filter(kept).toList());
    }
}

package io.kerf.controller.explain;

import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.api.device.Strategy;
import io.kerf.controller.explain.Need.Request;
import io.kerf.controller.explain.Need.Source;
import io.kerf.controller.explain.Need.Tie;
import io.kerf.controller.stock.Amounts;
import io.kerf.controller.stock.CardStock;
import io.kerf.controller.stock.Item;
import io.kerf.controller.stock.Lot;
import io.kerf.controller.stock.NodeStock;
import io.kerf.controller.stock.Outlook;
import io.kerf.controller.stock.Packing;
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
record Prospect(NodeStock stock, Optional<String> barrier, List<Request> requests, List<Lot> lots) {
    /** Each further tie multiplies the search, so it is taken to be met. */
    private static final int MOST_TIES = 2;

    /** The placements of one profile on one GPU have the same attributes. */
    private record Kind(
            PciAddress card,
            @Nullable ProfileName profile,
            @Nullable Strategy strategy) {
        static Kind of(Item item) {
            Slot slot = item.name().hardware().slot();
            return new Kind(
                    item.gpu().address(),
                    slot == null ? null : slot.profile(),
                    item.name().strategy());
        }
    }

    static Prospect of(NodeStock stock, Optional<String> barrier, List<Request> requests, Selectors selectors) {
        return new Prospect(
                stock,
                barrier,
                requests,
                requests.stream().map(request -> lot(stock, request, selectors)).toList());
    }

    private static Lot lot(NodeStock stock, Request request, Selectors selectors) {
        Predicate<Item> wanted = switch (request.source()) {
            case Source.Offered offered -> item -> item.serves(offered.offer());
            case Source.HandWritten handWritten -> selecting(handWritten.selectors(), selectors);
            case Source.Missing _, Source.Unrouted _ -> _ -> false;
        };
        List<Item> candidates = stock.items(wanted.and(item -> item.full().holds(request.each()) > 0)
                .and(item -> !request.shared() || item.name().strategy() != null)
                .and(selecting(request.selectors(), selectors)));
        long count = request.count() == Request.ALL
                ? Math.max(
                        1,
                        candidates.stream()
                                .filter(item -> item.hindrance() == null)
                                .count())
                : request.count();
        return new Lot(candidates, count, request.each(), request.apart());
    }

    private static Predicate<Item> selecting(List<String> expressions, Selectors selectors) {
        return expressions.isEmpty()
                ? _ -> true
                : item -> expressions.stream().allMatch(each -> selectors.admit(each, item));
    }

    private static <T> Function<Item, T> byKind(Function<Traits, T> function) {
        Map<Kind, T> known = new HashMap<>();
        return item -> known.computeIfAbsent(Kind.of(item), _ -> function.apply(Traits.of(item)));
    }

    /** The same node, for one of the requests alone. */
    Prospect only(int index) {
        return new Prospect(stock, barrier, List.of(requests.get(index)), List.of(lots.get(index)));
    }

    Stream<Item> candidates() {
        return lots.stream().flatMap(lot -> lot.candidates().stream());
    }

    boolean fits(Outlook outlook) {
        return Packing.fits(lots, outlook)
                && fitsTied(
                        lots,
                        requests.stream()
                                .flatMap(each -> each.ties().stream())
                                .distinct()
                                .limit(MOST_TIES)
                                .toList(),
                        outlook);
    }

    private boolean fitsTied(List<Lot> untied, List<Tie> ties, Outlook outlook) {
        if (ties.isEmpty()) {
            return true;
        }
        Tie tie = ties.getFirst();
        Function<Item, Optional<Object>> valueOf = byKind(traits -> traits.attribute(tie.attribute()));
        for (Object value : candidates()
                .flatMap(item -> valueOf.apply(item).stream())
                .distinct()
                .toList()) {
            Predicate<Item> hasValue = item -> valueOf.apply(item).equals(Optional.of(value));
            List<Lot> tied = IntStream.range(0, untied.size())
                    .mapToObj(i ->
                            requests.get(i).ties().contains(tie) ? narrowed(untied.get(i), hasValue) : untied.get(i))
                    .toList();
            if (Packing.fits(tied, outlook) && fitsTied(tied, ties.subList(1, ties.size()), outlook)) {
                return true;
            }
        }
        return false;
    }

    /** How many times the free memory would hold one of the requests, were it all in one piece. */
    double space(int index) {
        Lot lot = lots.get(index);
        double devices = 0;
        for (CardStock card : stock.cards()) {
            Lot here = narrowed(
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
    private static double space(CardStock card, Lot lot) {
        List<Item> claimed = lot.candidates().stream().filter(Item::claimed).toList();
        long places = Packing.most(new Lot(lot.candidates(), 1, lot.each(), true), Outlook.IDLE) - claimed.size();
        double smallest =
                lot.candidates().stream().mapToDouble(Item::part).min().orElseThrow();
        long percentLeft = claimed.stream()
                .map(Item::left)
                .filter(left -> left.holds(lot.each().withPercent(1)) > 0)
                .mapToLong(Amounts::percent)
                .sum();
        return Math.clamp(card.freePart() / smallest, 0, (double) Math.max(0, places))
                + (double) percentLeft / Amounts.WHOLE;
    }

    private static Lot narrowed(Lot lot, Predicate<Item> kept) {
        return lot.from(lot.candidates().stream().filter(kept).toList());
    }
}

package io.kerf.node.layout;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.kerf.api.DnsNames;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutScheme;
import io.kerf.api.layout.Packing;
import io.kerf.api.layout.Rule;
import io.kerf.api.layout.Shape;
import io.kerf.node.records.ClaimRef;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Checks a request against every GPU before any is touched. */
final class Planner {
    private static final int MOST_NAMES = 30;

    private final LayoutScheme scheme;
    private final boolean mayReboot;

    /** The layouts of the administrator's file, or what is wrong with it. */
    record Definitions(List<Layout> layouts, @Nullable String fault) {}

    /** What is asked of each GPU, and whether an administrator has just asked for it. */
    private record Wish(String source, Function<Seat, Optional<Rule>> rules, boolean handedOver) {}

    Planner(LayoutScheme scheme, boolean mayReboot) {
        this.scheme = scheme;
        this.mayReboot = mayReboot;
    }

    Plan plan(Journal journal, Definitions own, List<Seat> seats) {
        if (!seats.isEmpty()
                && seats.stream().allMatch(seat -> seat.sight() instanceof Seat.Silent)
                && !isSettled(journal)) {
            return waitFor(seats.getFirst());
        }
        List<Layout> layouts = new ArrayList<>(own.layouts());
        layouts.addAll(scheme.presets(seats.stream().collect(toMap(Seat::model, Seat::profiles, (one, _) -> one))));
        Optional<Layout> layout = layouts.stream()
                .filter(each -> own.fault() == null && each.name().equals(journal.request()))
                .findFirst();
        String source =
                layout.filter(own.layouts()::contains).map(Planner::digest).orElse("");
        Function<Seat, Optional<Rule>> rules =
                seat -> layout.map(found -> seat.lacksPartitioning() ? found.withoutPartitionsForAll() : found)
                        .flatMap(found -> found.ruleFor(seat.index(), seat.model()));
        Goal applied = journal.applied();
        if (applied == null || !isSettled(journal)) {
            return layout.isPresent()
                    ? plan(journal, seats, new Wish(source, rules, journal.handedOver()))
                    : new Plan.Refused(
                            own.fault() != null ? own.fault() : "there is no such layout; there are " + names(layouts));
        }
        if (!source.isEmpty() && !source.equals(applied.source())) {
            return plan(journal, seats, new Wish(source, rules, true));
        }
        // Only an edit changes a layout that is in place: not the loss of its definition, nor that of a GPU, which
        // shifts the indexes of the rest.
        return plan(
                journal,
                seats,
                new Wish(
                        applied.source(),
                        seat -> applied.cutOf(seat.address())
                                .map(cut -> new Rule(List.of(), List.of(), cut.shape(), 0))
                                .or(() -> source.equals(applied.source()) ? rules.apply(seat) : Optional.empty()),
                        false));
    }

    /** Leaves the lines out, which any comment moves. */
    private static String digest(Layout layout) {
        return DnsNames.digest(layout.rules().stream()
                .map(rule -> rule.indexes() + " " + rule.models() + " " + rule.shape())
                .collect(joining("\n")));
    }

    private static boolean isSettled(Journal journal) {
        return !journal.handedOver()
                && journal.applied() != null
                && journal.applied().name().equals(journal.request());
    }

    private static String names(List<Layout> layouts) {
        List<String> names = layouts.stream()
                .map(Layout::name)
                .filter(name -> name.length() <= DnsNames.MAX_LABEL)
                .distinct()
                .toList();
        return names.stream()
                .limit(MOST_NAMES)
                .collect(joining(", ", "", names.size() > MOST_NAMES ? " and more" : ""));
    }

    private Plan plan(Journal journal, List<Seat> seats, Wish wish) {
        Map<PciAddress, Cut> cuts = new HashMap<>();
        List<Seat> changing = new ArrayList<>();
        List<Seat> awaited = new ArrayList<>();
        for (Seat seat : seats) {
            Rule rule = wish.rules().apply(seat).orElse(null);
            if (rule == null) {
                continue;
            }
            Shape shape = rule.shape();
            Optional<Cut> applied = journal.appliedTo(seat.address()).filter(cut -> cut.has(shape));
            if (!(seat.sight() instanceof Seat.Seen seen)) {
                // A GPU that is to stay whole may be away.
                boolean whole = applied.isPresent() || seat.sight() instanceof Seat.Lent;
                if (whole && !shape.partitioned()) {
                    cuts.put(seat.address(), new Cut(false, List.of(), List.of()));
                } else {
                    awaited.add(seat);
                }
            } else if (seen.atRest().has(shape)) {
                cuts.put(seat.address(), seen.atRest());
            } else {
                Optional<String> objection = objection(seat, seen, rule)
                        .or(() -> wish.handedOver() ? Optional.empty() : notHandedOver(journal, seat, seen, shape));
                if (objection.isPresent()) {
                    return new Plan.Refused(objection.get());
                }
                // Claims name partitions by their places, so a layout that is cut again keeps them.
                cuts.put(seat.address(), applied.or(() -> place(seat, shape)).orElseThrow());
                changing.add(seat);
            }
        }
        if (!awaited.isEmpty()) {
            return waitFor(awaited.getFirst());
        }
        return cuts.isEmpty()
                ? new Plan.Refused("it covers none of the node's GPUs, which are " + describe(seats))
                : new Plan.Ready(new Goal(journal.request(), wish.source(), cuts), changing);
    }

    private static Optional<Cut> place(Seat seat, Shape shape) {
        return new Packing(seat.profiles()).place(shape).map(slots -> new Cut(shape.partitioned(), slots, List.of()));
    }

    private Optional<String> objection(Seat seat, Seat.Seen seen, Rule rule) {
        return misfit(seat, seen, rule.shape())
                .map(cause -> rule.line() == 0 ? cause : "line %d: %s".formatted(rule.line(), cause))
                .or(() -> lockedMode(seat, seen, rule.shape()));
    }

    private static Plan waitFor(Seat seat) {
        return new Plan.Waiting(
                seat.sight() instanceof Seat.Lent(ClaimRef claim)
                        ? "%s is passed through to claim %s, which is not evicted".formatted(seat, claim)
                        : "%s does not answer: %s".formatted(seat, ((Seat.Silent) seat.sight()).cause()));
    }

    private static String describe(List<Seat> seats) {
        return seats.stream()
                .map(seat -> "%s with the PCI id %s:%s"
                        .formatted(seat, seat.model().vendor(), seat.model().device()))
                .reduce((some, more) -> some + ", " + more)
                .orElse("all excluded");
    }

    private static Optional<String> misfit(Seat seat, Seat.Seen seen, Shape shape) {
        String card = "the %s, %s,".formatted(seen.card().capabilities().productName(), seat);
        if (shape.partitioned() && seat.lacksPartitioning()) {
            return Optional.of(card + " cannot be partitioned");
        }
        var packing = new Packing(seat.profiles());
        return shape.counts().keySet().stream()
                .filter(profile -> packing.profile(profile).isEmpty())
                .findFirst()
                .map(profile -> "%s cannot be cut into %s, only into %s"
                        .formatted(
                                card,
                                profile,
                                seat.profiles().stream().map(Profile::name).toList()))
                .or(() -> place(seat, shape).isPresent()
                        ? Optional.empty()
                        : Optional.of("%s has no room for %s".formatted(card, shape)));
    }

    private Optional<String> lockedMode(Seat seat, Seat.Seen seen, Shape shape) {
        Card card = seen.card();
        if (card.modeLock() == null
                || card.partitioned() == shape.partitioned()
                || (mayReboot && seen.switchesAtBoot())) {
            return Optional.empty();
        }
        return Optional.of("%s must change its mode, but %s%s"
                .formatted(
                        seat,
                        card.modeLock(),
                        seen.switchesAtBoot() ? ", or let Kerf do so with layouts.reboot.enabled" : ""));
    }

    /** A layout that is in place may have an idle GPU. An inherited label gets none. */
    private Optional<String> notHandedOver(Journal journal, Seat seat, Seat.Seen seen, Shape shape) {
        if (isSettled(journal) && seen.atRest().isEmpty() && seen.holders().isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(
                "%s should be %s, but is %s%s, and Kerf did not make it so; to have it emptied and cut again, remove the label %s"
                        .formatted(
                                seat,
                                shape,
                                seen.atRest().shape(),
                                seen.holders().isEmpty() ? "" : " and in use",
                                scheme.stateLabel()));
    }
}

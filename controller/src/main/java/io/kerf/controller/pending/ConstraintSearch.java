package io.kerf.controller.pending;

import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.api.device.Strategy;
import io.kerf.controller.capacity.CandidateSearch;
import io.kerf.controller.capacity.CandidateSet;
import io.kerf.controller.capacity.DeviceAvailability;
import io.kerf.controller.capacity.Scenario;
import io.kerf.controller.pending.PodDemand.Constraint;
import io.kerf.controller.pending.PodDemand.Request;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Decides whether requests that fit on a node also fit under their constraints. A search that grows long says yes. */
final class ConstraintSearch {
    private static final int MOST_STEPS = 300;

    private final List<Request> requests;
    private final Scenario scenario;
    private final Map<Kind, DeviceAttributes> attributes = new HashMap<>();
    private int steps;

    /** The placements of one profile on one GPU have the same attributes. */
    private record Kind(
            PciAddress gpu,
            @Nullable ProfileName profile,
            @Nullable Strategy strategy) {
        static Kind of(DeviceAvailability device) {
            Slot slot = device.name().hardware().slot();
            return new Kind(
                    device.gpu().address(),
                    slot == null ? null : slot.profile(),
                    device.name().strategy());
        }
    }

    ConstraintSearch(List<Request> requests, Scenario scenario) {
        this.requests = requests;
        this.scenario = scenario;
    }

    /** Takes one set for each request. */
    boolean fits(List<CandidateSet> sets) {
        return fits(
                sets,
                requests.stream()
                        .flatMap(request -> request.constraints().stream())
                        .distinct()
                        // A match narrows the candidates, and so what is left to be distinct.
                        .sorted(Comparator.comparing(Constraint::distinct))
                        .toList());
    }

    private boolean fits(List<CandidateSet> sets, List<Constraint> constraints) {
        if (constraints.isEmpty()) {
            return true;
        }
        Constraint constraint = constraints.getFirst();
        List<Constraint> rest = constraints.subList(1, constraints.size());
        List<CandidateSet> bound = IntStream.range(0, sets.size())
                .filter(i -> binds(constraint, i))
                .mapToObj(sets::get)
                .toList();
        Set<Object> values = valuesWithRoom(bound, constraint);
        if (constraint.distinct()) {
            // For one request that is exact. For several it is the least that they need.
            return values.size()
                            >= bound.stream().mapToDouble(CandidateSet::count).sum()
                    && fits(sets, rest);
        }
        for (Object value : values) {
            List<CandidateSet> matching = IntStream.range(0, sets.size())
                    .mapToObj(i -> binds(constraint, i)
                            ? sets.get(i)
                                    .narrowedTo(device ->
                                            valueOf(device, constraint).equals(Optional.of(value)))
                            : sets.get(i))
                    .toList();
            if (++steps > MOST_STEPS || (CandidateSearch.fits(matching, scenario) && fits(matching, rest))) {
                return true;
            }
        }
        return false;
    }

    private boolean binds(Constraint constraint, int request) {
        return requests.get(request).constraints().contains(constraint);
    }

    private Set<Object> valuesWithRoom(List<CandidateSet> sets, Constraint constraint) {
        return sets.stream()
                .flatMap(set -> set.candidates().stream()
                        .filter(device -> scenario.room(device, set.tenant()).holds(set.partOf(device)) > 0))
                .flatMap(device -> valueOf(device, constraint).stream())
                .collect(Collectors.toSet());
    }

    private Optional<Object> valueOf(DeviceAvailability device, Constraint constraint) {
        return attributes
                .computeIfAbsent(Kind.of(device), _ -> DeviceAttributes.of(device))
                .attribute(constraint.attribute());
    }
}

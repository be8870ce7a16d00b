package io.kerf.controller.pending;

import io.fabric8.kubernetes.api.model.Node;
import io.kerf.controller.capacity.CandidateSearch;
import io.kerf.controller.capacity.DeviceAvailability;
import io.kerf.controller.capacity.NodeAvailability;
import io.kerf.controller.capacity.Scenario;
import io.kerf.controller.pending.PodDemand.Request;
import io.kerf.controller.scheduler.Features;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The demand of a waiting pod that may need a MIG device cut for it. Other packages only compare it, and ask where it fits.
 *
 * @param judged what Kerf can judge of it
 * @param wantsMore whether a request that Kerf cannot judge may be for a MIG device too
 */
public record MigDemand(PodDemand judged, boolean wantsMore) {
    /**
     * The nodes on which cutting may help, each with about how many such pods its GPUs have room for.
     *
     * @param nodes finds a Node by its name
     */
    public Map<String, Long> room(
            Collection<NodeAvailability> fleet, Function<String, Optional<Node>> nodes, Features features) {
        var selectors = new CelSelectors();
        Map<String, Long> room = new HashMap<>();
        for (NodeAvailability node : fleet) {
            if (nodes.apply(node.node())
                    .filter(object -> judged.nodeConstraints().exclusion(object).isEmpty())
                    .isPresent()) {
                for (List<Request> option : judged.options()) {
                    NodeFit fit = NodeFit.of(node, Optional.empty(), option, selectors)
                            .mindingStaleNames(features);
                    if (fit.exclusion().isEmpty()
                            && (option.isEmpty() || fit.fits(Scenario.NOW))
                            && devices(fit).anyMatch(MigDemand::canBeCut)) {
                        room.merge(node.node(), wantsMore ? 1 : copies(fit), Math::max);
                    }
                }
            }
        }
        return room;
    }

    private Stream<DeviceAvailability> devices(NodeFit fit) {
        return wantsMore ? fit.availability().gpus().stream().flatMap(gpu -> gpu.devices().stream()) : fit.candidates();
    }

    /** Whether it is a free MIG device that does not exist yet. */
    public static boolean canBeCut(DeviceAvailability device) {
        return device.name().hardware().slot() != null
                && (device.name().strategy() == null || !device.isClaimed())
                && Scenario.NOW.room(device, null).percent() > 0
                && !device.gpu().isFixed(device.name().hardware());
    }

    private static long copies(NodeFit fit) {
        return fit.sets().stream()
                .mapToLong(set -> CandidateSearch.most(set, Scenario.NOW) / Math.max(1, set.count()))
                .min()
                .orElse(1);
    }
}

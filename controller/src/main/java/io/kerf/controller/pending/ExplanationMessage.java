package io.kerf.controller.pending;

import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.controller.capacity.CandidateSearch;
import io.kerf.controller.capacity.DeviceAvailability;
import io.kerf.controller.capacity.GpuAvailability;
import io.kerf.controller.capacity.NodeAvailability;
import io.kerf.controller.capacity.Scenario;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Count;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.Shape;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.pending.PodDemand.Request;
import io.kerf.controller.pending.PodDemand.Source;
import io.kerf.controller.scheduler.Features.Gate;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.UnavailableReason;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Puts a reason into words: what the pod asks for, what is in the way, and what would help. */
record ExplanationMessage(ClusterFit survey, Catalog catalog) {
    private static final int MOST_SUGGESTIONS = 3;
    private static final int MOST_PROFILES = 16;

    String of(PendingReason reason) {
        String asked = survey.requests().stream().map(Request::toString).collect(Collectors.joining(" and "));
        return "Waiting for " + asked + ": "
                + switch (reason) {
                    case IN_USE -> inUse() + ". " + whileBusy();
                    case FRAGMENTED -> fragmented() + ". " + whileBusy();
                    case UNAVAILABLE -> unavailable();
                    case GATE_OFF -> gateOff();
                    case NODES_RULED_OUT ->
                        "the nodes that have it are ruled out by %s. Change where the pod may run, or add a node that suits it."
                                .formatted(barriers(Scenario.IDEAL));
                    case TOO_MANY -> tooMany() + unknownCards();
                    case NO_MATCH -> noMatch() + unknownCards();
                };
    }

    private String inUse() {
        long cards = survey.open().stream()
                .mapToLong(node -> node.candidates()
                        .filter(item -> item.hindrance() == null)
                        .map(item -> item.gpu().name())
                        .distinct()
                        .count())
                .sum();
        return mostFree()
                .map(most -> "the rest is in use, and " + most)
                .orElse(
                        cards == 1
                                ? "the one GPU that could give it is in use"
                                : "all %d GPUs that could give it are in use".formatted(cards));
    }

    private String fragmented() {
        return "enough is free, but it is fragmented: " + mostFree().orElse("no free piece of a GPU fits");
    }

    /** The nearest that one node or device comes to a single request, if it has anything. */
    private Optional<String> mostFree() {
        Request request = survey.requests().getFirst();
        if (survey.requests().size() > 1 || !request.ties().isEmpty()) {
            return Optional.of("no node has all of that free");
        }
        long most = most(survey.open(), Scenario.NOW);
        if (most > 0) {
            return Optional.of("no node has more than %d free".formatted(most));
        }
        return survey.open().stream()
                .flatMap(NodeFit::candidates)
                .map(Scenario.NOW::room)
                .filter(room -> room.holds(request.each().withPercent(1)) > 0)
                .map(room -> room.percent())
                .max(Comparator.naturalOrder())
                .map("no device has more than %d%% free"::formatted);
    }

    private String unavailable() {
        return survey.fits(Scenario.MENDED) || survey.knowsNoCardYet()
                ? hindrances() + ". An administrator can see why with kubectl describe physicalgpus." + roomElsewhere()
                : "the nodes that could give it are cordoned or not ready. It starts when one is back in service.";
    }

    private String whileBusy() {
        String others = freeInstead();
        String hindrances = hindrances();
        return "It starts when enough is released" + (others.isEmpty() ? "." : "; free now: " + others + ".")
                + (hindrances.isEmpty() ? "" : " Also, " + hindrances + ".")
                + roomElsewhere();
    }

    /** The largest other things of the same GPUClass that the pod's nodes have room for. */
    private String freeInstead() {
        if (survey.requests().size() > 1
                || !(survey.requests().getFirst().source() instanceof Source.Offered(GpuResource asked))) {
            return "";
        }
        Map<String, Count> counts = NodeAvailability.total(
                survey.open().stream().map(NodeFit::stock).toList(), catalog);
        return catalog.offers().stream()
                .filter(offer -> offer.gpuClass().equals(asked.gpuClass()) && !offer.equals(asked))
                .filter(offer -> offer.share() == null || offer.strategy() == asked.strategy())
                .filter(offer -> (offer.alias() == null) == (asked.alias() == null))
                .filter(offer -> counts.getOrDefault(offer.name(), Count.NONE).free() > 0)
                .sorted(Comparator.comparingLong(
                                (GpuResource offer) -> -offer.shape().rank())
                        .thenComparing(GpuResource::name))
                .limit(MOST_SUGGESTIONS)
                .map(offer -> offer.alias() == null ? offer.name() : offer.resourceName())
                .collect(Collectors.joining(", "));
    }

    /** Such as "1 GPU is unhealthy and 2 GPUs are cordoned". */
    private String hindrances() {
        List<UnavailableReason> cards = new ArrayList<>();
        for (NodeFit node : survey.open()) {
            Map<String, UnavailableReason> byCard = new HashMap<>();
            for (DeviceAvailability item : node.candidates().toList()) {
                if (item.hindrance() != null) {
                    byCard.merge(item.gpu().name(), item.hindrance(), BinaryOperator.minBy(Comparator.naturalOrder()));
                }
            }
            cards.addAll(byCard.values());
            if (node.stock().cards().isEmpty()) {
                cards.addAll(node.stock().undescribed());
            }
        }
        return count(cards.stream());
    }

    /** A GPU that has never been described may be the very one that the pod needs. */
    private String unknownCards() {
        String cards = count(survey.open().stream().flatMap(node -> node.stock().undescribed().stream()));
        return cards.isEmpty() ? "" : " That leaves out what Kerf cannot see: " + cards + ".";
    }

    private static String count(Stream<UnavailableReason> cards) {
        return cards
                .collect(Collectors.groupingBy(each -> each, TreeMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .map(each -> each.getValue() + (each.getValue() == 1 ? " GPU is " : " GPUs are ") + each.getKey())
                .collect(Collectors.joining(" and "));
    }

    private String roomElsewhere() {
        String barriers = barriers(Scenario.NOW);
        return barriers.isEmpty() ? "" : " There is room on nodes that are ruled out by " + barriers + ".";
    }

    private String barriers(Scenario outlook) {
        return survey.barriers(outlook).stream().limit(MOST_SUGGESTIONS).collect(Collectors.joining(" or "));
    }

    private String gateOff() {
        if (survey.wantsUnrouted()) {
            return ("without the feature gate %s, Kerf serves that name only to a pod that one of its nodes could take when"
                            + " the pod was created, or whose namespace was labelled %s=true. Create the pod again.")
                    .formatted(Gate.EXTENDED_RESOURCE, VendorNames.NAMESPACE_LABEL);
        }
        String others = freeInstead();
        String lack = survey.wantsShares() && !catalog.features().shares()
                ? catalog.features().whyNoShares()
                : "partitions are cut on demand only with the feature gate " + Gate.PARTITIONABLE_DEVICES;
        return lack + ". An administrator can turn it on in the API server and the scheduler"
                + (others.isEmpty() ? "." : "; free now: " + others + ".");
    }

    private String tooMany() {
        Request request = survey.requests().getFirst();
        long most = most(survey.all(), Scenario.IDEAL);
        return survey.requests().size() == 1 && most < request.count()
                ? "no node has more than %d, even when idle. Ask for fewer, or spread the work over several pods."
                        .formatted(most)
                : "no node could give all of that at once, even when idle. Ask for less, or spread the work over several pods.";
    }

    private static long most(List<NodeFit> nodes, Scenario outlook) {
        return nodes.stream()
                .mapToLong(node -> CandidateSearch.most(node.lots().getFirst(), outlook))
                .max()
                .orElse(0);
    }

    private String noMatch() {
        Request request = survey.requests().getFirst();
        if (request.source() instanceof Source.Missing missing) {
            return missing.why() + ".";
        }
        List<Gpu> cards = survey.all().stream()
                .flatMap(node -> node.stock().cards().stream())
                .map(GpuAvailability::gpu)
                .toList();
        if (cards.isEmpty()) {
            return "no node has a GPU that Kerf serves. It starts when one joins.";
        }
        if (request.source() instanceof Source.Offered(GpuResource offer)) {
            cards = cards.stream().filter(offer.selection()::covers).toList();
            if (survey.all().stream()
                    .allMatch(node ->
                            node.stock().items(item -> item.serves(offer)).isEmpty())) {
                return noneOf(offer, cards);
            }
        }
        boolean aboutProfiles = Stream.concat(
                        request.selectors().stream(),
                        request.source() instanceof Source.HandWritten written
                                ? written.selectors().stream()
                                : Stream.empty())
                .anyMatch(selector -> selector.contains("migProfile"));
        return "no GPU has such a device. "
                + (aboutProfiles
                        ? profiles(cards)
                        : "Compare the selectors and capacities with kubectl get resourceslices -o yaml.");
    }

    private static String noneOf(GpuResource offer, List<Gpu> cards) {
        String gpuClass = offer.gpuClass().name();
        if (cards.isEmpty()) {
            return "no GPU belongs to GPUClass %s. Its status lists the GPUs that there are.".formatted(gpuClass);
        }
        if (offer.share() != null
                && cards.stream()
                        .noneMatch(card -> card.capabilities().strategies().contains(offer.strategy()))) {
            return "no GPU of GPUClass %s can be shared by %s. Ask for a device of your own."
                    .formatted(gpuClass, offer.strategy());
        }
        String lacking = switch (offer.shape()) {
            case Shape.OfProfile shape ->
                "the profile " + shape.profile()
                        + (shape.minMemoryMiB() > 0 ? " with " + shape.minMemoryMiB() + "Mi" : "");
            case Shape.AtLeast shape -> "a profile with " + shape.minMemoryMiB() + "Mi";
            case Shape.Whole _ -> "such a device";
        };
        return "no GPU of GPUClass %s has %s. %s".formatted(gpuClass, lacking, profiles(cards));
    }

    private static String profiles(List<Gpu> cards) {
        String names = cards.stream()
                .flatMap(card -> card.capabilities().profiles().stream())
                .map(Profile::name)
                .distinct()
                .map(ProfileName::toString)
                .sorted()
                .limit(MOST_PROFILES)
                .collect(Collectors.joining(", "));
        return names.isEmpty() ? "None can be partitioned; ask for a whole GPU." : "Ask for one of " + names + ".";
    }
}

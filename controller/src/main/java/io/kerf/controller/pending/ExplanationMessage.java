package io.kerf.controller.pending;

import io.kerf.api.Names;
import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.api.state.Tenant;
import io.kerf.controller.capacity.CandidateSearch;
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
import io.kerf.controller.scheduler.NodeExclusion;
import io.kerf.controller.snapshot.Gpu;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Puts a reason into words: what the pod asks for, what is in the way, and what would help. */
record ExplanationMessage(ClusterFit cluster, Catalog catalog) {
    private static final int MOST_SUGGESTIONS = 3;
    private static final int MOST_PROFILES = 16;

    String of(PendingReason reason) {
        String asked = cluster.requests().stream().map(Request::toString).collect(Collectors.joining(" and "));
        return "Waiting for " + asked + ": "
                + switch (reason) {
                    case QUOTA_EXCEEDED, BEING_FREED ->
                        throw new IllegalArgumentException("the GPUs do not tell of " + reason);
                    case NOT_PARTITIONABLE ->
                        "the nodes that have room for it are not partitionable now. Kerf makes nodes partitionable in turn, and backs off if the scheduler refuses them. A node selector narrows the search, and controller.maxPartitionableNodes allows more at once.";
                    case OTHER_TENANT ->
                        "the devices that have room serve another tenant, and under MPS a device serves one at a time. It starts when one of them, or another device, falls idle."
                                + roomElsewhere();
                    case HELD ->
                        "the devices that have room are held for another pod, whose priority is higher or which has waited long. An administrator can see that with kubectl get gpuholds. "
                                + whileBusy();
                    case IN_USE -> inUse() + ". " + whileBusy();
                    case FRAGMENTED -> fragmented() + ". " + whileBusy();
                    case UNAVAILABLE -> unavailable();
                    case GATE_OFF -> gateOff();
                    case NODES_RULED_OUT ->
                        "the nodes that have it are ruled out by %s. Change where the pod may run, or add a node that suits it."
                                .formatted(exclusions(Scenario.IDEAL));
                    case TOO_MANY -> tooMany() + unknownGpus();
                    case NO_MATCH -> noMatch() + unknownGpus();
                };
    }

    private String inUse() {
        long gpus = cluster.open().stream()
                .mapToLong(node -> node.candidates()
                        .filter(device -> device.unavailable() == null)
                        .map(device -> device.gpu().name())
                        .distinct()
                        .count())
                .sum();
        return mostFree()
                .map(most -> "the rest is in use, and " + most)
                .orElse(
                        gpus == 1
                                ? "the one GPU that could give it is in use"
                                : "all %d GPUs that could give it are in use".formatted(gpus));
    }

    private String fragmented() {
        return "enough is free, but it is fragmented: " + mostFree().orElse("no free piece of a GPU fits");
    }

    /** The nearest that one node or device comes to a single request, if it has anything. */
    private Optional<String> mostFree() {
        Request request = cluster.requests().getFirst();
        if (cluster.requests().size() > 1 || !request.constraints().isEmpty()) {
            return Optional.of("no node has all of that free");
        }
        long most = most(cluster.open(), Scenario.NOW);
        if (most > 0) {
            return Optional.of("no node has more than %d free".formatted(most));
        }
        return cluster.open().stream()
                .flatMap(node -> NodeFit.percentsLeft(node.sets().getFirst()).boxed())
                .max(Comparator.naturalOrder())
                .map("no device has more than %d%% free"::formatted);
    }

    private String unavailable() {
        var gpus = UnavailableGpus.wantedBy(cluster);
        return cluster.fits(Scenario.REPAIRED) || cluster.knowsNoGpuYet()
                ? gpus + "." + gpus.advice() + roomElsewhere()
                : cluster.staleName()
                        .map(stale ->
                                "a node that could give it has %s, and would fail the pod. That ends about six minutes after the plugin's last pod there; until then, ask by a name under %s."
                                        .formatted(stale.message(), Names.DRIVER))
                        .orElse(
                                "the nodes that could give it are cordoned or not ready. It starts when one is back in service.");
    }

    private String whileBusy() {
        String others = freeInstead();
        String outages = UnavailableGpus.wantedBy(cluster).toString();
        return "It starts when enough is released" + (others.isEmpty() ? "." : "; free now: " + others + ".")
                + (outages.isEmpty() ? "" : " Also, " + outages + ".")
                + roomElsewhere();
    }

    /** The largest other things of the same GPUClass that the pod's nodes have room for. */
    private String freeInstead() {
        if (cluster.requests().size() > 1
                || !(cluster.requests().getFirst().source() instanceof Source.Offered(GpuResource asked))) {
            return "";
        }
        Tenant tenant = cluster.requests().getFirst().tenant();
        Map<String, Count> counts = NodeAvailability.total(
                cluster.open().stream().map(NodeFit::availability).toList(), catalog);
        return catalog.offers().stream()
                .filter(offer -> offer.gpuClass().equals(asked.gpuClass()) && !offer.equals(asked) && !offer.byMemory())
                .filter(offer -> offer.share() == null || offer.strategy() == asked.strategy())
                .filter(offer -> (offer.alias() == null) == (asked.alias() == null) && !offer.isVendorDeviceClass())
                .filter(offer -> counts.getOrDefault(offer.name(), Count.NONE).free() > 0)
                .sorted(Comparator.comparingLong(
                                (GpuResource offer) -> -offer.shape().rank())
                        .thenComparing(GpuResource::name))
                .filter(offer -> tenant == null
                        || offer.share() == null
                        || cluster.open().stream()
                                .anyMatch(node -> node.availability().hasRoom(offer, tenant)))
                .limit(MOST_SUGGESTIONS)
                .map(offer -> offer.alias() == null ? offer.name() : offer.resourceName())
                .collect(Collectors.joining(", "));
    }

    /** A GPU that has never been described may be the very one that the pod needs. */
    private String unknownGpus() {
        String gpus = UnavailableGpus.undescribedIn(cluster).toString();
        return gpus.isEmpty() ? "" : " That leaves out what Kerf cannot see: " + gpus + ".";
    }

    private String roomElsewhere() {
        String exclusions = exclusions(Scenario.NOW);
        return exclusions.isEmpty() ? "" : " There is room on nodes that are ruled out by " + exclusions + ".";
    }

    private String exclusions(Scenario scenario) {
        return cluster.exclusions(scenario).stream()
                .limit(MOST_SUGGESTIONS)
                .map(NodeExclusion::message)
                .collect(Collectors.joining(" or "));
    }

    private String gateOff() {
        if (cluster.wantsUnrouted()) {
            return ("without the feature gate %s, Kerf serves that name only to a pod that one of its nodes could take when"
                            + " the pod was created, or whose namespace was labelled %s=true. Create the pod again.")
                    .formatted(Gate.EXTENDED_RESOURCE, VendorNames.NAMESPACE_LABEL);
        }
        String others = freeInstead();
        String lack = cluster.wantsShares() && !catalog.features().shares()
                ? catalog.features().whyNoShares()
                : "partitions are cut on demand only with the feature gate " + Gate.PARTITIONABLE_DEVICES;
        return lack + ". An administrator can turn it on in the API server and the scheduler"
                + (others.isEmpty() ? "." : "; free now: " + others + ".");
    }

    private String tooMany() {
        Request request = cluster.requests().getFirst();
        long most = most(cluster.all(), Scenario.IDEAL);
        return cluster.requests().size() == 1 && most < request.count()
                ? "no node has more than %d, even when idle. Ask for fewer, or spread the work over several pods."
                        .formatted(most)
                : "no node could give all of that at once, even when idle. Ask for less, or spread the work over several pods.";
    }

    private static long most(List<NodeFit> nodes, Scenario scenario) {
        return nodes.stream()
                .mapToLong(node -> CandidateSearch.most(node.sets().getFirst(), scenario))
                .max()
                .orElse(0);
    }

    private String noMatch() {
        Request request = cluster.requests().getFirst();
        if (request.source() instanceof Source.Missing missing) {
            return missing.why() + ".";
        }
        List<Gpu> gpus = cluster.all().stream()
                .flatMap(node -> node.availability().gpus().stream())
                .map(GpuAvailability::gpu)
                .toList();
        if (gpus.isEmpty()) {
            return "no node has a GPU that Kerf serves. It starts when one joins.";
        }
        if (request.source() instanceof Source.Offered(GpuResource offer)) {
            gpus = gpus.stream().filter(offer.selection()::covers).toList();
            if (cluster.all().stream()
                    .allMatch(node -> node.availability()
                            .devices(device -> device.serves(offer))
                            .isEmpty())) {
                return catalog.otherVendors(offer).map(advice -> advice + ".").orElse(noneOf(offer, gpus));
            }
        }
        if (request.source() instanceof Source.Offered(GpuResource offer)
                && offer.byMemory()
                && catalog.find(offer.name()) instanceof Catalog.Lookup.Found found
                && found.sizesMiB().stream()
                        .allMatch(size -> size < request.each().memoryMiB())
                && !found.sizesMiB().isEmpty()) {
            return "no device has more than %dMi. Ask for less, or add a node with a larger GPU."
                    .formatted(found.sizesMiB().getLast());
        }
        boolean aboutProfiles = Stream.concat(
                        request.selectors().stream(),
                        request.source() instanceof Source.HandWritten written
                                ? written.selectors().stream()
                                : Stream.empty())
                .anyMatch(selector -> selector.contains("migProfile"));
        return "no GPU has such a device. "
                + (aboutProfiles
                        ? profiles(gpus)
                        : "Compare the selectors and capacities with kubectl get resourceslices -o yaml.");
    }

    private static String noneOf(GpuResource offer, List<Gpu> gpus) {
        String gpuClass = offer.gpuClass().name();
        if (gpus.isEmpty()) {
            return "no GPU belongs to GPUClass %s. Its status lists the GPUs that there are.".formatted(gpuClass);
        }
        if (offer.share() != null
                && gpus.stream()
                        .noneMatch(gpu -> gpu.capabilities().strategies().contains(offer.strategy()))) {
            return "no GPU of GPUClass %s can be shared by %s. Ask for a device of your own."
                    .formatted(gpuClass, offer.strategy());
        }
        String lacking = switch (offer.shape()) {
            case Shape.OfProfile shape ->
                "the profile " + shape.profile()
                        + (shape.minMemoryMiB() > 0 ? " with " + shape.minMemoryMiB() + "Mi" : "");
            case Shape.AtLeast shape -> "a profile with " + shape.minMemoryMiB() + "Mi";
            case Shape.Smallest shape -> "a device with " + shape.minMemoryMiB() + "Mi";
            case Shape.Whole _, Shape.Any _ -> "such a device";
        };
        return "no GPU of GPUClass %s has %s. %s".formatted(gpuClass, lacking, profiles(gpus));
    }

    private static String profiles(List<Gpu> gpus) {
        String names = gpus.stream()
                .flatMap(gpu -> gpu.capabilities().profiles().stream())
                .map(Profile::name)
                .distinct()
                .map(ProfileName::toString)
                .sorted()
                .limit(MOST_PROFILES)
                .collect(Collectors.joining(", "));
        return names.isEmpty() ? "None can be partitioned; ask for a whole GPU." : "Ask for one of " + names + ".";
    }
}

package io.kerf.controller.gpuclass;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.kerf.api.Names;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.scheduler.AllocatorCost;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.v1alpha1.GPUClass;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Every name that pods can ask for, and what stands behind it. A value: see {@link CatalogPlanner}. */
public final class Catalog {
    /** From Kubernetes 1.35, a pod can ask for any DeviceClass under this prefix. */
    public static final String IMPLICIT_PREFIX = "deviceclass.resource.kubernetes.io/";

    private final Features features;
    private final List<VendorNames> vendorNames;
    private final Set<String> versions;
    private final Map<String, ObjectMeta> metadata = new HashMap<>();
    private final List<ClassDefinition> rules;
    private final Map<String, GpuClassResult> outcomes;
    private final Map<String, GpuResource> offers;
    private final Map<String, ReclaimPolicy> reclaimPolicies;
    private final SelectableDevices selectable;
    private final Map<String, Set<NodeCapacity>> supplies = new HashMap<>();
    private final Overlaps overlaps;
    private final Set<Selection> uniform;

    Catalog(
            Features features,
            List<VendorNames> vendorNames,
            Collection<GPUClass> classes,
            List<ClassDefinition> rules,
            Map<String, GpuClassResult> outcomes,
            Map<String, GpuResource> offers,
            Map<String, ReclaimPolicy> reclaimPolicies,
            HandWrittenClasses handWritten,
            List<Gpu> fleet) {
        this.features = features;
        this.vendorNames = vendorNames;
        versions = versions(classes);
        classes.forEach(each -> metadata.put(each.getMetadata().getName(), each.getMetadata()));
        this.rules = rules;
        this.outcomes = outcomes;
        this.offers = offers;
        this.reclaimPolicies = reclaimPolicies;
        selectable = SelectableDevices.of(offers.values(), handWritten, features);
        NodeKinds.oneOfEach(fleet, offers.values()).forEach(this::addSupplies);
        overlaps = Overlaps.of(offers.values(), fleet);
        uniform = rules.stream()
                .map(ClassDefinition::selection)
                .filter(selection -> selection.coversOnlyUniformGpus(fleet))
                .collect(Collectors.toSet());
    }

    private void addSupplies(List<Gpu> node) {
        int devices = node.stream()
                .mapToInt(gpu -> 1
                        + gpu.state().fixedPartitions().size()
                        + placements(gpu).size()
                        + shares(gpu).size())
                .sum();
        for (GpuResource offer : offers.values()) {
            NodeCapacity supply = NodeCapacity.of(offer, node, devices, features);
            if (supply.capacity() > 0) {
                supplies.computeIfAbsent(offer.name(), _ -> new HashSet<>()).add(supply);
            }
        }
    }

    public sealed interface Lookup {
        /**
         * The name stands for an offer.
         *
         * @param supplies one for each kind of node that can give any; empty while there is none
         * @param uniform whether its class has GPUs, and a mode cuts each of them whole
         */
        record Found(GpuResource offer, Set<NodeCapacity> supplies, boolean uniform) implements Lookup {
            public Found(GpuResource offer, Set<NodeCapacity> supplies) {
                this(offer, supplies, false);
            }

            /** Whether it stands for partitions that are made one by one. */
            public boolean isMig() {
                return offer.shape().isPartition() && !uniform;
            }

            /** The memory of each kind of device that can serve it, the smallest first. */
            public List<Long> sizesMiB() {
                return supplies.stream()
                        .flatMap(node -> node.sizes().stream())
                        .map(DeviceSize::memoryMiB)
                        .distinct()
                        .sorted()
                        .toList();
            }

            /** The scheduler's search on the worst of these nodes; while there are none, on a typical one. */
            public AllocatorCost cost(int count, AllocatorCost.Form form) {
                return supplies.stream()
                        .map(node -> new AllocatorCost(count, node.searched(), form))
                        .max(Comparator.comparingDouble(AllocatorCost::toFail)
                                .thenComparingInt(each -> each.node().capacity()))
                        .orElseGet(() -> new AllocatorCost(count, NodeCapacity.typical(offer.shape(), count), form));
            }
        }

        /** The message names the cause and the valid choices. */
        record Unknown(String message) implements Lookup {}
    }

    public Features features() {
        return features;
    }

    /** Those of each vendor for which Kerf serves them now. */
    public List<VendorNames> vendorNames() {
        return vendorNames;
    }

    /** Those that HAMi's names and the claims for a vendor's DRA driver go with; {@link VendorNames#NONE} if none do. */
    public VendorNames primaryVendorNames() {
        return vendorNames.stream()
                .filter(names -> !names.isSingle())
                .findFirst()
                .orElse(VendorNames.NONE);
    }

    public Optional<VendorNames> vendorNamesWith(String resource) {
        return vendorNames.stream().filter(names -> names.covers(resource)).findFirst();
    }

    public boolean isVendorName(String resource) {
        return vendorNamesWith(resource).isPresent();
    }

    /** What to ask for instead, where the offer's class has no GPU only because they are other vendors'. */
    public Optional<String> otherVendors(GpuResource offer) {
        return Optional.ofNullable(outcomes.get(offer.gpuClass().name()))
                .map(GpuClassResult::problem)
                .filter(problem -> offer.alias() == null && problem.reason() == GpuClassResult.Reason.OTHER_VENDORS)
                .map(GpuClassResult.Problem::message);
    }

    public Collection<GpuResource> offers() {
        return offers.values();
    }

    public Set<ReclaimPolicy> reclaimPolicies() {
        return Set.copyOf(reclaimPolicies.values());
    }

    /** That of the class behind a DeviceClass, whether it has Kerf's name or a vendor's. */
    public Optional<ReclaimPolicy> reclaimPolicyOf(String deviceClassName) {
        return Optional.ofNullable(offers.get(deviceClassName))
                .map(offer -> reclaimPolicies.get(offer.gpuClass().name()));
    }

    /** False for a resource that a name is only taken to stand for, and that has no DeviceClass yet. */
    public boolean has(GpuResource offer) {
        return offer.equals(offers.get(offer.name()));
    }

    /** Whether a pod's resource is for Kerf to serve or refuse. */
    public boolean mayOffer(String resource) {
        return resource.startsWith(IMPLICIT_PREFIX)
                ? offers.containsKey(resource.substring(IMPLICIT_PREFIX.length()))
                : resource.startsWith(Names.RESOURCE_PREFIX) || isVendorName(resource);
    }

    /** How many devices of the offer a node with these GPUs can give at once. */
    public int capacity(GpuResource offer, List<Gpu> node) {
        return NodeCapacity.of(offer, node, 0, features).capacity();
    }

    /** Whether the two are names for the same hardware, in whole or in part. */
    public boolean overlap(GpuResource first, GpuResource second) {
        return overlaps.test(first, second);
    }

    /** Whether the selection covers every GPU that the offer could give. */
    public boolean includes(Selection selection, GpuResource offer) {
        return overlaps.includes(selection, offer);
    }

    /** Empty unless the catalog was planned from this very version of the class. */
    public Optional<GpuClassResult> outcomeOf(GPUClass gpuClass) {
        return versions.contains(version(gpuClass))
                ? Optional.ofNullable(outcomes.get(gpuClass.getMetadata().getName()))
                : Optional.empty();
    }

    boolean isPlannedFrom(Collection<GPUClass> classes) {
        return versions.equals(versions(classes));
    }

    private static Set<String> versions(Collection<GPUClass> classes) {
        return classes.stream().map(Catalog::version).collect(Collectors.toSet());
    }

    static String version(GPUClass gpuClass) {
        return gpuClass.getMetadata().getUid() + "/" + gpuClass.getMetadata().getGeneration();
    }

    /** Whether the other catalog calls for the same slices. */
    public boolean publishesLike(Catalog other) {
        return selectable.equals(other.selectable);
    }

    /** The sorted tokens of the selections that cover a GPU. */
    public List<String> tokens(Gpu gpu) {
        return selectable.tokens(gpu);
    }

    /** The MIG devices that could be cut from a GPU, and that some class can select unshared. No others are published. */
    public List<DeviceId> placements(Gpu gpu) {
        return selectable.placements(gpu);
    }

    /** The shared devices that some class offers on a GPU, in a stable order. No others are published. */
    public List<DeviceName> shares(Gpu gpu) {
        return selectable.shares(gpu);
    }

    /** Whether some class would have a MIG device cut from the GPU, shared or not. */
    public boolean canBeCut(Gpu gpu) {
        return selectable.canBeCut(gpu);
    }

    /** Whether counters would keep any of the GPU's devices apart. */
    public boolean usesCounters(Gpu gpu) {
        return selectable.usesCounters(gpu);
    }

    /** Whether the scheduler's work for one node would grow with the fleet, if every node had counters. */
    public boolean countersCostTheFleet() {
        return selectable.countersCostTheFleet();
    }

    /** Whether some class gives the smallest of several profiles of a GPU, and so relies on their order. */
    public boolean offersSmallestProfile(Gpu gpu) {
        return selectable.offersSmallestProfile(gpu);
    }

    /** Whether the name is a class's, or one that a multi-resource class would offer if a GPU had the profile. */
    public boolean reserves(String name) {
        return outcomes.containsKey(name)
                || offers.containsKey(name)
                || rules.stream().anyMatch(rule -> rule.offerNamed(name).isPresent());
    }

    /** How an administrator sets a value of the chart, which is given as {@code --set} takes it. */
    public String howToSet(String value) {
        return metadata.values().stream()
                .flatMap(gpuClass -> HelmUpgrade.setting(value, gpuClass).stream())
                .findAny()
                .orElseGet(() -> "Kerf's chart with --set '%s'".formatted(value));
    }

    /** Finds a resource of a pod: a vendor's name, or the name of a DeviceClass after any domain. */
    public Lookup findResource(String resource) {
        return vendorNamesWith(resource)
                .map(names -> new VendorNameLookup(this, names, outcomes.get(names.gpuClass()), rules).find(resource))
                .orElseGet(() -> find(resource.substring(resource.indexOf('/') + 1)));
    }

    /** Finds a name, given without its domain, with its profile spelt in any known way. */
    public Lookup find(String name) {
        GpuResource exact = offers.get(name);
        if (exact != null) {
            return found(exact);
        }
        for (ClassDefinition rule : rules) {
            Optional<GpuResource> meant = rule.offerNamed(name);
            if (meant.isPresent()) {
                return find(meant.get());
            }
        }
        GpuClassResult outcome = outcomes.get(name);
        if (outcome != null && outcome.offers().isEmpty() && outcome.problem() != null) {
            return notReady(name, outcome.problem());
        }
        return missing(name)
                .orElseGet(() -> new Lookup.Unknown(
                        "no GPUClass offers \"%s\"; %s".formatted(name, choices(name, offers.values()))));
    }

    Optional<Lookup> missing(String name) {
        return MissingOffer.find(name, rules).map(missing -> {
            String advice = missing.advice(
                    requireNonNull(metadata.get(missing.definition().gpuClass().name())));
            boolean lacksGates = missing.offer().share() != null && !features.shares();
            return new Lookup.Unknown(lacksGates ? features.whyNoShares() + ", and " + advice : advice);
        });
    }

    private Lookup find(GpuResource meant) {
        String className = meant.gpuClass().name();
        GpuClassResult outcome = requireNonNull(outcomes.get(className));
        if (has(meant)) {
            return found(meant);
        }
        if (outcome.problem() != null && outcome.problem().reason().isFault()) {
            return notReady(className, outcome.problem());
        }
        List<GpuResource> others = outcome.offers();
        // Until a multi-resource class has a GPU that can be cut, there is no telling which profiles it will have.
        if (meant.shape() instanceof Shape.OfProfile shape
                && others.stream().anyMatch(other -> other.shape().isPartition())) {
            return new Lookup.Unknown("no GPU of GPUClass %s has the profile %s; %s"
                    .formatted(className, shape.profile(), choices(meant.name(), others)));
        }
        return new Lookup.Found(meant, Set.of());
    }

    Lookup found(GpuResource offer) {
        return new Lookup.Found(
                offer, supplies.getOrDefault(offer.name(), Set.of()), uniform.contains(offer.selection()));
    }

    private static Lookup notReady(String className, GpuClassResult.Problem problem) {
        return new Lookup.Unknown("GPUClass %s is not ready: %s".formatted(className, problem.message()));
    }

    private static String choices(String wanted, Collection<GpuResource> offers) {
        return offers.isEmpty()
                ? "there is no GPUClass yet"
                : "valid names: "
                        + Choices.near(
                                wanted,
                                offers.stream()
                                        .filter(offer -> offer.alias() == null)
                                        .map(GpuResource::name)
                                        .toList());
    }
}

package io.kerf.controller.gpuclass;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.kerf.api.DnsNames;
import io.kerf.controller.gpuclass.GpuClassResult.Problem;
import io.kerf.controller.gpuclass.GpuClassResult.Reason;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.Features.Gate;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.v1alpha1.GPUClass;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides which class gets which name. The older class wins a name, so a new class never breaks a working one. */
public final class CatalogPlanner {
    // A class that is still being admitted has no time yet, and is the newest.
    private static final Comparator<GPUClass> OLDEST_FIRST = Comparator.comparing(
                    (GPUClass each) -> requireNonNullElse(each.getMetadata().getCreationTimestamp(), "~"))
            .thenComparing(each -> each.getMetadata().getName());

    private final Features features;
    private final List<Gpu> fleet;
    private final Set<String> foreignDeviceClasses;
    private final Set<String> defaultVendors;
    private final Set<String> classNames;

    private final List<ClassDefinition> rules = new ArrayList<>();
    private final Map<String, GpuClassResult> outcomes = new HashMap<>();
    private final Map<String, GpuResource> offers = new HashMap<>();
    private final Map<String, ReclaimPolicy> reclaimPolicies = new HashMap<>();
    private final Map<String, Set<Selection>> selectionsByGpu = new HashMap<>();

    private CatalogPlanner(
            Features features,
            List<Gpu> fleet,
            Set<String> foreignDeviceClasses,
            Set<String> defaultVendors,
            Set<String> classNames) {
        this.features = features;
        this.fleet = fleet;
        this.defaultVendors = defaultVendors;
        this.classNames = classNames;
        this.foreignDeviceClasses = foreignDeviceClasses;
    }

    /** Plans the catalog. It leaves the names of the hand-written classes to them. */
    public static Catalog plan(
            Collection<GPUClass> classes,
            List<Gpu> fleet,
            HandWrittenClasses handWritten,
            Features features,
            VendorSettings vendors) {
        var planner = new CatalogPlanner(
                features,
                fleet,
                handWritten.byName().keySet(),
                vendors.defaults(),
                classes.stream().map(each -> each.getMetadata().getName()).collect(Collectors.toSet()));
        classes.stream()
                .filter(each -> !each.isMarkedForDeletion())
                .sorted(OLDEST_FIRST)
                .forEachOrdered(each -> planner.outcomes.put(each.getMetadata().getName(), planner.add(each)));
        planner.rules.forEach(planner::addOffersByMemory);
        List<VendorNames> vendorNames = vendors.names().stream()
                .filter(planner::isServed)
                .map(names -> names.under(vendors))
                .toList();
        for (VendorNames names : vendorNames) {
            planner.rules.stream()
                    .filter(rule -> rule.gpuClass().name().equals(names.gpuClass()))
                    .forEach(rule -> planner.addAliases(rule, names, handWritten.byResource()));
        }
        return new Catalog(
                features,
                vendorNames,
                classes,
                planner.rules,
                planner.outcomes,
                planner.offers,
                planner.reclaimPolicies,
                handWritten,
                fleet);
    }

    private void addOffersByMemory(ClassDefinition rule) {
        List<GpuResource> granted = rule.offersByMemory().stream()
                .filter(offer -> fits(offer) && objection(offer).isEmpty())
                .filter(offer -> !offers.containsKey(offer.name()) && !outcomes.containsKey(offer.name()))
                .toList();
        outcomes.computeIfPresent(rule.gpuClass().name(), (_, outcome) -> extended(outcome, granted, null));
    }

    private GpuClassResult extended(GpuClassResult outcome, List<GpuResource> more, @Nullable String rivalClass) {
        more.forEach(offer -> offers.put(offer.name(), offer));
        return new GpuClassResult(
                outcome.gpus(),
                outcome.vendors(),
                Stream.concat(outcome.offers().stream(), more.stream()).toList(),
                outcome.problem(),
                outcome.missingGates(),
                rivalClass == null ? outcome.rivalDeviceClass() : rivalClass);
    }

    /** The vendor's class outlasts its last GPU, so that an autoscaler can bring one back. */
    private boolean isServed(VendorNames names) {
        return !names.isSingle()
                || fleet.stream().anyMatch(gpu -> gpu.vendor().equals(names.vendor()))
                || rules.stream()
                        .anyMatch(rule -> rule.gpuClass().name().equals(names.vendor())
                                && names.vendor().equals(rule.selection().vendor()));
    }

    // These come after all classes and give way silently, so that turning them on breaks no class.
    private void addAliases(ClassDefinition rule, VendorNames names, Map<String, String> rivals) {
        GpuClassResult outcome = requireNonNull(outcomes.get(names.gpuClass()));
        List<GpuResource> own =
                outcome.offers().stream().filter(offer -> offer.alias() == null).toList();
        Optional<String> rivalClass = names.deviceClasses().rivalAmong(foreignDeviceClasses);
        List<GpuResource> aliases = Stream.concat(
                        names.aliasesOf(rule, own, rivals),
                        rivalClass.isEmpty() ? names.deviceClasses().offers(rule, own, names.vendor()) : Stream.empty())
                .filter(alias -> objection(alias).isEmpty() && isOfVendorsGpus(alias))
                .toList();
        outcomes.put(names.gpuClass(), extended(outcome, aliases, rivalClass.orElse(null)));
    }

    private boolean isOfVendorsGpus(GpuResource alias) {
        return !(alias.shape() instanceof Shape.OfProfile shape)
                || fleet.stream()
                        .filter(gpu -> alias.suits(gpu) && alias.selection().covers(gpu))
                        .flatMap(gpu -> gpu.capabilities().profiles().stream())
                        .anyMatch(profile -> profile.name().equals(shape.profile()));
    }

    private GpuClassResult add(GPUClass gpuClass) {
        ClassDefinition rule;
        try {
            rule = GpuClassReader.read(gpuClass, defaultVendors);
            ReclaimPolicy.read(gpuClass).ifPresent(policy -> reclaimPolicies.put(policy.gpuClass(), policy));
        } catch (InvalidClassException e) {
            return new GpuClassResult(0, List.of(), new Problem(Reason.INVALID, String.valueOf(e.getMessage())), null);
        }
        List<Gpu> gpus = fleet.stream().filter(rule.selection()::covers).toList();
        Optional<Problem> crowded = mark(gpus, rule.selection());
        if (crowded.isPresent()) {
            return new GpuClassResult(gpus.size(), List.of(), crowded.get(), null);
        }
        List<Problem> problems = new ArrayList<>();
        offers.values().forEach(older -> shadowing(rule, older).ifPresent(problems::add));
        List<GpuResource> wanted = rule.offers(gpus);
        tooLong(wanted).ifPresent(problems::add);
        List<GpuResource> granted = new ArrayList<>();
        for (GpuResource offer : wanted.stream().filter(CatalogPlanner::fits).toList()) {
            objection(offer).ifPresentOrElse(problems::add, () -> granted.add(offer));
        }
        granted.forEach(offer -> offers.put(offer.name(), offer));
        rules.add(rule);
        if (granted.stream()
                .allMatch(offer ->
                        gpus.stream().allMatch(gpu -> offer.on(gpu, features).isEmpty()))) {
            problems.add(Shortage.explain(rule, gpus, fleet, features, classNames));
        }
        List<String> vendors = Stream.concat(
                        rule.selection().vendors().stream(), gpus.stream().map(Gpu::vendor))
                .distinct()
                .sorted()
                .toList();
        return new GpuClassResult(
                gpus.size(),
                vendors,
                granted,
                problems.isEmpty() ? null : problems.getFirst(),
                missingGates(rule),
                null);
    }

    private Optional<Problem> mark(List<Gpu> gpus, Selection selection) {
        if (!selection.needsToken()) {
            return Optional.empty();
        }
        for (Gpu gpu : gpus) {
            Set<Selection> present = selectionsByGpu.getOrDefault(gpu.name(), Set.of());
            if (present.size() == Selection.MAX_PER_GPU && !present.contains(selection)) {
                return Optional.of(new Problem(
                        Reason.TOO_MANY_CLASSES,
                        ("GPU %s is already in classes with %d different selections, which is the limit; classes with"
                                        + " the same vendor, selector, names and requirements count as one")
                                .formatted(gpu.name(), Selection.MAX_PER_GPU)));
            }
        }
        gpus.forEach(gpu -> selectionsByGpu
                .computeIfAbsent(gpu.name(), _ -> new HashSet<>())
                .add(selection));
        return Optional.empty();
    }

    private static boolean fits(GpuResource offer) {
        return offer.name().length() <= DnsNames.MAX_LABEL;
    }

    private static Optional<Problem> tooLong(List<GpuResource> wanted) {
        return wanted.stream()
                .filter(offer -> !fits(offer))
                .map(GpuResource::name)
                .max(Comparator.comparingInt(String::length))
                .map(name -> new Problem(
                        Reason.NAME_TOO_LONG,
                        "the name %s has %d characters and a resource name may have %d; shorten the class's name by %d"
                                .formatted(
                                        name, name.length(), DnsNames.MAX_LABEL, name.length() - DnsNames.MAX_LABEL)));
    }

    private Optional<Problem> objection(GpuResource offer) {
        String name = offer.name();
        if (foreignDeviceClasses.contains(name)) {
            return Optional.of(new Problem(
                    Reason.NAME_CONFLICT,
                    "a DeviceClass named %s exists that Kerf did not make; delete it or rename this class"
                            .formatted(name)));
        }
        return rules.stream()
                .filter(older -> reserves(older, name))
                .findFirst()
                .map(older -> conflict(name, older.gpuClass().name()));
    }

    private static Optional<Problem> shadowing(ClassDefinition rule, GpuResource older) {
        return reserves(rule, older.name())
                ? Optional.of(conflict(older.name(), older.gpuClass().name()))
                : Optional.empty();
    }

    // A multi-resource class reserves the names of all profiles, so that a conflict shows now rather than when a new
    // GPU arrives.
    private static boolean reserves(ClassDefinition rule, String name) {
        return rule.offerNamed(name).filter(offer -> offer.name().equals(name)).isPresent();
    }

    private static Problem conflict(String name, String otherClass) {
        return new Problem(
                Reason.NAME_CONFLICT,
                "the name %s belongs to GPUClass %s; rename this class, or use that name as it is"
                        .formatted(name, otherClass));
    }

    private @Nullable String missingGates(ClassDefinition rule) {
        List<String> losses = new ArrayList<>();
        if (rule.offersPartitions()
                && !features.cutsOnDemand()
                && !rule.selection().coversOnlyUniformGpus(fleet)) {
            losses.add("partitions are cut on demand only with the feature gate %s; those that exist are offered"
                    .formatted(Gate.PARTITIONABLE_DEVICES));
        }
        if (rule.offersShares() && !features.shares()) {
            losses.add(features.whyNoShares());
        }
        return losses.isEmpty() ? null : String.join("; ", losses);
    }
}

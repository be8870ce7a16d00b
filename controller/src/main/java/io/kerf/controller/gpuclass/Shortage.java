package io.kerf.controller.gpuclass;

import io.kerf.api.Names;
import io.kerf.api.device.Profile;
import io.kerf.api.device.Strategy;
import io.kerf.controller.gpuclass.GpuClassResult.Problem;
import io.kerf.controller.gpuclass.GpuClassResult.Reason;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.Features.Gate;
import io.kerf.controller.snapshot.Gpu;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Says why a valid class has nothing to give, and what there is instead. */
final class Shortage {
    private Shortage() {}

    /** {@code classNames} are those of all GPUClasses. */
    static Problem explain(
            ClassDefinition rule, List<Gpu> gpus, List<Gpu> fleet, Features features, Set<String> classNames) {
        return shareTooSmall(rule, fleet, features)
                .or(() -> gpus.isEmpty() ? otherVendors(rule, fleet, classNames) : Optional.empty())
                .orElseGet(() -> lackOfHardware(rule, gpus, fleet, features));
    }

    /** The class would have GPUs, were they of a default vendor. */
    private static Optional<Problem> otherVendors(ClassDefinition rule, List<Gpu> fleet, Set<String> classNames) {
        String choices = fleet.stream()
                .filter(rule.selection().withAnyVendor()::covers)
                .map(Gpu::vendor)
                .distinct()
                .sorted()
                .map(vendor -> classNames.contains(vendor)
                        ? "for those of %s, ask for %s%s".formatted(vendor, Names.RESOURCE_PREFIX, vendor)
                        : "those of %1$s need a GPUClass with vendor: %1$s".formatted(vendor))
                .collect(Collectors.joining("; "));
        return choices.isEmpty()
                ? Optional.empty()
                : Optional.of(new Problem(
                        Reason.OTHER_VENDORS,
                        "GPUClass %s covers only GPUs of %s; %s"
                                .formatted(
                                        rule.gpuClass().name(),
                                        String.join(" and ", rule.selection().vendors()),
                                        choices)));
    }

    /** Some device has the class's minimum of memory, but no share of one does. */
    private static Optional<Problem> shareTooSmall(ClassDefinition rule, List<Gpu> fleet, Features features) {
        if (!(rule instanceof ClassDefinition.Single(GpuResource offer))) {
            return Optional.empty();
        }
        int percent = Optional.ofNullable(offer.share()).map(ShareSpec::percent).orElse(100);
        long neededMiB = switch (offer.shape()) {
            case Shape.Whole _, Shape.Any _ -> offer.selection().minMemoryMiB();
            case Shape.OfProfile(var _, long least) -> least;
            case Shape.AtLeast(long least) -> least;
            case Shape.Smallest(long least, var _, var _) -> least;
        };
        long minimumMiB = neededMiB * percent / 100;
        Selection gpus = offer.selection().withAnyMemory();
        Shape shape = offer.shape().withMinMemory(minimumMiB);
        return fleet.stream()
                .filter(gpus::covers)
                .flatMap(gpu -> gpu.potentialDevices(features).stream()
                        .filter(device -> shape.matches(gpu, device))
                        .map(gpu::memoryMiB))
                .max(Long::compare)
                .filter(largest -> minimumMiB <= largest && largest < neededMiB)
                .map(largest -> new Problem(
                        Reason.SHARE_TOO_SMALL,
                        ("a share of %d percent has at most %dMi, of a device with %dMi, and spec.requirements.minMemory"
                                        + " is %dMi; set spec.sharing.percent to %d or more, or lower minMemory")
                                .formatted(
                                        percent,
                                        largest * percent / 100,
                                        largest,
                                        minimumMiB,
                                        Math.ceilDiv(minimumMiB * 100, largest))));
    }

    private static Problem lackOfHardware(ClassDefinition rule, List<Gpu> gpus, List<Gpu> fleet, Features features) {
        if (fleet.isEmpty()) {
            return new Problem(Reason.NO_MATCHING_GPUS, "no node has a GPU that Kerf serves yet");
        }
        if (gpus.isEmpty()) {
            return new Problem(
                    Reason.NO_MATCHING_GPUS,
                    "no GPU matches its vendor, selector, names and requirements; the cluster has: "
                            + Choices.of(fleet.stream().map(Shortage::describe).toList()));
        }
        if (gpus.stream().allMatch(gpu -> gpu.capabilities().onlyPassesThrough())) {
            return new Problem(
                    Reason.NO_MATCHING_DEVICES,
                    "its GPUs are bound to vfio-pci, and so serve only a class that offers VFIO without Whole");
        }
        if (rule.offersShares() && !features.shares()) {
            return new Problem(Reason.NO_MATCHING_DEVICES, features.whyNoShares());
        }
        Strategy strategy = rule.offers(gpus).stream()
                .findFirst()
                .map(GpuResource::strategy)
                .orElse(null);
        if (strategy != null
                && gpus.stream()
                        .noneMatch(gpu -> gpu.capabilities().strategies().contains(strategy))) {
            return new Problem(Reason.NO_MATCHING_DEVICES, "none of its GPUs can be shared by " + strategy);
        }
        if (rule instanceof ClassDefinition.Single(GpuResource offer)
                && offer.shape() instanceof Shape.Smallest shape) {
            return new Problem(
                    Reason.NO_MATCHING_DEVICES,
                    "none of its GPUs has %dMi; they are: %s"
                            .formatted(
                                    shape.minMemoryMiB(),
                                    Choices.of(gpus.stream()
                                            .map(Shortage::describe)
                                            .toList())));
        }
        if (rule.offers(gpus).stream().anyMatch(GpuResource::requiresMemoryCap)
                && gpus.stream().allMatch(gpu -> gpu.capabilities().driverMemoryCap() == null)) {
            return new Problem(
                    Reason.NO_MATCHING_DEVICES,
                    "spec.memoryCap is Required, and the driver of none of its GPUs can cap a share; NVIDIA's can from version 615, with cgroup v2");
        }
        if (rule.selection().coversOnlyUniformGpus(gpus)) {
            return new Problem(
                    Reason.NO_MATCHING_DEVICES,
                    "none of its GPUs gives such a device in its present mode, which a node's layout sets; see kubectl get physicalgpus");
        }
        List<Profile> profiles = gpus.stream()
                .flatMap(gpu -> gpu.capabilities().profiles().stream())
                .toList();
        return new Problem(Reason.NO_MATCHING_DEVICES, lackOfPartitions(rule, profiles, features));
    }

    private static String lackOfPartitions(ClassDefinition rule, List<Profile> profiles, Features features) {
        if (profiles.isEmpty()) {
            return "none of its GPUs can be partitioned";
        }
        Shape shape =
                rule instanceof ClassDefinition.Single single ? single.offer().shape() : new Shape.Whole();
        String wanted = switch (shape) {
            case Shape.OfProfile(var name, long least)
            when profiles.stream().noneMatch(each -> each.name().equals(name) && each.memoryMiB() >= least) ->
                "the profile " + name + (least > 0 ? " with " + least + "Mi" : "");
            case Shape.AtLeast(long least)
            when profiles.stream().noneMatch(each -> each.memoryMiB() >= least) -> "a profile with " + least + "Mi";
            default -> null;
        };
        if (wanted == null) {
            return "no such partition exists"
                    + (features.cutsOnDemand()
                            ? ""
                            : ", and none is cut on demand while the feature gate %s is off"
                                    .formatted(Gate.PARTITIONABLE_DEVICES));
        }
        return "none of its GPUs has %s; they have: %s"
                .formatted(
                        wanted,
                        Choices.of(profiles.stream()
                                .map(each -> "%s (%dMi)".formatted(each.name(), each.memoryMiB()))
                                .toList()));
    }

    private static String describe(Gpu gpu) {
        String generation = gpu.capabilities().computeCapability() == null
                ? "no compute capability"
                : "compute capability " + gpu.computeCapability();
        return "%s (vendor %s, %dMi, %s)"
                .formatted(
                        gpu.capabilities().productName(),
                        gpu.vendor(),
                        gpu.capabilities().memoryMiB(),
                        generation);
    }
}

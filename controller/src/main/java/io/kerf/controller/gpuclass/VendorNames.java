package io.kerf.controller.gpuclass;

import io.kerf.api.Names;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Strategy;
import io.kerf.api.state.Capacity;
import io.kerf.controller.snapshot.StaleResourceNames.Devices;
import io.kerf.kube.config.VfioOffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The resource names of a vendor's device plugin, which stand for that vendor's GPUs in one GPUClass. Each is an offer
 * with a DeviceClass of its own, since a DeviceClass has room for one resource name.
 *
 * @param gpu the name of a whole GPU
 * @param partitionPrefix followed by a profile, the name of a partition; empty where the vendor has a {@link #single} name
 * @param replicas how many time-sliced shares a GPU has under the name {@link #shared}
 */
public record VendorNames(
        String gpuClass,
        String vendor,
        String gpu,
        String partitionPrefix,
        int replicas,
        VendorDeviceClasses deviceClasses) {
    public static final VendorNames NONE = new VendorNames("", "", "", "", 1);

    /** Set to {@code true} on a namespace, it has the chart send pods with these names to the webhook. */
    public static final String NAMESPACE_LABEL = Names.DRIVER + "/vendor-names";

    public VendorNames(String gpuClass, String vendor, String gpu, String partitionPrefix, int replicas) {
        this(gpuClass, vendor, gpu, partitionPrefix, replicas, VendorDeviceClasses.NONE);
    }

    /** The name of a replica of a whole GPU. */
    public String shared() {
        return gpu + ".shared";
    }

    /**
     * The one name of a plugin that gives whole GPUs and partitions alike. Kerf takes no notice of such a name until it
     * has GPUs of that vendor.
     */
    public static VendorNames single(String vendor, String resource) {
        return new VendorNames(DefaultClass.NAME, vendor, resource, "", 1);
    }

    public boolean isSingle() {
        return partitionPrefix.isEmpty();
    }

    public boolean covers(String resource) {
        return resource.equals(gpu)
                || (!isSingle() && (resource.equals(shared()) || resource.startsWith(partitionPrefix)));
    }

    /** Where the default class leaves the vendor out, the class that is named after the vendor stands in for it. */
    VendorNames under(VendorSettings vendors) {
        return gpuClass.equals(DefaultClass.NAME) && !vendors.isDefault(vendor)
                ? new VendorNames(vendor, vendor, gpu, partitionPrefix, replicas, deviceClasses)
                : this;
    }

    /** The exclusive devices that a resource stands for, if it is one of these names. */
    Optional<Devices> devicesOf(String resource) {
        if (resource.equals(gpu)) {
            return Optional.of(isSingle() ? new Devices.All(vendor) : new Devices.OfProfile(vendor, null));
        }
        return profileOf(resource).map(profile -> new Devices.OfProfile(vendor, profile));
    }

    /** The profile in the name of a partition, spelt in any known way. */
    Optional<ProfileName> profileOf(String resource) {
        return !isSingle() && resource.startsWith(partitionPrefix)
                ? ProfileName.parse(resource.substring(partitionPrefix.length()))
                : Optional.empty();
    }

    /** A plus sign does not fit a resource name. */
    String resourceOf(ProfileName profile) {
        return partitionPrefix + profile.toString().replace('+', '.');
    }

    /** The names that a class has, given its own offers. */
    Stream<GpuResource> aliasesOf(ClassDefinition rule, List<GpuResource> granted, Map<String, String> rivals) {
        if (!isSingle()) {
            return granted.stream().flatMap(offer -> aliasOf(offer, rivals).stream());
        }
        return granted.stream()
                .filter(offer -> offer.share() == null && offer.vfio() != VfioOffer.Mode.ALWAYS)
                .findFirst()
                .map(offer -> alias(offer, exclusiveShape(rule, offer), "gpu", gpu, rivals))
                .stream();
    }

    /** All of a class's exclusive devices, of which the offer is the first. */
    private static Shape exclusiveShape(ClassDefinition rule, GpuResource first) {
        if (rule instanceof ClassDefinition.MultiResource all && all.offersPartitions()) {
            return all.offersWhole() ? new Shape.Any() : new Shape.AtLeast(0);
        }
        return first.shape();
    }

    /**
     * The offer under the vendor's name, if it has one. The DeviceClass is named alike whichever GPUClass is behind it,
     * so that quotas on it last.
     *
     * @param rivals the DeviceClasses that Kerf did not make, by their resource names
     */
    Optional<GpuResource> aliasOf(GpuResource offer, Map<String, String> rivals) {
        if (offer.strategy() == Strategy.TIME_SLICING && offer.isByPercent() && offer.shape() instanceof Shape.Whole) {
            return Optional.of(alias(offer, offer.shape(), "gpu-shared", shared(), rivals));
        }
        if (offer.share() != null || offer.vfio() == VfioOffer.Mode.ALWAYS) {
            return Optional.empty();
        }
        return switch (offer.shape()) {
            case Shape.Whole _ -> Optional.of(alias(offer, offer.shape(), "gpu", gpu, rivals));
            case Shape.OfProfile each ->
                Optional.of(alias(
                        offer, offer.shape(), "gpu-" + each.profile().token(), resourceOf(each.profile()), rivals));
            case Shape.AtLeast _, Shape.Smallest _, Shape.Any _ -> Optional.empty();
        };
    }

    private GpuResource alias(
            GpuResource offer, Shape shape, String name, String resource, Map<String, String> rivals) {
        return new GpuResource(
                vendor + "." + name,
                offer.gpuClass(),
                offer.selection(),
                shape,
                offer.share() == null ? null : offer.share().withPercent(Capacity.WHOLE_PERCENT / replicas),
                VfioOffer.Mode.NEVER,
                new GpuResource.Alias(resource, vendor, rivals.get(resource)),
                false);
    }
}

package io.kerf.doctor.check;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceAttribute;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.MemoryCap;
import io.kerf.api.device.Profile;
import io.kerf.api.device.Strategy;
import io.kerf.controller.gpuclass.CatalogPlanner;
import io.kerf.controller.gpuclass.DeviceClasses;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.HandWrittenClasses;
import io.kerf.controller.gpuclass.Shape;
import io.kerf.controller.gpuclass.ShareSpec;
import io.kerf.controller.gpuclass.VendorSettings;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.doctor.check.PodRequest.ByClaim;
import io.kerf.doctor.check.PodRequest.ShareCaps;
import io.kerf.kube.config.VfioOffer;
import io.kerf.kube.v1alpha1.GPUClass;
import io.kerf.kube.v1alpha1.GPUClassStatus;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The claims by which a pod could have each of a node's published devices, through the cluster's own GPUClasses. */
final class ClaimRequests {
    /** What the cluster's gates hold back is in no slice, and in no class's status. */
    private static final Features ALL_GATES = new Features(34, 0, EnumSet.allOf(Features.Gate.class));

    /** Leaves the other half free, so that only the limit can refuse an allocation beyond it. */
    private static final int MPS_PERCENT = 50;

    private ClaimRequests() {}

    static List<PodRequest> of(List<GPUClass> classes, List<Gpu> gpus, List<Device> published) {
        List<GpuResource> offers = offers(classes, gpus);
        List<PodRequest> requests = new ArrayList<>();
        for (Device each : published) {
            Optional<DeviceName> name = DeviceName.parse(each.getName());
            for (Gpu gpu : gpus) {
                if (name.isPresent() && name.get().hardware().card().equals(gpu.address())) {
                    var device = new NodeDevice(gpu, name.get());
                    offers.stream()
                            .filter(offer -> serves(offer, device) && coversVendor(classes, offer, gpu))
                            .forEach(offer -> requests.add(request(offer, device, each)));
                }
            }
        }
        return requests;
    }

    private static List<GpuResource> offers(List<GPUClass> classes, List<Gpu> gpus) {
        Set<String> made = classes.stream()
                .filter(each -> each.getStatus() != null)
                .flatMap(each -> each.getStatus().resources().stream())
                .map(GPUClassStatus.Resource::deviceClassName)
                .collect(Collectors.toSet());
        return CatalogPlanner.plan(classes, gpus, HandWrittenClasses.NONE, ALL_GATES, VendorSettings.NONE)
                .offers()
                .stream()
                .filter(offer -> made.contains(offer.name()) && offer.vfio() != VfioOffer.Mode.ALWAYS)
                // Those that choose by size have no device of their own, and may turn away the one that is to be
                // checked.
                .filter(offer -> !offer.byMemory() && !(offer.shape() instanceof Shape.Smallest))
                .sorted(Comparator.comparing(GpuResource::name))
                .toList();
    }

    /** Only its status tells which vendors a class covers if it chooses none. */
    private static boolean coversVendor(List<GPUClass> classes, GpuResource offer, Gpu gpu) {
        return classes.stream()
                .filter(each ->
                        each.getMetadata().getName().equals(offer.gpuClass().name()))
                .map(each -> each.getStatus().vendors())
                .allMatch(vendors -> vendors.isEmpty() || vendors.contains(gpu.vendor()));
    }

    private static boolean serves(GpuResource offer, NodeDevice device) {
        return offer.strategy() == device.name().strategy()
                && offer.suits(device.gpu())
                && offer.selection().covers(device.gpu())
                && offer.shape().matches(device.gpu(), device.name().hardware());
    }

    /** A share takes all of one of the device's capacities where its class allows, so that no other pod joins it. */
    private static PodRequest request(GpuResource offer, NodeDevice device, Device published) {
        ShareSpec share = offer.share();
        Map<String, Integer> capacity = new HashMap<>();
        int percent = 100;
        int threads = 100;
        int allParts = 100;
        if (share != null) {
            boolean mps = share.strategy() == Strategy.MPS;
            percent = requireNonNullElse(share.percent(), mps ? MPS_PERCENT : 100);
            threads = Math.min(percent, requireNonNullElse(share.threadPercent(), 100));
            capacity.put(DeviceName.SHARE_PERCENT, percent);
            if (mps) {
                int clients = device.gpu()
                        .capabilities()
                        .mpsClientsOf(device.name().hardware().slot());
                capacity.put(DeviceName.MPS_CLIENTS, Math.max(1, clients));
            } else if (device.gpu().memoryCap(device.name()) == MemoryCap.DRIVER) {
                // Asking by memory brings the cap. Half leaves room for an allocation beyond it.
                allParts = 200;
                capacity.put(DeviceName.MEMORY, Math.toIntExact(device.memoryMiB() * percent / allParts));
            }
        }
        return new PodRequest(
                new ByClaim(offer.name(), selector(device, published), capacity),
                share == null ? List.of(device) : alike(device),
                new ShareCaps(threads, percent, allParts),
                share != null && share.interval() != null);
    }

    private static String selector(NodeDevice device, Device published) {
        DeviceAttribute ordinal = published.getAttributes().get("ordinal");
        return "%1$s.pciAddress == \"%2$s\" && %1$s.migProfile == \"%3$s\" && %1$s.ordinal == %4$d"
                .formatted(
                        DeviceClasses.ATTRIBUTES,
                        device.gpu().address(),
                        device.profile().map(Profile::name).map(String::valueOf).orElse(""),
                        ordinal == null ? -1 : ordinal.getInt());
    }

    /** No attribute tells apart the shares of one profile on one GPU. */
    private static List<NodeDevice> alike(NodeDevice share) {
        List<NodeDevice> alike = share.gpu().availableDevices(ALL_GATES).stream()
                .map(id -> new NodeDevice(
                        share.gpu(), new DeviceName(id, share.name().strategy())))
                .filter(other -> other.profile().equals(share.profile()))
                .toList();
        return alike.isEmpty() ? List.of(share) : alike;
    }
}

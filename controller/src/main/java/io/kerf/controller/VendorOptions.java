package io.kerf.controller;

import io.kerf.controller.admission.nvidia.NvidiaClaims;
import io.kerf.controller.gpuclass.VendorDeviceClasses;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.gpuclass.VendorSettings;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Option;

/** The {@link VendorSettings}. */
final class VendorOptions {
    @Option(names = "--adapters", split = ",", description = "The vendors that have an adapter.")
    List<String> adapters = new ArrayList<>();

    @Option(
            names = "--default-vendors",
            split = ",",
            description = "Those that a class covers if it chooses none. Default: all.")
    private List<String> defaults = new ArrayList<>();

    @Option(names = "--keep-earlier-vendors", description = "Adds those whose GPUs an earlier release served.")
    private boolean keepsEarlier;

    @Option(names = "--new-vendors", split = ",", description = "Those that no earlier release can have served.")
    private List<String> newVendors = new ArrayList<>();

    @Option(
            names = "--vendor-classes",
            description = "Gives each other vendor a GPUClass like gpu, under its own name.")
    boolean makesClasses;

    @Option(
            names = "--vendor-resource",
            description = "VENDOR=NAME: serves a plugin's one name for GPUs and partitions.")
    private Map<String, String> singleNames = new LinkedHashMap<>();

    @Option(
            names = "--kueue-counts-sidecars",
            description = "Lets a queued pod's sidecar and container ask by such a name.")
    boolean kueueCountsSidecars;

    @ArgGroup(exclusive = false)
    private Primary primary = new Primary();

    /** The PhysicalGPUs of the others may look old, as after an uninstall that left them. */
    List<String> mayBeEarlier() {
        return adapters.stream().filter(vendor -> !newVendors.contains(vendor)).toList();
    }

    VendorSettings settings(List<String> earlierVendors) {
        Set<String> all = new HashSet<>(defaults);
        if (keepsEarlier) {
            all.addAll(earlierVendors);
        }
        List<VendorNames> names = new ArrayList<>(primary.names());
        singleNames.forEach((vendor, resource) -> names.add(VendorNames.single(vendor, resource)));
        return new VendorSettings(Set.copyOf(all), List.copyOf(names));
    }

    /** All of the required options, or none. */
    private static final class Primary {
        @Option(
                names = "--vendor",
                required = true,
                description = "The vendor whose own resource names are served too.")
        private String vendor = "";

        @Option(names = "--vendor-card", required = true, description = "Its name for a whole GPU.")
        private String card = "";

        @Option(
                names = "--vendor-partition-prefix",
                required = true,
                description = "How its names for partitions begin.")
        private String partitionPrefix = "";

        @Option(names = "--vendor-class", required = true, description = "The GPUClass whose GPUs they stand for.")
        private String gpuClass = "";

        @Option(
                names = "--vendor-replicas",
                defaultValue = "4",
                description = "How many replicas a time-sliced GPU has.")
        private int replicas = 1;

        @Option(names = "--nvidia-device-classes", description = "Also makes the DeviceClasses of NVIDIA's DRA driver.")
        private boolean nvidiaDeviceClasses;

        List<VendorNames> names() {
            VendorDeviceClasses deviceClasses =
                    nvidiaDeviceClasses ? NvidiaClaims.DEVICE_CLASSES : VendorDeviceClasses.NONE;
            return vendor.isEmpty()
                    ? List.of()
                    : List.of(new VendorNames(gpuClass, vendor, card, partitionPrefix, replicas, deviceClasses));
        }
    }
}

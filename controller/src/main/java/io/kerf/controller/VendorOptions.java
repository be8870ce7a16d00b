package io.kerf.controller;

import io.kerf.controller.gpuclass.VendorNames;
import picocli.CommandLine.Option;

/** The {@link VendorNames}: all four options, or none. */
final class VendorOptions {
    @Option(names = "--vendor", required = true, description = "The vendor whose own resource names are served too.")
    private String vendor = "";

    @Option(names = "--vendor-card", required = true, description = "Its name for a whole GPU.")
    private String card = "";

    @Option(names = "--vendor-partition-prefix", required = true, description = "How its names for partitions begin.")
    private String partitionPrefix = "";

    @Option(names = "--vendor-class", required = true, description = "The GPUClass whose GPUs they stand for.")
    private String gpuClass = "";

    VendorNames names() {
        return vendor.isEmpty() ? VendorNames.NONE : new VendorNames(gpuClass, vendor, card, partitionPrefix);
    }
}

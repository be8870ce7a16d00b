package io.kerf.contract.wire;

import static io.kerf.contract.wire.Fields.matching;
import static io.kerf.contract.wire.Fields.require;

import io.kerf.api.adapter.PciFilter;
import io.kerf.api.adapter.Vendor;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Whose GPUs an adapter serves. */
public final class VendorMessages {
    /** It goes into labels, the name of a DaemonSet and the path of a socket. */
    private static final Pattern NAME = Pattern.compile("[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?");

    static final Pattern PCI_ID = Pattern.compile("[0-9a-f]{4}");

    private VendorMessages() {}

    public static V1.DescribeResponse write(Vendor vendor) {
        return V1.DescribeResponse.newBuilder()
                .setVendor(vendor.name())
                .setPciVendorId(vendor.pciId())
                .addAllPciDeviceIds(vendor.pciFilter().deviceIds())
                .addAllPciClasses(vendor.pciFilter().classes())
                .build();
    }

    /** Rivals, pause marks and the rest of the vendor's entry are not on the wire, since the node needs them while the adapter is away. */
    public static Vendor read(V1.DescribeResponse message) {
        return new Vendor(
                name(message.getVendor()),
                pciId(message.getPciVendorId()),
                List.of(),
                List.of(),
                Map.of(),
                pciFilter(message.getPciDeviceIdsList(), message.getPciClassesList()));
    }

    public static String name(String text) {
        return matching("the vendor's name", text, NAME, "at most 40 lower-case letters, digits and inner dashes");
    }

    public static String pciId(String text) {
        return hexadecimal("the PCI vendor id", text);
    }

    public static PciFilter pciFilter(List<String> deviceIds, List<String> classes) {
        deviceIds.forEach(id -> hexadecimal("the PCI device id", id));
        for (String code : classes) {
            require(
                    PciFilter.ALL.matches("", hexadecimal("the PCI class", code)),
                    "the PCI class %s is neither a display controller's (03) nor an accelerator's (12)"
                            .formatted(code));
        }
        return new PciFilter(deviceIds, classes);
    }

    private static String hexadecimal(String field, String text) {
        return matching(field, text, PCI_ID, "four hexadecimal digits in lower case");
    }
}

package io.kerf.api.adapter;

import java.util.List;
import java.util.Map;

/**
 * Whose GPUs an adapter serves, and how to tell that something else serves them already.
 *
 * @param name in lower case, such as {@code nvidia}
 * @param pciId four hexadecimal digits in lower case
 * @param rivalResources prefixes of the extended resources under which device plugins advertise these GPUs
 * @param rivalDrivers the other DRA drivers for these GPUs
 * @param pauseMarks Node labels by which the vendor's operator asks the driver's clients to let go, each with the text
 *     that its value then contains
 * @param pciFilter which of the vendor's GPUs are the adapter's
 * @param rivalImages how the image repositories of those plugins and drivers end, which tells their pods before they
 *     register
 */
public record Vendor(
        String name,
        String pciId,
        List<String> rivalResources,
        List<String> rivalDrivers,
        Map<String, String> pauseMarks,
        PciFilter pciFilter,
        List<String> rivalImages) {

    public Vendor(
            String name,
            String pciId,
            List<String> rivalResources,
            List<String> rivalDrivers,
            Map<String, String> pauseMarks,
            PciFilter pciFilter) {
        this(name, pciId, rivalResources, rivalDrivers, pauseMarks, pciFilter, List.of());
    }

    /** For an adapter that serves all of the vendor's GPUs. */
    public Vendor(
            String name,
            String pciId,
            List<String> rivalResources,
            List<String> rivalDrivers,
            Map<String, String> pauseMarks) {
        this(name, pciId, rivalResources, rivalDrivers, pauseMarks, PciFilter.ALL);
    }
}

package io.kerf.adapter.metax;

import io.kerf.adapter.metax.mxsml.Device;
import io.kerf.adapter.metax.mxsml.Device.Identity;
import io.kerf.adapter.metax.mxsml.Mxsml;
import io.kerf.adapter.metax.mxsml.MxsmlException;
import io.kerf.api.device.PciAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The GPUs that an open library knows. It is taken once, so that no later call about a GPU touches a neighbour.
 *
 * @param failures why the devices that gave no address did not
 */
record MetaxDevices(Map<PciAddress, Member> byAddress, List<String> failures) {
    /**
     * A GPU, with what the library says of it in company.
     *
     * @param linkGroup the address of the first GPU on its MetaXLink, or its own
     */
    record Member(Device device, Identity identity, String linkGroup, boolean libraryMakesSgpus) {}

    static MetaxDevices of(Mxsml library) throws MxsmlException {
        SortedMap<PciAddress, Member> byAddress = new TreeMap<>();
        List<String> failures = new ArrayList<>();
        for (Device device : library.devices()) {
            try {
                Identity identity = device.identity();
                PciAddress address = PciAddress.parse(identity.address());
                String linkGroup = byAddress.values().stream()
                        .filter(earlier -> linked(device, earlier.device()))
                        .map(Member::linkGroup)
                        .findFirst()
                        .orElse(address.dashed());
                byAddress.put(address, new Member(device, identity, linkGroup, library.makesSgpus()));
            } catch (MxsmlException | IllegalArgumentException e) {
                failures.add("device %d: %s".formatted(device.id(), e.getMessage()));
            }
        }
        return new MetaxDevices(Map.copyOf(byAddress), List.copyOf(failures));
    }

    /** Links only order the scheduler's choices, so one that cannot be read is not worth a GPU. */
    private static boolean linked(Device one, Device other) {
        try {
            return one.hasMetaxLinkTo(other);
        } catch (MxsmlException unknown) {
            return false;
        }
    }
}

package io.kerf.adapter.nvidia;

import io.kerf.api.device.PciAddress;
import io.kerf.nvml.NvmlDevice.NvLink;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Which GPUs reach each other over NVLink.
 *
 * <p>Each GPU reports only its own links, since asking a neighbour could hang on it. That settles switches, bridges and
 * full meshes at once; a mesh with longer paths is settled once each of its GPUs has reported.
 */
final class LinkGroups {
    private static final String SWITCH = "nvswitch";

    /** For each GPU, itself and the far ends of its links. */
    private final Map<PciAddress, Set<String>> neighbourhoods = new HashMap<>();

    synchronized boolean knows(PciAddress address) {
        return neighbourhoods.containsKey(address);
    }

    /** A report proves nothing while links are down for now: in MIG mode, or until the fabric manager trains them. */
    synchronized void report(PciAddress address, boolean migEnabled, List<NvLink> links) {
        Set<String> ends = new HashSet<>(Set.of(address.dashed()));
        for (NvLink link : links) {
            switch (link) {
                case NvLink.ToSwitch() -> ends.add(SWITCH);
                case NvLink.ToDevice(String busId) ->
                    ends.add(PciAddress.parse(busId).dashed());
                case NvLink.Down() -> {}
            }
        }
        if (ends.size() > 1 || (links.isEmpty() && !migEnabled)) {
            neighbourhoods.put(address, ends);
        }
    }

    /** {@code nvswitch}, or else the lowest address in the group, which for a GPU without links is its own. */
    synchronized String groupOf(PciAddress address) {
        TreeSet<String> group = new TreeSet<>(Set.of(address.dashed()));
        int before;
        do {
            before = group.size();
            for (Set<String> ends : neighbourhoods.values()) {
                if (!Collections.disjoint(group, ends)) {
                    group.addAll(ends);
                }
            }
        } while (group.size() > before);
        return group.contains(SWITCH) ? SWITCH : group.first();
    }

    synchronized void forget() {
        neighbourhoods.clear();
    }
}

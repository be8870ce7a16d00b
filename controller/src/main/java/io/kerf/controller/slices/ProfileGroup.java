package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.kerf.api.device.DeviceName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;

/**
 * Devices that share a slice because they are of the same profiles and strategies. The scheduler keeps the order within
 * a slice, so a class of one profile is served in the order of all the node's GPUs, and that changes in a single write.
 *
 * @param members all that may ever be in the slice, the smallest first
 */
record ProfileGroup(List<SliceDevice> members) {
    static List<ProfileGroup> split(List<SliceDevice> potential, int mostDevices) {
        Map<String, List<SliceDevice>> byKind = potential.stream()
                .sorted(ExclusiveDevicePlanner.SMALLEST_FIRST)
                .collect(Collectors.groupingBy(ProfileGroup::kind, LinkedHashMap::new, Collectors.toList()));
        List<ProfileGroup> groups = new ArrayList<>();
        for (List<SliceDevice> kind : byKind.values()) {
            kind.stream().gather(Gatherers.windowFixed(mostDevices)).forEachOrdered(run -> {
                if (groups.isEmpty() || groups.getLast().members.size() + run.size() > mostDevices) {
                    groups.add(new ProfileGroup(new ArrayList<>()));
                }
                groups.getLast().members.addAll(run);
            });
        }
        return groups;
    }

    List<String> scope() {
        return members.stream().map(each -> each.name().toString()).toList();
    }

    List<Device> devices(List<SliceDevice> entries) {
        Set<DeviceName> names = members.stream().map(SliceDevice::name).collect(Collectors.toSet());
        return DeviceEncoder.of(
                entries.stream().filter(entry -> names.contains(entry.name())).toList());
    }

    private static String kind(SliceDevice device) {
        return device.name().strategy() + " " + SliceDevice.profileOf(device.id());
    }
}

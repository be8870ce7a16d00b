package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.kerf.api.Names;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.sharegate.ShareGate;
import io.kerf.controller.sharegate.ShareGateClock;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The shared devices that a share may have joined without waiting. Their slices record them, because a new leader finds
 * no claim for a share that the scheduler has yet to write.
 */
record OpenGates(Set<DeviceName> devices) {
    static final String ANNOTATION = Names.DRIVER + "/open-gates";

    static final OpenGates NONE = new OpenGates(Set.of());

    static OpenGates of(Occupancy occupancy) {
        return new OpenGates(occupancy.gates().entrySet().stream()
                .filter(gate -> gate.getValue().phase() != ShareGate.Phase.OPENING)
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet()));
    }

    static OpenGates of(List<ResourceSlice> stored) {
        return new OpenGates(PoolUpdate.words(stored, ANNOTATION)
                .flatMap(name -> DeviceName.parse(name).stream())
                .collect(Collectors.toSet()));
    }

    /** For the slice with this scope. */
    String annotation(List<String> scope) {
        return devices.stream()
                .map(DeviceName::toString)
                .filter(scope::contains)
                .sorted()
                .collect(Collectors.joining(" "));
    }

    /** As if the last share of each had just ended. Those that have claims open again at once. */
    ShareGateClock closingFrom(Instant now) {
        return ShareGateClock.EMPTY.after(
                devices.stream().collect(Collectors.toMap(device -> device, _ -> ShareGate.CLOSING)), now);
    }
}

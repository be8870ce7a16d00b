package io.kerf.controller.sharegate;

import io.kerf.api.device.DeviceName;
import io.kerf.controller.snapshot.DeviceConflict;
import java.util.Map;
import java.util.Set;

/** What to do on one node. The refusals and grants, by claim UID, hold only once the slices show these gates. */
public record ShareDecision(
        Map<DeviceName, ShareGate> gates, Map<String, DeviceConflict> refusals, Set<String> grants) {}

package io.kerf.controller.sharegate;

import io.kerf.api.device.DeviceName;
import java.util.Map;
import java.util.Set;

/**
 * What to do on one node. The refusals and grants, by claim UID, hold only once the slices show these fences.
 *
 * @param refusals with the reason, which names no other claim
 */
public record ShareDecision(Map<DeviceName, ShareGate> fences, Map<String, String> refusals, Set<String> grants) {}

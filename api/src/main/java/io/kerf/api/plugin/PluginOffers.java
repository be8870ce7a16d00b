package io.kerf.api.plugin;

import io.kerf.api.device.DeviceId;
import java.util.List;

/** What a node's GPUs come to under a policy. */
public sealed interface PluginOffers {
    record Offered(List<Offer> offers) implements PluginOffers {}

    /** The policy does not suit the way in which the GPUs are cut. */
    record Impossible(String reason) implements PluginOffers {}

    /**
     * One GPU or partition under an extended resource's name.
     *
     * @param replicas 1 if it is not shared
     */
    record Offer(String resource, DeviceId device, String uuid, int replicas) {}
}

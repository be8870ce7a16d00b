package io.kerf.controller;

import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.controller.capacity.Amounts;
import io.kerf.controller.capacity.NodeAvailability;
import io.kerf.controller.capacity.Taken;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.resource.Claim;
import java.util.List;
import java.util.Map;

/** Claims, and what they leave of a node, for tests. */
public final class Stocks {
    private Stocks() {}

    public static Taken held(DeviceId device) {
        return new Taken(DeviceName.exclusive(device), Amounts.of(Map.of()));
    }

    public static Taken mps(DeviceId device, int percent) {
        return new Taken(new DeviceName(device, Strategy.MPS), new Amounts(percent, 0, 1));
    }

    public static NodeAvailability stock(List<Gpu> cards, Catalog catalog, Taken... taken) {
        return NodeAvailability.of(cards.getFirst().node(), cards, Map.of(), List.of(taken), catalog);
    }

    public static Claim claim(String yaml) {
        return new KubernetesSerialization().convertValue(Fixtures.yaml("---\n" + yaml), Claim.class);
    }
}

package io.kerf.controller.share;

import io.kerf.api.device.DeviceId;
import io.kerf.controller.cluster.AllocatedClaim;
import io.kerf.controller.cluster.AllocatedClaim.Standing;
import io.kerf.controller.cluster.AllocatedClaim.Use;
import io.kerf.controller.cluster.Features;
import io.kerf.controller.cluster.Gpu;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Finds the claims that the node will go on refusing, however often the kubelet asks. */
final class Stranded {
    private Stranded() {}

    /** The reason for each, by claim UID. */
    static Map<String, String> find(List<Gpu> cards, List<AllocatedClaim> tenants, Features features) {
        Set<String> prepared = Gpu.claimsHeldOn(cards);
        // A holder whose claim is gone is about to be released, so only those that are still allocated count.
        Load load = new Load(cards);
        tenants.stream()
                .filter(tenant -> prepared.contains(tenant.uid()))
                .forEach(tenant -> tenant.uses().forEach(load::add));

        Map<String, String> stranded = new HashMap<>();
        for (AllocatedClaim tenant : tenants) {
            if (tenant.standing() == Standing.FIRM && !prepared.contains(tenant.uid())) {
                tenant.uses().stream()
                        .flatMap(use -> objection(use, cards, load, features).stream())
                        .findFirst()
                        .ifPresent(reason -> stranded.put(tenant.uid(), reason));
            }
        }
        return stranded;
    }

    private static Optional<String> objection(Use use, List<Gpu> cards, Load load, Features features) {
        DeviceId hardware = use.device().hardware();
        // A GPU that is not ready may be so in a moment, as after a reboot.
        return cards.stream()
                .filter(gpu -> gpu.address().equals(hardware.card()) && gpu.ready())
                .findFirst()
                .flatMap(gpu -> gpu.availableDevices(features).contains(hardware)
                        ? load.objection(use)
                        : Optional.of("GPU %s can no longer give %s; its PhysicalGPU says why"
                                .formatted(gpu.name(), hardware)));
    }
}

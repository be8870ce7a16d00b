package io.kerf.controller.eviction;

import io.kerf.api.device.DeviceId;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.sharegate.Load;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.AllocatedClaim.Standing;
import io.kerf.controller.snapshot.AllocatedClaim.Use;
import io.kerf.controller.snapshot.Gpu;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Finds the claims that the node will go on refusing, however often the kubelet asks. */
public final class StrandedClaims {
    private StrandedClaims() {}

    /** The reason for each, by claim UID. */
    public static Map<String, String> find(List<Gpu> cards, List<AllocatedClaim> tenants, Features features) {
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

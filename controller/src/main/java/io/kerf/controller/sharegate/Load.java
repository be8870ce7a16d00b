package io.kerf.controller.sharegate;

import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Geometry;
import io.kerf.api.device.PciAddress;
import io.kerf.controller.snapshot.AllocatedClaim.Use;
import io.kerf.controller.snapshot.Gpu;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Some uses of a node's GPUs, and whether another would fit beside them. */
public final class Load {
    private static final int FULL = 100;

    private final Map<PciAddress, Geometry> geometries = new HashMap<>();
    private final List<Use> uses = new ArrayList<>();

    public Load(List<Gpu> cards) {
        cards.forEach(gpu -> geometries.put(gpu.address(), gpu.capabilities().geometry()));
    }

    public void add(Use use) {
        uses.add(use);
    }

    /** Adds all of them, or none and says why. */
    Optional<String> tryAdd(List<Use> wanted) {
        int before = uses.size();
        for (Use use : wanted) {
            Optional<String> objection = objection(use);
            if (objection.isPresent()) {
                uses.subList(before, uses.size()).clear();
                return objection;
            }
            uses.add(use);
        }
        return Optional.empty();
    }

    public Optional<String> objection(Use wanted) {
        DeviceName device = wanted.device();
        Geometry geometry = geometries.get(device.hardware().card());
        if (geometry == null) {
            return Optional.of("the GPU of %s is gone".formatted(device));
        }
        int percent = wanted.percent();
        for (Use use : uses) {
            if (device.excludes(use.device(), geometry)) {
                return Optional.of("%s overlaps %s, which is in use".formatted(device, use.device()));
            }
            percent += use.device().equals(device) ? use.percent() : 0;
        }
        return percent > FULL
                ? Optional.of("the shares of %s would add up to %d percent".formatted(device, percent))
                : Optional.empty();
    }
}

package io.kerf.node.plugin;

import static java.util.stream.Collectors.toSet;

import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Geometry;
import io.kerf.api.device.Strategy;
import io.kerf.api.plugin.PluginNames;
import io.kerf.api.plugin.PluginOffers;
import io.kerf.api.plugin.PluginOffers.Offer;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import io.kerf.node.pods.Assignment.FromPlugin;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Everything that the node lists to the kubelet. The kubelet knows only of the units that it has handed out itself, so
 * hardware that is held in any other way is listed as unhealthy until that holder has gone.
 *
 * @param units by resource name
 * @param problems what the administrator has to change before all GPUs are offered
 */
record Shelf(Map<String, List<Unit>> units, List<String> problems) {
    static final Shelf EMPTY = new Shelf(Map.of(), List.of());

    static Shelf of(List<Stock> stock, PluginPolicy policy, PluginOffers offered) {
        return switch (offered) {
            case PluginOffers.Offered(List<Offer> offers) -> of(stock, policy, offers);
            // GPUs change their layouts one after another.
            case PluginOffers.Impossible(String reason) ->
                stock.stream().noneMatch(Stock::changing) ? new Shelf(Map.of(), List.of(reason)) : EMPTY;
        };
    }

    private static Shelf of(List<Stock> stock, PluginPolicy policy, List<Offer> offers) {
        Map<String, List<Unit>> units = new TreeMap<>();
        List<String> problems = new ArrayList<>();
        for (Stock card : stock) {
            for (Offer offer : offers) {
                if (offer.device().card().equals(card.address())) {
                    Strategy strategy = offer.replicas() > 1 && policy.sharing() != null
                            ? policy.sharing().strategy()
                            : null;
                    var device = new DeviceName(offer.device(), strategy);
                    Optional<String> problem = problem(card, device, offer.replicas());
                    problem.ifPresent(problems::add);
                    units.computeIfAbsent(offer.resource(), _ -> new ArrayList<>())
                            .addAll(units(card, offer, device, problem.isEmpty()));
                }
            }
        }
        return new Shelf(units, problems);
    }

    private static Optional<String> problem(Stock card, DeviceName device, int replicas) {
        Capabilities capabilities = card.card().capabilities();
        DeviceId hardware = device.hardware();
        if (!card.ready()) {
            return Optional.empty();
        }
        if (hardware.slot() == null && card.card().partitioned()) {
            return Optional.of("GPU %s is partitioned, so it cannot be used whole; use the MIG strategy single or mixed"
                    .formatted(card.address()));
        }
        if (device.strategy() != null && !capabilities.strategies().contains(device.strategy())) {
            return Optional.of("GPU %s and its driver can share only by %s, not by %s"
                    .formatted(card.address(), capabilities.strategies(), device.strategy()));
        }
        int clients = capabilities.mpsClientsOf(hardware.slot());
        return device.strategy() == Strategy.MPS && replicas > clients
                ? Optional.of(
                        "MPS serves %d clients on %s, too few for %d replicas".formatted(clients, hardware, replicas))
                : Optional.empty();
    }

    private static List<Unit> units(Stock card, Offer offer, DeviceName device, boolean possible) {
        List<String> ids = offer.replicas() == 1
                ? List.of(offer.uuid())
                : IntStream.range(0, offer.replicas())
                        .mapToObj(number -> offer.uuid() + FromPlugin.REPLICA + number)
                        .toList();
        Set<String> own =
                ids.stream().map(id -> lease(card, offer, device, id).uid()).collect(toSet());
        boolean healthy = possible && card.ready() && isClear(card, device, own);
        return ids.stream()
                .map(id -> new Unit(
                        id,
                        lease(card, offer, device, id),
                        card.linkGroup(),
                        card.card().pci().numaNode(),
                        healthy))
                .toList();
    }

    private static Lease lease(Stock card, Offer offer, DeviceName device, String id) {
        var unit = new FromPlugin(offer.resource(), id);
        DeviceId hardware = device.hardware();
        if (device.strategy() == Strategy.MPS) {
            return Lease.mps(
                    unit, hardware, offer.replicas(), card.card().capabilities().mpsClientsOf(hardware.slot()));
        }
        return device.strategy() == null ? Lease.exclusive(unit, hardware) : Lease.timeSliced(unit, hardware);
    }

    private static boolean isClear(Stock card, DeviceName device, Set<String> own) {
        Geometry geometry = card.card().capabilities().geometry();
        DeviceId hardware = device.hardware();
        return card.sick().stream().noneMatch(slot -> geometry.overlap(hardware, new DeviceId(card.address(), slot)))
                && card.holders().stream()
                        .filter(holder -> !own.contains(holder.claimUID()) && !takesTurns(holder, device))
                        .noneMatch(holder ->
                                geometry.overlap(hardware, holder.device().hardware()));
    }

    private static boolean takesTurns(Holder holder, DeviceName device) {
        return PluginNames.isPod(holder.claimUID())
                && device.strategy() == Strategy.TIME_SLICING
                && holder.device().equals(device);
    }
}

package io.kerf.node.deviceplugin;

import static java.util.stream.Collectors.toSet;

import io.kerf.api.config.MemoryCapPolicy;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.MemoryCap;
import io.kerf.api.device.Strategy;
import io.kerf.api.plugin.PluginOffers;
import io.kerf.api.plugin.PluginOffers.Offer;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.api.state.Capacity;
import io.kerf.api.state.GpuState;
import io.kerf.api.state.Owner;
import io.kerf.api.state.Usage;
import io.kerf.node.kubelet.Assignment.FromPlugin;
import io.kerf.node.state.ServedGpu;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Everything that the node lists to the kubelet. The kubelet knows only of the devices that it has handed out itself, so
 * hardware that is held in any other way is listed as unhealthy until that holder has gone.
 *
 * @param entries by resource name
 * @param problems what the administrator has to change before all GPUs are offered
 */
record DeviceList(Map<String, List<ListedDevice>> entries, List<String> problems) {
    static final DeviceList EMPTY = new DeviceList(Map.of(), List.of());

    static DeviceList of(
            List<ServedGpu> served, PluginPolicy policy, @Nullable MemoryCapPolicy cap, PluginOffers offered) {
        return switch (offered) {
            case PluginOffers.Offered(List<Offer> offers) -> of(served, policy, cap, offers);
            // GPUs change their layouts one after another.
            case PluginOffers.Impossible(String reason) ->
                served.stream().noneMatch(ServedGpu::changing) ? new DeviceList(Map.of(), List.of(reason)) : EMPTY;
        };
    }

    private static DeviceList of(
            List<ServedGpu> served, PluginPolicy policy, @Nullable MemoryCapPolicy cap, List<Offer> offers) {
        Map<String, List<ListedDevice>> entries = new TreeMap<>();
        List<String> problems = new ArrayList<>();
        for (ServedGpu gpu : served) {
            for (Offer offer : offers) {
                if (offer.device().card().equals(gpu.address())) {
                    Strategy strategy = offer.replicas() > 1 && policy.sharing() != null
                            ? policy.sharing().strategy()
                            : null;
                    var device = new DeviceName(offer.device(), strategy);
                    Optional<String> problem = problem(gpu, device, offer.replicas(), cap);
                    boolean capped =
                            cap != null && gpu.description().capabilities().memoryCap(device, true) == MemoryCap.DRIVER;
                    problem.ifPresent(problems::add);
                    entries.computeIfAbsent(offer.resource(), _ -> new ArrayList<>())
                            .addAll(entries(gpu, offer, device, capped, problem.isEmpty()));
                }
            }
        }
        return new DeviceList(entries, problems);
    }

    /** For while it is not known what is to be offered. */
    DeviceList allUnhealthy(String problem) {
        Map<String, List<ListedDevice>> unhealthy = new TreeMap<>();
        entries.forEach((resource, devices) -> unhealthy.put(
                resource,
                devices.stream()
                        .map(device -> new ListedDevice(
                                device.id(), device.allocation(), device.linkGroup(), device.numaNode(), false))
                        .toList()));
        return new DeviceList(unhealthy, List.of(problem));
    }

    private static Optional<String> problem(
            ServedGpu gpu, DeviceName device, int replicas, @Nullable MemoryCapPolicy cap) {
        Capabilities capabilities = gpu.description().capabilities();
        DeviceId hardware = device.hardware();
        if (!gpu.ready()) {
            return Optional.empty();
        }
        if (hardware.slot() == null && gpu.description().partitioned()) {
            return Optional.of("GPU %s is partitioned, so it cannot be used whole; use the MIG strategy single or mixed"
                    .formatted(gpu.address()));
        }
        if (device.strategy() != null && !capabilities.strategies().contains(device.strategy())) {
            return Optional.of("GPU %s and its driver can share only by %s, not by %s"
                    .formatted(gpu.address(), capabilities.strategies(), device.strategy()));
        }
        if (cap == MemoryCapPolicy.REQUIRED
                && !capabilities.memoryCap(device, true).isEnforced()) {
            return Optional.of(
                    "the sharing group requires a memory cap, and the driver has none for %s; that takes a whole GPU with driverMemoryCap in its PhysicalGPU"
                            .formatted(hardware));
        }
        int clients = capabilities.mpsClientsOf(hardware.slot());
        return device.strategy() == Strategy.MPS && replicas > clients
                ? Optional.of(
                        "MPS serves %d clients on %s, too few for %d replicas".formatted(clients, hardware, replicas))
                : Optional.empty();
    }

    private static List<ListedDevice> entries(
            ServedGpu gpu, Offer offer, DeviceName device, boolean capped, boolean possible) {
        List<String> ids = offer.replicas() == 1
                ? List.of(offer.uuid())
                : IntStream.range(0, offer.replicas())
                        .mapToObj(number -> offer.uuid() + FromPlugin.REPLICA + number)
                        .toList();
        Set<String> own = ids.stream()
                .map(id -> allocation(gpu, offer, device, capped, id).uid())
                .collect(toSet());
        boolean healthy = possible && gpu.ready() && fitsWhole(gpu.state(), device, own);
        return ids.stream()
                .map(id -> new ListedDevice(
                        id,
                        allocation(gpu, offer, device, capped, id),
                        gpu.linkGroup(),
                        gpu.description().pci().numaNode(),
                        healthy))
                .toList();
    }

    private static PluginAllocation allocation(
            ServedGpu gpu, Offer offer, DeviceName device, boolean capped, String id) {
        var source = new FromPlugin(offer.resource(), id);
        DeviceId hardware = device.hardware();
        if (device.strategy() == Strategy.MPS) {
            return PluginAllocation.mps(
                    source,
                    hardware,
                    offer.replicas(),
                    gpu.description().capabilities().mpsClientsOf(hardware.slot()));
        }
        if (capped) {
            return PluginAllocation.capped(source, hardware, offer.replicas());
        }
        return device.strategy() == null
                ? PluginAllocation.exclusive(source, hardware)
                : PluginAllocation.timeSliced(source, hardware);
    }

    /** Whether all of the device's replicas fit at once, beside whatever the kubelet does not count among them. */
    private static boolean fitsWhole(GpuState state, DeviceName device, Set<String> own) {
        Capacity all = device.strategy() == Strategy.TIME_SLICING ? Capacity.NONE : Capacity.WHOLE;
        List<Usage> others = state.usages().stream()
                .filter(usage -> !own.contains(usage.owner().uid()))
                .toList();
        return state.withUsages(others).fits(new Usage(new Owner.PluginDevice("", "", ""), device, all, null));
    }
}

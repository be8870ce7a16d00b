package io.kerf.node.gpu;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Tells whose a GPU is, by the vendor id that the PCI bus shows for it. */
public final class AdapterRegistry {
    private final PciBus bus;
    private final Map<String, Adapter> byPciId = new LinkedHashMap<>();
    private final Map<PciAddress, String> lastSeen = new ConcurrentHashMap<>();

    public AdapterRegistry(List<Adapter> adapters, PciBus bus) {
        if (adapters.isEmpty()) {
            throw new IllegalArgumentException("there is no adapter, so no GPU could be served");
        }
        this.bus = bus;
        for (Adapter adapter : adapters) {
            Vendor vendor = adapter.vendor();
            Adapter earlier = byPciId.putIfAbsent(vendor.pciId(), adapter);
            if (earlier != null) {
                throw new IllegalArgumentException("the adapters %s and %s both claim the PCI vendor id %s"
                        .formatted(earlier.vendor().name(), vendor.name(), vendor.pciId()));
            }
        }
    }

    public List<Vendor> all() {
        return byPciId.values().stream().map(Adapter::vendor).toList();
    }

    public Optional<Vendor> find(String name) {
        return all().stream().filter(vendor -> vendor.name().equals(name)).findFirst();
    }

    public Vendor of(PciAddress gpu) {
        return adapterOf(gpu).vendor();
    }

    public List<Vendor> of(Collection<PciAddress> gpus) {
        return gpus.stream().map(this::of).distinct().toList();
    }

    List<Adapter> adapters() {
        return List.copyOf(byPciId.values());
    }

    /**
     * A GPU that has left the bus stays with its adapter, which may have to end what ran on it. One that this process
     * has never seen goes to the first, which answers that it has no such GPU.
     */
    Adapter adapterOf(PciAddress gpu) {
        bus.vendorIdOf(gpu).ifPresent(id -> lastSeen.put(gpu, id));
        return byPciId.getOrDefault(
                lastSeen.getOrDefault(gpu, ""), byPciId.values().iterator().next());
    }
}

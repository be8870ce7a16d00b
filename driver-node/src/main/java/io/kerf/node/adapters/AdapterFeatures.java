package io.kerf.node.adapters;

import static java.util.stream.Collectors.toMap;

import io.kerf.api.Names;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.HostCheck;
import io.kerf.api.adapter.WaitingClient;
import io.kerf.api.host.VendorRuntime;
import io.kerf.api.layout.LayoutLabels;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Finds the optional parts of the contract among the node's adapters, wherever those run. */
public record AdapterFeatures(List<Adapter> adapters) {
    public List<Adapter> withLayouts() {
        theOneWith(
                "a layouts.label outside " + Names.DRIVER,
                adapter -> adapter.layouts().filter(scheme -> new LayoutLabels(scheme.requestLabel()).isPrimary()));
        return adapters.stream()
                .filter(adapter -> adapter.layouts().isPresent())
                .toList();
    }

    public Optional<Adapter> withDevicePlugin() {
        return theOneWith("devicePlugin", Adapter::devicePlugin);
    }

    public Optional<VendorRuntime> containerRuntime() {
        return theOneWith("containerRuntime", Adapter::containerRuntime).flatMap(Adapter::containerRuntime);
    }

    /** By the vendor's name. */
    public Map<String, HostCheck> hostChecks() {
        return adapters.stream().collect(toMap(adapter -> adapter.vendor().name(), adapter -> adapter::checkHost));
    }

    public List<WaitingClient> waitingClients(String vendor) throws AdapterException {
        for (Adapter adapter : adapters) {
            if (adapter.vendor().name().equals(vendor)) {
                return adapter.waitingClients();
            }
        }
        return List.of();
    }

    /** A node has one primary layout, one sharing group and one NRI plugin. */
    private Optional<Adapter> theOneWith(String name, Function<Adapter, Optional<?>> feature) {
        List<Adapter> found = adapters.stream()
                .filter(adapter -> feature.apply(adapter).isPresent())
                .toList();
        if (found.size() > 1) {
            throw new IllegalArgumentException("only one adapter may have %s, but %s do"
                    .formatted(
                            name,
                            found.stream()
                                    .map(adapter -> adapter.vendor().name())
                                    .toList()));
        }
        return found.stream().findFirst();
    }
}

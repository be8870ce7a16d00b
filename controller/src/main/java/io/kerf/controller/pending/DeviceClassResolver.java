package io.kerf.controller.pending;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.kerf.api.Names;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Catalog.Lookup;
import io.kerf.controller.gpuclass.HandWrittenClass;
import io.kerf.controller.pending.PodDemand.Source;
import io.kerf.controller.scheduler.Features;
import io.kerf.kube.config.MpsTenantConfig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the names in pods and claims stand for at one moment. Each answer is empty for a name that is not Kerf's. */
final class DeviceClassResolver {

    private final Catalog catalog;
    private final Set<String> pluginResources;
    private final Map<String, DeviceClass> handWritten = new HashMap<>();
    private final Map<String, String> classByResource = new HashMap<>();
    private final Map<String, Optional<Source>> known = new HashMap<>();

    /** {@code pluginResources} are those that a device plugin has on some node. A pod may be waiting for that node. */
    DeviceClassResolver(Catalog catalog, List<DeviceClass> foreignClasses, Set<String> pluginResources) {
        this.catalog = catalog;
        this.pluginResources = pluginResources;
        for (DeviceClass each : foreignClasses) {
            handWritten.put(each.getMetadata().getName(), each);
            if (each.getSpec().getExtendedResourceName() != null) {
                classByResource.put(
                        each.getSpec().getExtendedResourceName(),
                        each.getMetadata().getName());
            }
        }
    }

    static Set<String> pluginResources(List<Node> nodes) {
        return nodes.stream()
                .flatMap(node -> node.getStatus().getCapacity().entrySet().stream())
                .filter(resource -> resource.getValue().getNumericalAmount().signum() > 0)
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    Features features() {
        return catalog.features();
    }

    Optional<Source> ofResource(String resource) {
        String mapped = classByResource.get(resource);
        if (mapped != null) {
            return ofClass(mapped);
        }
        if (isVendorName(resource)) {
            return known.computeIfAbsent(resource, _ -> Optional.of(findVendorName(resource)));
        }
        if (resource.startsWith(Catalog.IMPLICIT_PREFIX)) {
            return ofClass(resource.substring(Catalog.IMPLICIT_PREFIX.length()));
        }
        return resource.startsWith(Names.RESOURCE_PREFIX)
                ? known.computeIfAbsent(
                        resource, _ -> Optional.of(find(resource.substring(Names.RESOURCE_PREFIX.length()))))
                : Optional.empty();
    }

    /** Whether it is a vendor's name that nothing but Kerf could serve. */
    boolean isVendorName(String resource) {
        return catalog.isVendorName(resource) && !pluginResources.contains(resource);
    }

    Optional<Source> ofClass(String name) {
        return known.computeIfAbsent(name, _ -> {
            DeviceClass written = handWritten.get(name);
            if (written == null) {
                return catalog.reserves(name) ? Optional.of(find(name)) : Optional.empty();
            }
            return HandWrittenClass.of(written).scope() == HandWrittenClass.Scope.KERF
                    ? Optional.of(new Source.HandWritten(
                            name, CelSelectors.relevant(written.getSpec().getSelectors()), tenantConfigs(written)))
                    : Optional.empty();
        });
    }

    private static List<MpsTenantConfig> tenantConfigs(DeviceClass written) {
        return written.getSpec().getConfig().stream()
                .flatMap(config -> Stream.ofNullable(config.getOpaque()))
                .filter(opaque -> Names.DRIVER.equals(opaque.getDriver()))
                .flatMap(opaque -> MpsTenantConfig.read(opaque.getParameters()).stream())
                .toList();
    }

    private Source findVendorName(String resource) {
        return switch (catalog.findResource(resource)) {
            case Lookup.Unknown unknown -> new Source.Missing(resource, unknown.message());
            case Lookup.Found found
            when !found.offer().resourceName().equals(resource) ->
                new Source.Missing(
                        resource,
                        "the scheduler knows it only as " + found.offer().resourceName());
            // With no device behind the name, opting in would not help, and would cut the pod off from a plugin.
            case Lookup.Found found ->
                found.offer().canStayALimit(catalog.features())
                                || found.supplies().isEmpty()
                        ? new Source.Offered(found.offer())
                        : new Source.Unrouted(resource);
        };
    }

    private Source find(String name) {
        return switch (catalog.find(name)) {
            case Lookup.Found found -> new Source.Offered(found.offer());
            case Lookup.Unknown unknown -> new Source.Missing(Names.RESOURCE_PREFIX + name, unknown.message());
        };
    }
}

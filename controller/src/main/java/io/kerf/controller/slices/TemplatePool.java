package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeSelector;
import io.fabric8.kubernetes.api.model.NodeSelectorBuilder;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.kerf.api.DnsNames;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.state.GpuState;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.slices.SliceLayout.Content;
import io.kerf.controller.snapshot.Gpu;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a new node of one instance type could give, for the Cluster Autoscaler alone. That copies the slices of any node
 * of a group to its template, and most nodes may show no placements. The pool matches only a label that the autoscaler
 * puts on its templates.
 *
 * <p>Counters would cost the scheduler as a node's do. So devices of different profiles overlap here, and all
 * templates draw on the one pool. The autoscaler may thus add too few nodes at a time.
 *
 * @param gpus of one node of the type
 * @param withWholeGpus for a template whose node has cut them. They double those that it has not, so only the type with the
 *     most GPUs gets them: a pod that asks for more than that is refused, and cannot grow a group in vain
 */
record TemplatePool(String instanceType, List<Gpu> gpus, boolean withWholeGpus, Catalog catalog) {
    static final String PREFIX = "templates/";

    private static final String INSTANCE_TYPE = "node.kubernetes.io/instance-type";
    private static final String TEMPLATE_NODE = "cluster-autoscaler.kubernetes.io/template-node";
    private static final int MAX_DEVICES = 128;

    /** One for each instance type that has GPUs to cut, after its node with the most GPUs. */
    static List<TemplatePool> of(List<Node> nodes, Function<String, List<Gpu>> gpusOn, Catalog catalog) {
        Map<String, List<Gpu>> byType = new TreeMap<>();
        int mostGpus = 0;
        for (Node node : nodes.stream()
                .sorted(Comparator.comparing(each -> each.getMetadata().getName()))
                .toList()) {
            String type = node.getMetadata().getLabels().getOrDefault(INSTANCE_TYPE, "");
            List<Gpu> gpus = gpusOn.apply(node.getMetadata().getName());
            mostGpus = Math.max(mostGpus, gpus.size());
            if (!type.isEmpty()
                    && gpus.size() > byType.getOrDefault(type, List.of()).size()
                    && gpus.stream().anyMatch(catalog::canBeCut)) {
                byType.put(type, gpus);
            }
        }
        List<TemplatePool> pools = new ArrayList<>();
        for (var type : byType.entrySet()) {
            pools.add(new TemplatePool(
                    type.getKey(), type.getValue(), type.getValue().size() == mostGpus, catalog));
        }
        return pools;
    }

    String name() {
        return PREFIX + stem();
    }

    PoolUpdate update(List<ResourceSlice> stored) {
        List<GpuDevices> devices = GpuDevices.of(gpus, new Occupancy(List.of(), Map.of()), Partitioning.WHOLE, catalog);
        Set<DeviceId> possible = gpus.stream().flatMap(this::apartWithinProfile).collect(Collectors.toSet());
        Stream<SliceDevice> shared = devices.stream()
                .flatMap(each -> catalog.shares(each.gpu()).stream()
                        .map(name -> new SliceDevice(each.gpu(), name, each.tokens(), SliceDevice.Shared.IDLE)));
        List<SliceDevice> entries = Stream.concat(ExclusiveDevicePlanner.potential(devices).stream(), shared)
                .filter(entry -> possible.contains(entry.id())
                        && (withWholeGpus || entry.id().slot() != null))
                .toList();
        List<Content> slices = new ArrayList<>();
        for (ProfileGroup group : ProfileGroup.split(entries, MAX_DEVICES)) {
            List<Device> shown = group.devices(entries);
            String suffix = "%02d-of-%d".formatted(slices.size(), shown.size());
            slices.add(new Content(suffix, group.scope(), GpuOrder.NONE, List.of(), shown));
        }
        var pool = new Pool(name(), "template-" + stem(), List.of(), null, selector());
        return PoolUpdate.plan(pool, slices, Partitioning.WHOLE, OpenGates.NONE, Withholding.NONE, stored);
    }

    /** The digest tells apart types that differ only in case or punctuation. */
    private String stem() {
        return DnsNames.labelValue(DnsNames.slug(instanceType) + "-" + DnsNames.digest(instanceType));
    }

    /** A template has its node's fixed partitions already, and all that a GPU with uniform partitions can give. */
    private Stream<DeviceId> apartWithinProfile(Gpu gpu) {
        if (gpu.capabilities().partitionsUniformly()) {
            return Stream.empty();
        }
        GpuState state = gpu.withoutClaims();
        return gpu.potentialDevices(catalog.features()).stream()
                .filter(device -> !gpu.isFixed(device)
                        && state.conflictWithHardware(DeviceName.exclusive(device))
                                .isEmpty())
                .collect(Collectors.groupingBy(SliceDevice::profileOf))
                .values()
                .stream()
                .flatMap(alike -> state.withoutOverlaps(alike).stream());
    }

    private NodeSelector selector() {
        return new NodeSelectorBuilder()
                .addNewNodeSelectorTerm()
                .addToMatchExpressions(
                        new NodeSelectorRequirement(TEMPLATE_NODE, "In", List.of("true")),
                        new NodeSelectorRequirement(INSTANCE_TYPE, "In", List.of(instanceType)))
                .endNodeSelectorTerm()
                .build();
    }
}

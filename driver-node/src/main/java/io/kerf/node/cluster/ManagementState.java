package io.kerf.node.cluster;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.kerf.api.Names;
import io.kerf.api.adapter.Vendor;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Whether Kerf may touch one vendor's GPUs on this node. */
public sealed interface ManagementState {
    record Managed() implements ManagementState {}

    /** Another device plugin or DRA driver serves them. */
    record OtherDriver(String message) implements ManagementState {}

    /**
     * The vendor's driver must be let go.
     *
     * @param byAdministrator rather than by the vendor's operator
     */
    record Maintenance(boolean byAdministrator, String message) implements ManagementState {}

    /** The API server has not told yet, or has no such node. */
    record Unknown() implements ManagementState {}

    /** Why no device can be prepared now. */
    default Optional<String> objection() {
        return switch (this) {
            case Managed() -> Optional.empty();
            case OtherDriver(String message) -> Optional.of(message);
            case Maintenance maintenance -> Optional.of(maintenance.message());
            case Unknown() ->
                Optional.of(
                        "cannot tell whether another driver serves the GPUs: the API server has not shown the node, its pods or its ResourceSlices");
        };
    }

    static ManagementState of(
            Vendor vendor, Node node, List<ResourceSlice> slices, List<String> rivalPods, LocalPlugins local) {
        Map<String, Quantity> capacity =
                node.getStatus() == null ? Map.of() : node.getStatus().getCapacity();
        // The kubelet keeps the name of a departed plugin's resource, with a capacity of zero.
        Stream<String> plugins = capacity.entrySet().stream()
                .filter(resource -> vendor.rivalResources().stream().anyMatch(resource.getKey()::startsWith))
                .filter(resource -> !local.ownResources().contains(resource.getKey()))
                .filter(resource -> resource.getValue().getNumericalAmount().signum() != 0)
                .map(resource -> "the device plugin for " + resource.getKey());
        Stream<String> drivers = slices.stream()
                .map(slice -> slice.getSpec().getDriver())
                .filter(vendor.rivalDrivers()::contains)
                .map(driver -> "the DRA driver " + driver);
        Stream<String> sockets = local.rivalSockets().stream().map(socket -> "the device plugin at " + socket);
        List<String> rivals = Stream.of(plugins, sockets, drivers)
                .flatMap(Function.identity())
                .distinct()
                .sorted()
                .toList();
        if (rivals.isEmpty()) {
            rivals = rivalPods.stream()
                    .map(pod -> "the plugin in the pod " + pod)
                    .toList();
        }
        if (rivals.isEmpty()) {
            rivals = local.leftovers().get();
        }
        return rivals.isEmpty()
                ? byLabels(vendor, node)
                : new OtherDriver(
                        "the GPUs of node %s are served by %s; Kerf leaves them alone until that is removed from the node"
                                .formatted(node.getMetadata().getName(), String.join(" and ", rivals)));
    }

    /** Where no other driver serves the GPUs. */
    static ManagementState byLabels(Vendor vendor, Node node) {
        String name = node.getMetadata().getName();
        Map<String, String> labels = node.getMetadata().getLabels();
        if (Names.isSet(labels, Names.MAINTENANCE_LABEL)) {
            return new Maintenance(
                    true,
                    "node %s is under maintenance until its label %s is removed"
                            .formatted(name, Names.MAINTENANCE_LABEL));
        }
        return vendor.pauseMarks().entrySet().stream()
                .filter(mark -> labels.getOrDefault(mark.getKey(), "").contains(mark.getValue()))
                .map(mark -> mark.getKey() + "=" + labels.get(mark.getKey()))
                .sorted()
                .findFirst()
                .<ManagementState>map(label -> new Maintenance(
                        false,
                        "the GPU driver of node %s is being upgraded, as its label %s shows".formatted(name, label)))
                .orElseGet(Managed::new);
    }
}

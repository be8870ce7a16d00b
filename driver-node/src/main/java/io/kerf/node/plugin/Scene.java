package io.kerf.node.plugin;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toMap;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.adapter.Vendor;
import io.kerf.node.cluster.Standing;
import io.kerf.node.cluster.ThisNode;
import io.kerf.node.inventory.Inventory;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What the API server shows of this node, as far as it concerns one vendor's resources. */
public record Scene(KubernetesClient client, ThisNode node, Inventory inventory, Vendor vendor) {
    /** Of two instances that overlap, only the older serves: the kubelet cannot have two plugins for one resource. */
    public boolean isOurTurn() {
        return node.isKnown()
                && node.asOwner().isPresent()
                && inventory.objects().isPresent();
    }

    public Standing standing() {
        return node.standing(vendor);
    }

    public boolean hasStock() {
        return !stock().isEmpty();
    }

    /** Whether some GPU could be partitioned, and none is but for a claim. */
    public boolean isUncut() {
        List<Stock> stock = stock();
        return stock.stream().anyMatch(each -> each.card().capabilities().partitionSupport() != null)
                && stock.stream()
                        .noneMatch(each -> each.changing() || each.card().partitioned());
    }

    List<Stock> stock() {
        return Stock.of(inventory.objects().orElse(List.of()), vendor.name());
    }

    boolean isVendors(String resource) {
        return vendor.rivalResources().stream().anyMatch(resource::startsWith);
    }

    /** Of the vendor's resources. */
    Map<String, Long> capacity() {
        return node
                .get()
                .flatMap(found -> Optional.ofNullable(found.getStatus()))
                .map(status -> status.getCapacity())
                .orElse(Map.of())
                .entrySet()
                .stream()
                .filter(resource -> isVendors(resource.getKey()))
                .collect(toMap(
                        Map.Entry::getKey,
                        resource -> resource.getValue().getNumericalAmount().longValue()));
    }

    /** Asks the API server each time, since a cache could lack a pod that the kubelet already has. */
    List<Pod> pods() {
        return client.pods()
                .inAnyNamespace()
                .withField("spec.nodeName", node.name())
                .list()
                .getItems();
    }

    List<Occupant> occupants() {
        return pods().stream().map(pod -> Occupant.of(pod, this::isVendors)).toList();
    }

    /** The pods that the kubelet has not started, in the order in which it admits them. */
    List<Occupant> arriving() {
        return pods().stream()
                .filter(pod -> !Occupant.isFinished(pod)
                        && (pod.getStatus() == null || pod.getStatus().getStartTime() == null))
                .sorted(comparing(pod -> String.valueOf(pod.getMetadata().getCreationTimestamp())))
                .map(pod -> Occupant.of(pod, this::isVendors))
                .toList();
    }
}

package io.kerf.node.deviceplugin;

import static java.util.stream.Collectors.toSet;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.adapter.Vendor;
import io.kerf.node.kubelet.Assignment;
import io.kerf.node.kubelet.AssignmentLister;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Erases the names that a vendor's own device plugin has left on the Node, for a vendor whose plugin Kerf never is. Until
 * then, DRA cannot serve such a name there: see {@link StaleResourceCleaner}.
 *
 * @param isRemembered whether the kubelet still has a resource as a plugin's
 */
public record RivalResourceCleaner(
        KubernetesClient client, Vendor vendor, AssignmentLister kubelet, Predicate<String> isRemembered) {
    /** For a node on which Kerf serves the vendor's GPUs. */
    public void clean(Node node) throws IOException {
        Set<String> stale = new HashSet<>();
        if (node.getStatus() != null) {
            node.getStatus().getCapacity().forEach((resource, amount) -> {
                if (vendor.rivalResources().stream().anyMatch(resource::startsWith)
                        && amount.getNumericalAmount().signum() == 0
                        && !isRemembered.test(resource)) {
                    stale.add(resource);
                }
            });
        }
        if (!stale.isEmpty()) {
            stale.removeAll(inUse());
        }
        if (!stale.isEmpty()) {
            StaleResourceCleaner.erase(client, node, stale);
        }
    }

    private Set<String> inUse() throws IOException {
        return kubelet.list().stream()
                .map(Assignment::source)
                .filter(Assignment.FromPlugin.class::isInstance)
                .map(source -> ((Assignment.FromPlugin) source).resource())
                .collect(toSet());
    }
}

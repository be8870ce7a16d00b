package io.kerf.node.layout;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.node.cluster.NodeWatch;

/** For a node that has layouts turned off: removes the {@link DefaultLayoutLabel} that it set while they were on. */
public record DefaultLayoutLabelCleaner(KubernetesClient client, NodeWatch node) {
    public void reconcile() {
        node.get().ifPresent(found -> new DefaultLayoutLabel(client).remove(found.getMetadata()));
    }
}

package io.kerf.controller.webhook.policy;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeStatusBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.kerf.kube.runtime.Informers;
import io.kerf.kube.runtime.PerformsIo;
import java.util.List;
import java.util.Map;

/** In Device Plugin mode, has the API server refuse a workload that asks for more replicas than any of its nodes gives. */
@PerformsIo
public final class ReplicaLimits {
    private ReplicaLimits() {}

    /** Keeps the {@link ReplicaPolicy} true to the nodes. For the leader. */
    public static void start(KubernetesClient client) {
        SharedIndexInformer<Node> nodes =
                Informers.of(client.nodes(), ReplicaLimits::reduce).run();
        var policy = new PolicyReconciler(
                client,
                ReplicaPolicy.NAME,
                () -> ReplicaPolicy.of(nodes.getStore().list()));
        Informers.onChange(
                nodes, node -> List.of(node.getMetadata().getLabels(), capacity(node)), _ -> policy.refresh());
        policy.start();
    }

    private static Map<String, Quantity> capacity(Node node) {
        return node.getStatus() == null ? Map.of() : node.getStatus().getCapacity();
    }

    private static Node reduce(Node node) {
        node.setStatus(new NodeStatusBuilder().withCapacity(capacity(node)).build());
        node.getMetadata().setAnnotations(Map.of());
        return node;
    }
}

package io.kerf.controller.replicas;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeStatusBuilder;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingAdmissionPolicy;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingAdmissionPolicyBinding;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.kerf.kube.runtime.Informers;
import io.kerf.kube.runtime.WorkQueue;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Keeps the {@link ReplicaPolicy} true to the nodes. The chart's binding owns it, so it goes with this mode. */
public final class ReplicaPolicyWriter {
    private static final String NAME = "kerf-replica-limits";

    /** The API server compiles a policy anew for each write. */
    private static final Duration PAUSE = Duration.ofSeconds(1);

    private final KubernetesClient client;
    private final SharedIndexInformer<Node> nodes;
    private final SharedIndexInformer<ValidatingAdmissionPolicyBinding> binding;
    private final WorkQueue queue = new WorkQueue("replica-limits", 1, _ -> write());
    private final AtomicBoolean edited = new AtomicBoolean();
    private @Nullable ValidatingAdmissionPolicy written;

    public ReplicaPolicyWriter(KubernetesClient client) {
        this.client = client;
        nodes = Informers.of(client.nodes(), ReplicaPolicyWriter::reduce);
        binding = Informers.of(
                client.resources(ValidatingAdmissionPolicyBinding.class).withName(NAME));
    }

    public void start() {
        nodes.run();
        Informers.onChange(binding.run(), _ -> writeSoon());
        Informers.onChange(nodes, node -> List.of(node.getMetadata().getLabels(), capacity(node)), _ -> writeSoon());
        var policy =
                Informers.of(client.resources(ValidatingAdmissionPolicy.class).withName(NAME));
        Informers.onChange(policy.run(), ValidatingAdmissionPolicy::getSpec, _ -> {
            edited.set(true);
            writeSoon();
        });
    }

    private static Map<String, Quantity> capacity(Node node) {
        return node.getStatus() == null ? Map.of() : node.getStatus().getCapacity();
    }

    private static Node reduce(Node node) {
        node.setStatus(new NodeStatusBuilder().withCapacity(capacity(node)).build());
        node.getMetadata().setAnnotations(Map.of());
        return node;
    }

    private void writeSoon() {
        queue.addAfter(NAME, PAUSE);
    }

    private void write() {
        if (edited.getAndSet(false)) {
            written = null;
        }
        ValidatingAdmissionPolicyBinding owner = binding.getStore().getByKey(NAME);
        if (owner == null) {
            return;
        }
        var policy = new ValidatingAdmissionPolicy();
        policy.setMetadata(new ObjectMetaBuilder().withName(NAME).build());
        policy.addOwnerReference(owner);
        policy.setSpec(ReplicaPolicy.of(nodes.getStore().list()));
        if (!policy.equals(written)) {
            client.resource(policy)
                    .fieldManager("kerf-controller")
                    .forceConflicts()
                    .serverSideApply();
            written = policy;
        }
    }
}

package io.kerf.controller.cache;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.readiness.Readiness;
import io.kerf.kube.runtime.Informers;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Which nodes have a kerf-node pod that is registered with its kubelet. */
public final class NodeAgentCache {
    private static final String READY_ON = "readyOn";

    private final SharedIndexInformer<Pod> informer;

    public NodeAgentCache(KubernetesClient client, String namespace) {
        informer = Informers.of(
                client.pods().inNamespace(namespace).withLabel("app.kubernetes.io/name", "kerf-node"),
                NodeAgentCache::reduce);
        informer.addIndexers(Map.of(READY_ON, NodeAgentCache::readyOn));
    }

    /** Returns once every such pod is known. */
    public void start() {
        informer.run();
    }

    void onChange(Consumer<String> listener) {
        Informers.onChange(
                informer, NodeAgentCache::readyOn, pod -> readyOn(pod).forEach(listener));
    }

    boolean isReadyOn(String node) {
        return !informer.getIndexer().byIndex(READY_ON, node).isEmpty();
    }

    private static List<String> readyOn(Pod pod) {
        String node = pod.getSpec().getNodeName();
        return node != null && Readiness.isPodReady(pod) ? List.of(node) : List.of();
    }

    private static Pod reduce(Pod pod) {
        var spec = new PodSpec();
        spec.setNodeName(pod.getSpec().getNodeName());
        var status = new PodStatus();
        status.setConditions(pod.getStatus().getConditions());
        pod.setSpec(spec);
        pod.setStatus(status);
        return pod;
    }
}

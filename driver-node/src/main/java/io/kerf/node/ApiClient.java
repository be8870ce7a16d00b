package io.kerf.node;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.KubernetesResource;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.api.model.apps.ControllerRevision;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.informers.impl.cache.Reflector;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.kerf.kube.resource.ModelDeserializer;
import io.kerf.kube.runtime.LogConfigurator;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.node.deviceplugin.config.NodeGroup;
import java.util.List;
import tools.jackson.databind.json.JsonMapper;

/** How the node's client of the API server is set up. */
final class ApiClient {
    /** The client's default of ten, with growing pauses, would outlast the kubelet's patience. */
    private static final int RETRIES = 3;

    /** A Status is how a watch learns that it has expired. */
    private static final List<Class<? extends KubernetesResource>> KINDS = List.of(
            Status.class,
            Node.class,
            Pod.class,
            ConfigMap.class,
            ControllerRevision.class,
            Event.class,
            ResourceSlice.class,
            PhysicalGPU.class,
            NodeGroup.class);

    private ApiClient() {}

    static KubernetesClient create() {
        // It warns at every retry, also for a kind that the cluster lacks. Our watches tell of a failure once.
        LogConfigurator.hideWarningsOf(Reflector.class);
        return new KubernetesClientBuilder()
                .withKubernetesSerialization(serialization())
                .withConfig(new ConfigBuilder()
                        .withRequestRetryBackoffLimit(RETRIES)
                        .build())
                .build();
    }

    /** Left to search the class path, the client would load the model of every kind that Kubernetes has. */
    static KubernetesSerialization serialization() {
        KubernetesSerialization serialization = new KubernetesSerialization(
                JsonMapper.builder().addModule(ModelDeserializer.module()).build(), false);
        KINDS.forEach(serialization::registerKubernetesResource);
        return serialization;
    }
}

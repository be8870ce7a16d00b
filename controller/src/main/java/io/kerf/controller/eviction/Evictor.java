package io.kerf.controller.eviction;

import io.fabric8.kubernetes.api.model.DeleteOptionsBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.policy.v1.EvictionBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.kerf.kube.runtime.Clients;
import io.kerf.kube.runtime.EventRecorder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Evicts pods, and tells them why. */
public final class Evictor {
    private static final Logger LOG = LoggerFactory.getLogger(Evictor.class);

    private final KubernetesClient client;
    private final EventRecorder events;
    private final JobTracking jobs;

    public Evictor(KubernetesClient client) {
        // A disruption budget answers 429, which the client would retry for minutes while other pods wait.
        this.client = Clients.withoutRetries(client);
        events = EventRecorder.ofController(client);
        jobs = new JobTracking(client);
    }

    /** The same for a pod that has not started, so that its Job does not count it as failed. */
    public boolean evictUnstarted(Pod pod, String why) {
        return jobs.uncounted(pod, () -> evict(pod, why));
    }

    /** Asks once, and for this very pod. False if it was refused, as by a disruption budget. */
    public boolean evict(Pod pod, String why) {
        String namespace = pod.getMetadata().getNamespace();
        String name = pod.getMetadata().getName();
        var eviction = new EvictionBuilder()
                .withNewMetadata()
                .withNamespace(namespace)
                .withName(name)
                .endMetadata()
                .withDeleteOptions(new DeleteOptionsBuilder()
                        .withNewPreconditions(null, pod.getMetadata().getUid())
                        .build())
                .build();
        try {
            if (client.pods().inNamespace(namespace).withName(name).evict(eviction)) {
                LOG.warn("Evicted pod {}/{}: {}", namespace, name, why);
                return true;
            }
        } catch (KubernetesClientException e) {
            LOG.warn("Cannot evict pod {}/{}: {}", namespace, name, e.getMessage());
        }
        return false;
    }

    /** A pod gets one Event for a reason, however often it is found. */
    public void warn(Pod pod, String reason, String message) {
        events.warnOnce(EventRecorder.about(pod), reason, message);
    }
}

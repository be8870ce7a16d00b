package io.kerf.e2e.harness;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/**
 * A provisioner that takes its time. While a pod waits for its volume, the scheduler has allocated its devices but not
 * yet written that anywhere.
 */
public final class SlowVolumes implements AutoCloseable {
    private final Cluster cluster;
    private final Namespace namespace;
    private final Duration delay;
    private final Map<String, Instant> askedAt = new HashMap<>();
    private final Set<String> provisioned = new HashSet<>();

    public SlowVolumes(Cluster cluster, Namespace namespace, Duration delay) {
        this.cluster = cluster;
        this.namespace = namespace;
        this.delay = delay;
        cluster.apply("""
            apiVersion: storage.k8s.io/v1
            kind: StorageClass
            metadata: {name: %s}
            provisioner: example.com/slow
            volumeBindingMode: WaitForFirstConsumer
            """.formatted(namespace.name()));
    }

    /** Its StorageClass is named after the namespace, so that tests beside each other share none. */
    public String claim(String name) {
        return """
            apiVersion: v1
            kind: PersistentVolumeClaim
            metadata: {name: %s}
            spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
            """.formatted(name, namespace.name());
    }

    /** Serves the claims that have waited long enough since the scheduler chose their node; returns how many wait on. */
    public int provision() {
        for (JsonNode claim : namespace.list("persistentvolumeclaims")) {
            String name = Kubectl.nameOf(claim);
            if (claim.at("/metadata/annotations").has("volume.kubernetes.io/selected-node")
                    && !Instant.now()
                            .isBefore(askedAt.computeIfAbsent(name, _ -> Instant.now())
                                    .plus(delay))
                    && provisioned.add(name)) {
                cluster.apply("""
                    apiVersion: v1
                    kind: PersistentVolume
                    metadata: {name: %1$s-%2$s}
                    spec:
                      storageClassName: %1$s
                      accessModes: [ReadWriteOnce]
                      capacity: {storage: 1Mi}
                      claimRef: {namespace: %1$s, name: %2$s, uid: %3$s}
                      hostPath: {path: /var/lib}
                    """.formatted(
                        namespace.name(), name, claim.at("/metadata/uid").asString()));
            }
        }
        return askedAt.size() - provisioned.size();
    }

    @Override
    public void close() {
        cluster.kubectl("delete", "storageclass", namespace.name());
    }
}

package io.kerf.e2e.bench;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.Rest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import tools.jackson.databind.JsonNode;

/**
 * Pods that each ask for a partition on a node of a {@link Fleet}. The real scheduler allocates; this then records
 * the holder on the GPU, as kerf-node would once it had prepared the claim.
 */
final class Allocations implements AutoCloseable {
    private static final int PER_SECOND = 5;

    private final Rest rest;
    private final String namespace;
    private final Map<String, List<Map<String, String>>> holdersByCard = new HashMap<>();
    private final Set<String> prepared = new HashSet<>();
    private final Set<String> identified = ConcurrentHashMap.newKeySet();
    private final Rest.Watch claims;
    private int made;

    Allocations(Cluster cluster) {
        rest = cluster.rest();
        namespace = Namespace.create(cluster).name();
        claims = rest.watch(
                "/apis/resource.k8s.io/v1/namespaces/%s/resourceclaims".formatted(namespace),
                (_, claim) -> follow(claim));
    }

    /** Takes the nodes in turn, and returns once the controller has written each partition's UUID into its claim. */
    void make(int count, List<String> nodes) {
        var pace = Pace.fromNow(PER_SECOND);
        for (int turn = 0; turn < count; turn++) {
            pace.await(turn);
            rest.create("/api/v1/namespaces/%s/pods".formatted(namespace), podOn(nodes.get(made++ % nodes.size())));
        }
        eventually(() -> assertThat(identified).hasSize(made));
    }

    /** Held to the node by its name, which spares the scheduler a search of the fleet. */
    private static String podOn(String node) {
        return """
            {"metadata": {"generateName": "partition-"},
             "spec": {"terminationGracePeriodSeconds": 0,
                      "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {
                        "nodeSelectorTerms": [{"matchFields": [
                          {"key": "metadata.name", "operator": "In", "values": ["%s"]}]}]}}},
                      "containers": [{"name": "main", "image": "localhost/workload:1",
                                      "resources": {"limits": {"gpu.deckhouse.io/gpu-1g10gb": "1"}}}]}}""".formatted(node);
    }

    private void follow(JsonNode claim) {
        String uid = claim.at("/metadata/uid").asString();
        JsonNode result = claim.at("/status/allocation/devices/results/0");
        if (claim.at("/status/devices/0/data").has("uuid")) {
            identified.add(uid);
        } else if (result.isObject() && prepared.add(uid)) {
            String device = result.path("device").asString();
            String card = result.path("pool").asString().replace("gpus/", "")
                    + device.replaceFirst("^mig(.*)-1g10gb-at\\d$", "$1");
            List<Map<String, String>> holders = holdersByCard.computeIfAbsent(card, _ -> new ArrayList<>());
            holders.add(Map.of(
                    "device", device,
                    "namespace", namespace,
                    "claim", Kubectl.nameOf(claim),
                    "claimUID", uid,
                    "partitionUUID", "MIG-" + UUID.randomUUID()));
            rest.patch(
                    Fleet.CARDS + "/" + card + "/status",
                    Map.of("status", Map.of("holders", holders, "currentState", Map.of("partitioned", true))));
        }
    }

    /** The pods stay. */
    @Override
    public void close() {
        claims.close();
    }
}

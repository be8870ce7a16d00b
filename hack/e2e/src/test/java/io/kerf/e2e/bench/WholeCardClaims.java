package io.kerf.e2e.bench;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.Rest;
import java.util.List;
import java.util.Map;

/** Claims that are allocated by hand, so that a large {@link Fleet} can be filled without its pods and the scheduler. */
final class WholeCardClaims {
    private WholeCardClaims() {}

    /** Gives each GPU of these nodes a claim, and returns how many that makes. */
    static int fill(Cluster cluster, List<String> nodes) {
        Rest rest = cluster.rest();
        String namespace = Namespace.create(cluster).name();
        String claims = "/apis/resource.k8s.io/v1/namespaces/%s/resourceclaims".formatted(namespace);
        List<String> addresses = cluster.list("physicalgpus", "-l", "gpu.deckhouse.io/node=node-1").stream()
                .map(card -> Kubectl.nameOf(card).substring("node-1".length()))
                .toList();
        Fleet.inParallel(
                nodes,
                node -> addresses.forEach(address -> {
                    String name = node + address;
                    String device = "gpu" + address;
                    String uid =
                            rest.create(claims, claim(name)).at("/metadata/uid").asString();
                    rest.patch(claims + "/" + name + "/status", allocation(node, device));
                    var holder = Map.of("device", device, "namespace", namespace, "claim", name, "claimUID", uid);
                    rest.patch(
                            Fleet.CARDS + "/" + name + "/status", Map.of("status", Map.of("holders", List.of(holder))));
                }));
        return nodes.size() * addresses.size();
    }

    private static String claim(String name) {
        return """
            {"metadata": {"name": "%s"},
             "spec": {"devices": {"requests": [{"name": "gpu", "exactly": {"deviceClassName": "gpu"}}]}}}""".formatted(name);
    }

    private static String allocation(String node, String device) {
        return """
            {"status": {"allocation": {"devices": {"results": [
              {"request": "gpu", "driver": "gpu.deckhouse.io", "pool": "gpus/%s", "device": "%s"}]}}}}""".formatted(node, device);
    }
}

package io.kerf.e2e.bench.kubelet;

import io.kerf.e2e.bench.kubelet.Driver.Device;
import java.util.function.Consumer;
import tools.jackson.databind.node.ObjectNode;

/** Makes claims, and allocates them in the scheduler's place. */
record Allocator(DirectApi api, String namespace) {
    /** For no pod. */
    Claim allocate(Device device) {
        return allocate(device, _ -> {});
    }

    /**
     * For a new pod of the claim's name, which is then bound. The pod waits for a volume that never comes, so the real
     * kubelet stops just short of preparing the claim.
     */
    Claim allocateAndBind(Device device) {
        Claim claim = allocate(device, stored -> {
            String name = stored.at("/metadata/name").asString();
            stored.withObject("/status")
                    .putArray("reservedFor")
                    .addObject()
                    .put("resource", "pods")
                    .put("name", name)
                    .put("uid", createPod(name));
        });
        api.send("POST", pods() + "/" + claim.name() + "/binding", """
            {"metadata": {"name": "%s"}, "target": {"name": "%s"}}""".formatted(claim.name(), device.node()));
        return claim;
    }

    void deleteWithPod(Claim claim) {
        api.send("DELETE", pods() + "/" + claim.name(), "");
        api.send("DELETE", claim.path(), "");
    }

    private Claim allocate(Device device, Consumer<ObjectNode> reserve) {
        ObjectNode stored = (ObjectNode) api.json("POST", Claim.collection(namespace), """
            {"metadata": {"generateName": "bench-"},
             "spec": {"devices": {"requests": [{"name": "gpu", "exactly": {"deviceClassName": "bench"}}]}}}
            """);
        stored.putObject("status")
                .putObject("allocation")
                .putObject("devices")
                .putArray("results")
                .addObject()
                .put("request", "gpu")
                .put("driver", device.driver())
                .put("pool", device.pool())
                .put("device", device.name());
        reserve.accept(stored);
        Claim claim = new Claim(
                namespace,
                stored.at("/metadata/name").asString(),
                stored.at("/metadata/uid").asString());
        api.send("PUT", claim.path() + "/status", stored.toString());
        return claim;
    }

    /** Returns its UID. */
    private String createPod(String name) {
        return api.json("POST", pods(), """
            {"metadata": {"name": "%1$s"},
             "spec": {"schedulerName": "bench", "terminationGracePeriodSeconds": 0,
                      "automountServiceAccountToken": false,
                      "resourceClaims": [{"name": "gpu", "resourceClaimName": "%1$s"}],
                      "volumes": [{"name": "missing", "configMap": {"name": "missing"}}],
                      "containers": [{"name": "main", "image": "localhost/workload:1",
                                      "resources": {"claims": [{"name": "gpu"}]},
                                      "volumeMounts": [{"name": "missing", "mountPath": "/missing"}]}]}}
            """.formatted(name)).at("/metadata/uid").asString();
    }

    private String pods() {
        return "/api/v1/namespaces/" + namespace + "/pods";
    }
}

package io.kerf.e2e.harness;

import static io.kerf.e2e.harness.Waiting.awaited;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import tools.jackson.databind.JsonNode;

/** What happens to a cluster on a bad day. Each method returns once the part that it struck is back. */
public final class Faults {
    public static final String RECORDS = "/var/lib/kubelet/plugins/gpu.deckhouse.io/claims";

    private final Cluster cluster;
    private final Namespace kerf;

    public Faults(Cluster cluster) {
        this.cluster = cluster;
        kerf = cluster.kerf();
    }

    /** The faults that no running container may notice, by name. */
    public Map<String, Runnable> harmless() {
        Map<String, Runnable> faults = ofTheNode();
        faults.putAll(ofTheCluster());
        return faults;
    }

    /** Those of them that no other node notices. */
    public Map<String, Runnable> ofTheNode() {
        Map<String, Runnable> faults = new LinkedHashMap<>();
        faults.put("the kubelet is killed", this::killKubelet);
        faults.put("containerd is killed", () -> kill("containerd", "ctr", "version"));
        faults.put("kerf-node is killed", this::killNodeAgent);
        faults.put("the records are damaged", this::damageRecords);
        faults.put("the CDI specs are lost", () -> cluster.exec("find", "/run/cdi", "-name", "*.json", "-delete"));
        return faults;
    }

    public Map<String, Runnable> ofTheCluster() {
        Map<String, Runnable> faults = new LinkedHashMap<>();
        faults.put("the controller's leader is killed", this::killLeader);
        faults.put("the API server is killed", () -> kill("kube-apiserver", "kubectl", "get", "--raw", "/readyz"));
        faults.put("the chart is upgraded", this::upgradeChart);
        return faults;
    }

    /** Runs the action while no byte more fits on the disk that holds the records. */
    public void whileTheStateDiskIsFull(Runnable action) {
        onRecords("cp -a %1$s /run/records && mount -t tmpfs -o size=1m tmpfs %1$s && cp -a /run/records/. %1$s");
        try {
            cluster.tryExec("", List.of("dd", "if=/dev/zero", "of=" + RECORDS + "/filler"))
                    .refusal();
            action.run();
        } finally {
            onRecords(
                    "rm -f %1$s/filler && cp -a %1$s /run/records && umount %1$s && rm -f %1$s/* && cp -a /run/records/. %1$s");
        }
    }

    /** The driver can be unloaded only while no container uses a GPU. */
    public void upgradeDriver(String version) {
        cluster.kubectl("label", "node", cluster.nodeName(), "gpu.deckhouse.io/maintenance=true");
        eventually(() -> cluster.exec("gpusim", "driver", "unload"));
        cluster.exec("gpusim", "driver", "install", version);
        cluster.kubectl("label", "node", cluster.nodeName(), "gpu.deckhouse.io/maintenance-");
    }

    // A running container does not see a new mount, and must not write while the records move.
    private void onRecords(String script) {
        JsonNode agent = pod("kerf-node");
        cluster.exec("ctr", "tasks", "kill", "--signal=STOP", containerOf(agent));
        cluster.exec("sh", "-c", script.formatted(RECORDS) + " && rm -r /run/records");
        crash(agent);
    }

    private void killKubelet() {
        awaitKerf();
        List<JsonNode> slices = sliceUids();
        cluster.kill("kubelet");
        eventually(() -> assertThat(sliceUids()).hasSameSizeAs(slices).doesNotContainAnyElementsOf(slices));
    }

    private void kill(String program, String... probe) {
        int exits = cluster.exits(program).size();
        cluster.kill(program);
        eventually(() -> assertThat(cluster.exits(program)).hasSizeGreaterThan(exits));
        eventually(() -> cluster.exec(probe));
        awaitKerf();
    }

    private void killNodeAgent() {
        crash(pod("kerf-node"));
    }

    private void killLeader() {
        String leader = leader();
        crash(kerf.get("pod", leader));
        eventually(() -> assertThat(leader()).isNotEmpty().isNotEqualTo(leader));
    }

    private void damageRecords() {
        cluster.exec("find", RECORDS, "-name", "*.json", "-exec", "truncate", "--no-create", "--size=20", "{}", "+");
        killNodeAgent();
    }

    private void upgradeChart() {
        cluster.exec(
                "helm",
                "upgrade",
                "kerf",
                "charts/kerf",
                "--namespace=kerf",
                "--reuse-values",
                "--set-json",
                "node.tolerations=[{\"key\": \"%1$s\", \"operator\": \"Exists\"}],controller.tolerations=[{\"key\": \"%1$s\", \"operator\": \"Exists\"}]"
                        .formatted(UUID.randomUUID()));
        awaitKerf();
    }

    // The pod is deleted too, or the kubelet's growing pauses between restarts would set the pace of a long run.
    private void crash(JsonNode pod) {
        cluster.exec("ctr", "tasks", "kill", "--signal=KILL", containerOf(pod));
        replace(pod);
    }

    private void replace(JsonNode pod) {
        kerf.kubectl("delete", "pod", Kubectl.nameOf(pod));
        awaitKerf();
    }

    private void awaitKerf() {
        eventually(() -> cluster.exec("hack/testbed/kerf", "await-ready"));
    }

    private String leader() {
        return kerf.get("lease", "kerf-controller").at("/spec/holderIdentity").asString("");
    }

    private JsonNode pod(String name) {
        return awaited(() -> cluster.podOf(name));
    }

    private static String containerOf(JsonNode pod) {
        return pod.at("/status/containerStatuses/0/containerID").asString().replace("containerd://", "");
    }

    private List<JsonNode> sliceUids() {
        return cluster.list("resourceslices").stream()
                .map(slice -> slice.at("/metadata/uid"))
                .toList();
    }
}

package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Explained;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.Result;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The doctor and the checks of the host, against what the cluster and its containerd really do. */
@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus h100:2")
@Order(4)
class DoctorIT {
    private static final Pattern DEVICE = Pattern.compile("(gpu|mig)-0000-\\S+");
    private static final String GPU = "-0000-18-00-0";

    @Test
    void itForetellsWhatIsPublishedAndInjected(Cluster cluster, Namespace namespace) {
        namespace.run("part", "gpu-3g40gb", 1);
        String uuid = namespace.listing("part").partitions().getFirst().uuid();

        String report = doctor(cluster).succeeded().out().replaceAll(" +", " ");

        assertThat(report)
                .contains("ok CDI containerd 1.", uuid + ", cut by Kerf", "no problem found")
                .doesNotContain(namespace.name());
        eventually(
                () -> assertThat(devices(report.substring(report.indexOf("\nPublished"), report.indexOf("\nInjected"))))
                        .isNotEmpty()
                        .containsExactlyInAnyOrderElementsOf(published(cluster)));
        JsonNode spec = cluster.exec("sh", "-c", "cat /var/run/cdi/gpu.deckhouse.io-claim_*.json")
                .json();
        assertThat(report).contains(lines(spec).toList());
        eventually(
                () -> assertThat(hostReady(cluster).path("status").asString()).isEqualTo("True"));
    }

    @Test
    void withCdiOffNoPodIsStartedWithoutItsGpu(Cluster cluster, Namespace namespace) {
        try {
            setCdi(cluster, false);
            eventually(() -> assertThat(cluster.kubectl("describe", "physicalgpu", cluster.nodeName() + GPU)
                            .out())
                    .containsPattern("Warning +CDIDisabled .* has CDI off"));
            eventually(() -> assertThat(published(cluster)).isEmpty());
            namespace.run("waits", "gpu", 1);

            assertThat(Explained.await(namespace, "waits", "GPUsUnavailable").message())
                    .contains("container runtime has CDI off");
            Result report = doctor(cluster);
            assertThat(report.status()).isOne();
            assertThat(report.out()).contains("1 problem:", "set enable_cdi = true");
        } finally {
            setCdi(cluster, true);
        }

        assertThat(namespace.listing("waits").partitions()).isEmpty();
        eventually(
                () -> assertThat(hostReady(cluster).path("status").asString()).isEqualTo("True"));
    }

    @Test
    void itRunsFromTheImageAloneByKubectlDebug(Cluster cluster, Namespace namespace) {
        String image = cluster.kerf()
                .get("daemonset", "kerf-node")
                .at("/spec/template/spec/containers/0/image")
                .asString();

        namespace.kubectl(
                "debug",
                "node/" + cluster.nodeName(),
                "--profile=sysadmin",
                "--image=" + image,
                "--",
                "/opt/java/bin/java",
                "@/opt/kerf/doctor.args",
                "--driver-root=/var/lib/gpusim",
                "--proc-root=/var/lib/gpusim/proc",
                "--sys-root=/var/lib/gpusim/sys");

        String pod = namespace.names("pods").getFirst();
        eventually(() ->
                assertThat(namespace.logs(pod, "debugger")).contains("has CDI on", "NVIDIA H100", "no problem found"));
    }

    private static Result doctor(Cluster cluster) {
        return cluster.kerf()
                .tryKubectl(
                        "",
                        List.of(
                                "exec",
                                Kubectl.nameOf(cluster.podOf("kerf-node")),
                                "--",
                                "/opt/java/bin/java",
                                "@/opt/kerf/doctor.args"));
    }

    private static void setCdi(Cluster cluster, boolean on) {
        cluster.exec("sed", "-i", "s/^enable_cdi = .*/enable_cdi = " + on + "/", "/etc/containerd/config.toml");
        cluster.exec("/usr/local/sbin/systemctl", "restart", "containerd");
    }

    private static JsonNode hostReady(Cluster cluster) {
        return Kubectl.condition(cluster.get("physicalgpu", cluster.nodeName() + GPU), "HostReady");
    }

    private static List<String> published(Cluster cluster) {
        return cluster.list("resourceslices").stream()
                .flatMap(slice -> slice.at("/spec/devices").valueStream())
                .flatMap(device -> devices(device.path("name").asString()).stream())
                .toList();
    }

    private static List<String> devices(String text) {
        return DEVICE.matcher(text).results().map(MatchResult::group).toList();
    }

    private static Stream<String> lines(JsonNode spec) {
        Stream<String> nodes = spec.findValues("deviceNodes").stream()
                .flatMap(JsonNode::valueStream)
                .map(node -> "device %s %s:%s\n"
                        .formatted(node.path("path").asString(), node.path("major"), node.path("minor")));
        Stream<String> mounts = spec.findValues("mounts").stream()
                .flatMap(JsonNode::valueStream)
                .map(mount -> "mount %s from %s\n"
                        .formatted(
                                mount.path("containerPath").asString(),
                                mount.path("hostPath").asString()));
        return Stream.concat(nodes, mounts);
    }
}

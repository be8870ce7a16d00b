package io.kerf.e2e;

import static io.kerf.e2e.Containerd2IT.awaitDriverReady;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.CudaPods;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.util.List;
import org.junit.jupiter.api.Test;

/** NVIDIA's runtime under containerd 1.7, which has NRI off, and with Kerf as a device plugin. */
@OnCluster(
        value = "--gpus h100:2 --nvidia-runtime --gates default -- --set dra.enabled=false,controller.replicas=1",
        last = true)
class NriOffIT {
    @Test
    void theGpusAreWithheldUntilTheNodeIsPreparedAndGuardedUntilKerfIsUninstalled(
            Cluster cluster, Namespace namespace) {
        awaitDriverReady(cluster, "NRIUnavailable");
        var doctor = List.of("exec", "daemonset/kerf-node", "--", "/opt/java/bin/java", "@/opt/kerf/doctor.args");
        assertThat(cluster.kerf().tryKubectl("", doctor).out()).contains("1 problem:", "NRI");
        var pods = new CudaPods(namespace).run("before");
        pods.assertSees("before", 2);

        cluster.exec(
                "helm",
                "upgrade",
                "kerf",
                "charts/kerf",
                "--namespace=kerf",
                "--reuse-values",
                "--set=nodePreparation.enabled=true");

        awaitDriverReady(cluster, "DriverLoaded");
        pods.run("after")
                .run("overridden", "", "env: [{name: NVIDIA_VISIBLE_DEVICES, value: '0'}]")
                .run("privileged", "", "securityContext: {privileged: true}")
                .run("with-request", "", "resources: {limits: {nvidia.com/gpu: 1}}");
        pods.assertSees("after", 0);
        pods.assertSees("overridden", 0);
        pods.assertSees("privileged", 2);
        pods.assertSees("with-request", 1);

        cluster.kerf().kubectl("rollout", "restart", "daemonset/kerf-node");
        cluster.kerf().kubectl("rollout", "status", "daemonset/kerf-node", "--timeout=150s");
        pods.run("upgraded").assertSees("upgraded", 0);
        pods.assertSees("before", 2);

        cluster.reboot();
        eventually(() -> assertThat(namespace.logs("before", "main")).contains("GPUs: 0, nodes: 0"));

        namespace.kubectl("delete", "pods", "--all");
        eventually(() -> assertThat(cluster.list("physicalgpus"))
                .allMatch(gpu -> gpu.at("/status/holders").isEmpty()));
        cluster.exec("helm", "uninstall", "kerf", "--namespace=kerf");
        eventually(() -> assertThat(cluster.kerf().names("pods")).noneMatch(pod -> pod.startsWith("kerf-node")));
        pods.run("uninstalled").assertSees("uninstalled", 2);
    }
}

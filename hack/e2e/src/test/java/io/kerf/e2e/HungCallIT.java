package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus h100:8")
@Order(4)
class HungCallIT {
    @Test
    void aCallThatHangsOnOneGpuHoldsUpNoOther(Cluster cluster, Namespace namespace) {
        cluster.exec("gpusim", "calls", "--reset");
        cluster.exec("gpusim", "hang", "DeviceCreateGpuInstance", "--gpu", "0");
        try {
            namespace.run("hung", "gpu-1g10gb", 1);
            eventually(() -> assertThat(cluster.exec("gpusim", "calls")
                            .json()
                            .path("DeviceCreateGpuInstanceWithPlacement")
                            .asInt())
                    .isOne());
            List<String> others =
                    IntStream.rangeClosed(1, 7).mapToObj(i -> "other-" + i).toList();
            others.forEach(pod -> namespace.run(pod, "gpu", 1));
            others.forEach(namespace::awaitRunning);

            eventually(() -> assertThat(namespace.kubectl("events").lines())
                    .filteredOn(line -> line.contains("FailedPrepareDynamicResources"))
                    // The kubelet's own read of a claim is refused until the API server's authorizer knows of its pod.
                    .filteredOn(line -> !line.contains("fetch ResourceClaim"))
                    .isNotEmpty()
                    .allMatch(line -> line.contains("Pod/hung") && line.contains("0000:18:00.0 does not answer"))
                    .noneMatch(line -> line.contains("DeadlineExceeded")));
        } finally {
            cluster.exec("gpusim", "clear");
        }
        namespace.awaitRunning("hung");
    }
}

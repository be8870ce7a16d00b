package io.kerf.training;

import io.kerf.node.kubelet.wire.Claim;
import java.nio.file.Path;
import java.util.List;

/** Takes the folder of a machine with two simulated H100s, and then the command that starts kerf-node. */
public final class Training {
    private Training() {}

    public static void main(String[] args) throws Exception {
        Path host = Path.of(args[0]);
        try (ApiServer api = new ApiServer(SelfSigned.in(host));
                NodeProcess node = new NodeProcess(List.of(args).subList(1, args.length), host, api.environment());
                Kubelet kubelet = new Kubelet(host.resolve("kubelet"), NodeProcess.POD_UID)) {
            node.await("open its sockets", kubelet::seesPlugin);
            kubelet.register();

            List<Claim> claims = List.of(
                    api.allocate("whole", "gpu-0000-18-00-0"),
                    api.allocate("partition", "mig-0000-2a-00-0-1g10gb-at6"));
            claims.forEach(kubelet::prepare);
            kubelet.watchHealth();
            node.await("report the claims", () -> api.holders() == claims.size());
            node.await("name the pods in its metrics", () -> node.metrics().contains("pod=\"partition\""));
            node.probe();

            claims.forEach(kubelet::unprepare);
            node.await("report the GPUs free", () -> api.holders() == 0);
            node.stop();
        }
    }
}

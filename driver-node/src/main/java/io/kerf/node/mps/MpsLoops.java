package io.kerf.node.mps;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.Names;
import io.kerf.node.cluster.NodeWatch;
import io.kerf.node.state.NodeState;
import io.kerf.node.time.Loop;
import java.io.IOException;
import java.time.Duration;

/** This package's parts, wired together.  */
public final class MpsLoops implements AutoCloseable {
    private final NodeWatch node;
    private final String vendorLabel;
    private final PodReplacer replacer;
    private final Loop replacing;
    private final Loop telling;
    private boolean watching;

    /** @param onResume told when shares that had to wait for a new kerf-mps can be prepared */
    public MpsLoops(
            KubernetesClient client,
            NodeWatch node,
            MpsSettings settings,
            NodeState state,
            Runnable onResume,
            Duration period) {
        this.node = node;
        vendorLabel = Names.VENDOR_LABEL_PREFIX + settings.vendor();
        replacer = new PodReplacer(client, node.name(), settings, state, onResume);
        replacing = new Loop("keep kerf-mps up to date", period, this::replace);
        WaitingPods waiting = new WaitingPods(client, node.name(), settings.queues());
        telling = new Loop("tell pods that they wait for MPS", period, () -> {
            if (node.labels().containsKey(vendorLabel)) {
                waiting.run();
            }
        });
    }

    public void start() {
        replacing.start();
        telling.start();
    }

    /** A node without the vendor's GPUs has no kerf-mps, and watches nothing. */
    private void replace() throws IOException {
        if (!watching && node.labels().containsKey(vendorLabel)) {
            watching = true;
            replacer.start(replacing::nudge);
        }
        replacer.run();
    }

    @Override
    public void close() {
        replacing.close();
        telling.close();
        replacer.close();
    }
}

package io.kerf.node.mps;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.Names;
import io.kerf.node.cluster.ThisNode;
import io.kerf.node.records.ClaimRecords;
import io.kerf.node.time.Loop;
import java.io.IOException;
import java.time.Duration;

/** This package's parts, wired together. Of two instances that overlap, only the older acts. */
public final class MpsLoops implements AutoCloseable {
    private final ThisNode node;
    private final String vendorLabel;
    private final PodReplacer replacer;
    private final Loop replacing;
    private final Loop telling;
    private boolean watching;

    /** @param onResume told when shares that had to wait for a new kerf-mps can be prepared */
    public MpsLoops(
            KubernetesClient client,
            ThisNode node,
            MpsSettings settings,
            ClaimRecords records,
            Runnable onResume,
            Duration period) {
        this.node = node;
        vendorLabel = Names.VENDOR_LABEL_PREFIX + settings.vendor();
        replacer = new PodReplacer(client, node.name(), settings, records, onResume);
        replacing = new Loop("keep kerf-mps up to date", period, this::replace);
        WaitingPods waiting = new WaitingPods(client, node.name(), settings.queues());
        telling = new Loop("tell pods that they wait for MPS", period, () -> {
            if (node.asOwner().isPresent() && node.labels().containsKey(vendorLabel)) {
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
        if (node.asOwner().isPresent()) {
            replacer.run();
        }
    }

    @Override
    public void close() {
        replacing.close();
        telling.close();
        replacer.close();
    }
}

package io.kerf.node;

import io.kerf.node.time.Loop;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the code of a prepare before the kubelet's first call does. It asks no GPU, touches no claim's checkpoint, and its
 * failure costs only time.
 */
final class WarmUp {
    private static final Logger LOG = LoggerFactory.getLogger(WarmUp.class);

    private WarmUp() {}

    static Thread rehearse() {
        return inBackground(() -> PrepareRehearsal.runIn(Path.of(System.getProperty("java.io.tmpdir"))));
    }

    static Thread inBackground(Loop.Step step) {
        return Thread.ofPlatform().daemon().name("warm up").start(() -> {
            try {
                step.run();
            } catch (Exception e) {
                LOG.debug("cannot warm up", e);
            }
        });
    }
}

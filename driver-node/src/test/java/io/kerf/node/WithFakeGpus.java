package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.OTHER_GPU;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A node with two fake GPUs, not yet started. */
abstract class WithFakeGpus {
    final FakeAdapter adapter = new FakeAdapter();
    TestNode node;
    FakeCluster cluster;
    FakeKubelet kubelet;

    @BeforeEach
    void plugGpus(@TempDir Path root) throws IOException {
        node = new TestNode(root);
        cluster = node.cluster;
        kubelet = node.kubelet;
        node.plug(GPU);
        node.plug(OTHER_GPU);
    }

    @AfterEach
    void stopNode() {
        adapter.hangs.values().forEach(hang -> hang.complete(null));
        node.close();
    }
}

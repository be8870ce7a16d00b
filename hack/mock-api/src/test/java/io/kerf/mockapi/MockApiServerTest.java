package io.kerf.mockapi;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.client.Watch;
import io.fabric8.kubernetes.client.Watcher;
import io.fabric8.kubernetes.client.WatcherException;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class MockApiServerTest {
    private static final int NODES = 100;

    private final MockApiServer server = new MockApiServer(new KubernetesCrudDispatcher());
    private final BlockingQueue<String> seen = new LinkedBlockingQueue<>();

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void aWatchSeesChangesInOrder() throws InterruptedException {
        try (var _ = watch()) {
            createNodes();
            for (int i = 0; i < NODES; i++) {
                assertThat(seen.poll(20, SECONDS)).isEqualTo("node-" + i);
            }
        }
    }

    /** A server that stalled would see the client repeat its requests. */
    @Test
    void watchesThatCloseAmidTheirEventsStallNothing() {
        createNodes();
        for (int i = 1; i <= 10; i++) {
            watch().close();
            assertThat(server.client().nodes().list().getItems()).hasSize(NODES);
            assertThat(server.requests()).isEqualTo(NODES + 2 * i);
        }
    }

    private void createNodes() {
        for (int i = 0; i < NODES; i++) {
            Node node = new NodeBuilder()
                    .withNewMetadata()
                    .withName("node-" + i)
                    .endMetadata()
                    .build();
            server.client().resource(node).create();
        }
    }

    private Watch watch() {
        return server.client().nodes().watch(new Watcher<>() {
            @Override
            public void eventReceived(Action action, Node node) {
                seen.add(node.getMetadata().getName());
            }

            @Override
            public void onClose(WatcherException cause) {
                seen.add(cause.toString());
            }
        });
    }
}

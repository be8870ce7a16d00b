package io.kerf.node.deviceplugin;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import io.kerf.api.adapter.Vendor;
import io.kerf.mockapi.MockApiServer;
import io.kerf.node.kubelet.Assignment;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RivalResourceCleanerTest {
    private final List<String> patches = new CopyOnWriteArrayList<>();

    @AutoClose
    private final MockApiServer server = new MockApiServer(new KubernetesCrudDispatcher() {
        @Override
        public MockResponse handlePatch(RecordedRequest request) {
            patches.add(request.getPath() + " " + request.getUtf8Body());
            return new MockResponse().setResponseCode(200).setBody("{}");
        }
    });

    @Test
    void itErasesOnlyTheVendorsEmptyNamesThatNeitherTheKubeletNorAPodHas() throws IOException {
        var node = new NodeBuilder()
                .withNewMetadata()
                .withName("node-1")
                .endMetadata()
                .withNewStatus();
        for (String name : List.of("acme.com/gpu", "acme.com/remembered", "acme.com/held", "other.com/gpu")) {
            node.addToCapacity(name, new Quantity("0"));
        }
        Node stored = node.addToCapacity("acme.com/served", new Quantity("1"))
                .endStatus()
                .build();
        server.client().resource(stored).create();

        new RivalResourceCleaner(
                        server.client(),
                        new Vendor("acme", "1234", List.of("acme.com/"), List.of(), Map.of()),
                        () -> List.of(
                                new Assignment("team", "old", "main", new Assignment.FromPlugin("acme.com/held", "0"))),
                        "acme.com/remembered"::equals)
                .clean(stored);

        assertThat(patches)
                .containsExactly(
                        "/api/v1/nodes/node-1/status"
                                + " {\"status\":{\"capacity\":{\"acme.com/gpu\":null},\"allocatable\":{\"acme.com/gpu\":null}}}");
    }
}

package io.kerf.node;

import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static io.kerf.node.TestNode.mig;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.node.dra.DraPlugin;
import io.kerf.node.kubelet.SocketPaths;
import io.kerf.node.kubelet.wire.Claim;
import io.kerf.node.kubelet.wire.PluginInfo;
import io.kerf.node.kubelet.wire.RegistrationStatus;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class RegistrationTest extends WithFakeGpus {
    @Test
    void isLiveOnceItListensAndReadyOnceTheKubeletAgrees() throws Exception {
        SocketPaths sockets = node.sockets("pod");
        DraPlugin plugin = node.launch(adapter, "pod").plugin();
        try (ProbeServer probes = new ProbeServer(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), plugin::whyNotLive, plugin::whyNotReady)) {
            eventually(() -> assertThat(get(probes, "/healthz")).isEqualTo(200));
            assertThat(get(probes, "/readyz")).isEqualTo(503);

            assertThat(kubelet.register(sockets.registration()))
                    .isEqualTo(PluginInfo.newBuilder()
                            .setType("DRAPlugin")
                            .setName("gpu.deckhouse.io")
                            .setEndpoint(sockets.service().toString())
                            .addSupportedVersions("v1.DRAPlugin")
                            .addSupportedVersions("v1.DRAResourceHealth")
                            .addSupportedVersions("v1alpha1.DRAResourceHealth")
                            .build());
            assertThat(get(probes, "/readyz")).isEqualTo(200);
        }
    }

    @Test
    void isNotLiveWhileASocketIsGone() throws IOException {
        node.period = Duration.ofHours(1);
        NodeAgent agent = node.launch(adapter, "pod");
        eventually(() -> assertThat(agent.plugin().whyNotLive()).isEmpty());
        Files.delete(node.sockets("pod").service());
        assertThat(agent.plugin().whyNotLive()).get().asString().contains("do not answer");
    }

    @Test
    void aVanishedSocketIsMadeAgain() throws IOException {
        node.launch(adapter, "pod");
        SocketPaths sockets = node.sockets("pod");
        Claim claim = cluster.allocate("train", WHOLE);
        for (Path socket : List.of(sockets.registration(), sockets.service())) {
            kubelet.register(sockets.registration());
            Files.delete(socket);
            eventually(() -> assertThat(socket).exists());
            kubelet.register(sockets.registration());
            kubelet.prepare(claim);
        }
    }

    @Test
    void aRefusedRegistrationIsOfferedOnANewSocket() throws IOException {
        NodeAgent agent = node.launch(adapter, "pod");
        Path socket = node.sockets("pod").registration();
        kubelet.register(socket);
        var first = Files.getLastModifiedTime(socket);

        kubelet.notify(
                socket, RegistrationStatus.newBuilder().setError("not now").build());
        eventually(() -> assertThat(socket.toFile().lastModified()).isGreaterThan(first.toMillis()));
        assertThat(agent.plugin().whyNotReady()).isPresent();
    }

    @Test
    void twoInstancesShareTheRecordsAndEachRemovesOnlyItsOwnSockets() throws IOException {
        NodeAgent old = node.launch(adapter, "old");
        kubelet.register(node.sockets("old").registration());
        Claim claim = cluster.allocate("train", mig("1g10gb-at0"));
        kubelet.prepare(claim);

        node.start(adapter);
        assertThat(kubelet.tryPrepare(cluster.allocate("late", WHOLE))).contains("team/train");
        assertThat(old.plugin().whyNotLive()).isEmpty();
        old.close();

        assertThat(node.sockets("old").registration()).doesNotExist();
        assertThat(node.sockets("old").service()).doesNotExist();
        kubelet.unprepare(claim);
        assertThat(adapter.partitions).isEmpty();
    }

    @Test
    void theSocketOfAKilledInstanceIsRemovedButNotAnotherDrivers() throws IOException {
        Path killed = node.sockets("killed").registration();
        Path foreign = Files.createDirectories(killed.getParent()).resolve("nic.example.com-reg.sock");
        for (Path socket : List.of(killed, foreign)) {
            ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                    .bind(UnixDomainSocketAddress.of(socket))
                    .close();
        }
        node.start(adapter);
        assertThat(killed).doesNotExist();
        assertThat(foreign).exists();
    }

    @Test
    void releasesWithoutTheApiServerAndCatchesUpWhenItReturns() throws IOException {
        node.start(adapter);
        Claim claim = cluster.allocate("train", mig("1g10gb-at0"));
        kubelet.prepare(claim);
        cluster.awaitStatus(TestNode.GPU, status -> assertThat(status.holders()).hasSize(1));
        node.stop();

        cluster.forbidding = true;
        cluster.requests.clear();
        node.start(adapter);
        kubelet.unprepare(claim);
        assertThat(adapter.partitions).isEmpty();
        eventually(() -> assertThat(cluster.requests).hasSizeGreaterThanOrEqualTo(3));

        cluster.forbidding = false;
        cluster.awaitStatus(TestNode.GPU, status -> assertThat(status.holders()).isEmpty());
        kubelet.prepare(claim);
    }

    private static int get(ProbeServer probes, String path) throws IOException, InterruptedException {
        try (HttpClient http =
                HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build()) {
            URI uri = URI.create("http://localhost:" + probes.port() + path);
            return http.send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.discarding())
                    .statusCode();
        }
    }
}

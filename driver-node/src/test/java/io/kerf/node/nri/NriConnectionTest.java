package io.kerf.node.nri;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.MessageLite;
import io.kerf.node.nri.wire.Call;
import io.kerf.node.nri.wire.Container;
import io.kerf.node.nri.wire.ContainerInPod;
import io.kerf.node.nri.wire.Creation;
import io.kerf.node.nri.wire.Mount;
import io.kerf.node.nri.wire.Reply;
import io.kerf.node.nri.wire.Sandbox;
import io.kerf.node.nri.wire.Snapshot;
import io.kerf.node.nri.wire.SnapshotReceipt;
import io.kerf.node.nri.wire.Status;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What the test cluster's runtimes do not show: large nodes, newer releases, and faults. */
@Timeout(60)
class NriConnectionTest implements NriPlugin {
    private static final Sandbox POD = Sandbox.newBuilder()
            .setId("s")
            .setNamespace("team")
            .setName("train")
            .build();
    private static final Container MAIN = Container.newBuilder()
            .setSandboxId("s")
            .setName("main")
            .addEnv("A=" + "a".repeat(9000))
            .build();

    private final BlockingQueue<String> told = new LinkedBlockingQueue<>();
    private FutureTask<NriConnection> opening;
    private SocketChannel socket;
    private Ttrpc runtime;

    @BeforeEach
    void accept(@TempDir Path folder) throws IOException {
        Path path = folder.resolve("nri.sock");
        try (var server =
                ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(path))) {
            opening = new FutureTask<>(() -> NriConnection.open(path, this));
            Thread.startVirtualThread(opening);
            socket = server.accept();
        }
        runtime = new Ttrpc(socket);
        assertThat(Call.parseFrom(runtime.read().body()).getMethod()).isEqualTo("RegisterPlugin");
    }

    @AfterEach
    void hangUp() throws IOException {
        socket.close();
    }

    @Test
    void aSnapshotInPartsIsPutTogether() throws Exception {
        Reply first = call(
                "Synchronize",
                Snapshot.newBuilder().addContainers(MAIN).setMore(true).build());
        assertThat(SnapshotReceipt.parseFrom(first.getPayload()).getMore()).isTrue();
        assertThat(opening).isNotDone();

        call("Synchronize", Snapshot.newBuilder().addPods(POD).build());

        assertThat(opening.get().isOpen()).isTrue();
        assertThat(told).containsExactly("[container main of pod team/train]");
    }

    @Test
    void aNewerRuntimesMethodsAreAnswered() throws Exception {
        var both = ContainerInPod.newBuilder().setPod(POD).setContainer(MAIN).build();

        assertThat(call("PostStartContainer", both).getStatus().getCode()).isZero();
        assertThat(call("Other", both).getStatus().getCode())
                .as("unimplemented")
                .isEqualTo(12);
        assertThat(told).containsExactly("started main");
    }

    @Test
    void aMountIsReplacedByOneWithTheSameDestination() throws Exception {
        Container.Builder main = MAIN.toBuilder()
                .addMounts(Mount.newBuilder().setSource("/dev/null").setDestination("/gpus/0"))
                .addMounts(Mount.newBuilder().setSource("/data").setDestination("/gpus/1"));

        Reply reply = call(
                "CreateContainer",
                ContainerInPod.newBuilder().setPod(POD).setContainer(main).build());

        assertThat(Creation.parseFrom(reply.getPayload()).getAdjust().getMountsList())
                .map(mount -> mount.getSource() + " at " + mount.getDestination())
                .containsExactly("/dev/zero at /gpus/0");
    }

    @Test
    void aRefusalIsQuoted() throws IOException {
        var refusal =
                Reply.newBuilder().setStatus(Status.newBuilder().setCode(2).setMessage("not allowed"));
        runtime.write(Ttrpc.RUNTIME_SERVICE, 1, Ttrpc.RESPONSE, refusal.build());

        assertThatThrownBy(opening::get).hasMessageContaining("refused the plugin: not allowed");
    }

    @Test
    void aLengthOverTheLimitEndsTheConnection() throws Exception {
        call("Synchronize", Snapshot.getDefaultInstance());
        told.clear();

        socket.write(ByteBuffer.allocate(8)
                .putInt(Ttrpc.PLUGIN_SERVICE)
                .putInt(1 << 30)
                .flip());

        assertThat(told.take()).isEqualTo("disconnected");
        assertThat(opening.get().isOpen()).isFalse();
    }

    /** In chunks so small that even the header is cut. */
    private Reply call(String method, MessageLite request) throws IOException {
        byte[] body = Call.newBuilder()
                .setMethod(method)
                .setPayload(request.toByteString())
                .build()
                .toByteArray();
        ByteBuffer message = ByteBuffer.allocate(10 + body.length)
                .putInt(body.length)
                .putInt(5)
                .put(Ttrpc.REQUEST)
                .put((byte) 0)
                .put(body);
        for (int at = 0; at < message.capacity(); at += 7) {
            int length = Math.min(7, message.capacity() - at);
            socket.write(ByteBuffer.allocate(8 + length)
                    .putInt(Ttrpc.PLUGIN_SERVICE)
                    .putInt(length)
                    .put(message.slice(at, length))
                    .flip());
        }
        Ttrpc.Frame answer = runtime.read();
        assertThat(answer.stream()).isEqualTo(5);
        return Reply.parseFrom(answer.body());
    }

    @Override
    public void synchronize(List<NriContainer> containers) {
        told.add(containers.toString());
    }

    @Override
    public Changes create(NriContainer container) {
        return new Changes(Map.of(), container.nullMounts());
    }

    @Override
    public void started(NriContainer container) {
        told.add("started " + container.name());
    }

    @Override
    public void stopped(String containerId) {
        told.add("stopped " + containerId);
    }

    @Override
    public void disconnected() {
        told.add("disconnected");
    }
}

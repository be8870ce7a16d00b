package io.kerf.adapter.nvidia.mps;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;

/**
 * What kerf-node and kerf-mps say to each other, one message each way for a connection.
 *
 * <p>The request, {@code VERSION FOLDER}, asks to act on that folder's order now: to see its daemon serve or, with no
 * order, gone. The answer is {@code ok}, or the reason why not.
 */
final class SupervisorProtocol {
    /** Of requests and orders. A kerf-mps pod outlives an upgrade while it has shares, so this rises only if it would misread them. */
    static final String VERSION = "1";

    static final String OK = "ok";
    private static final int MAX_BYTES = 4096;

    private SupervisorProtocol() {}

    static UnixDomainSocketAddress address(Path directory) {
        return UnixDomainSocketAddress.of(directory.resolve("supervisor.sock").toString());
    }

    static void requireVersion(String version) throws MpsException {
        if (!version.equals(VERSION)) {
            throw new MpsException(
                    "kerf-mps speaks version %s and kerf-node version %s; kerf-mps is replaced once this node has no MPS share"
                            .formatted(VERSION, version));
        }
    }

    /** A message is far smaller than a socket's buffer, so this never waits. */
    static void send(SocketChannel peer, String message) throws IOException {
        peer.write(UTF_8.encode(message));
        peer.shutdownOutput();
    }

    static String receive(SocketChannel peer, Duration timeout) throws IOException {
        ByteBuffer message = ByteBuffer.allocate(MAX_BYTES);
        try (Selector selector = Selector.open()) {
            peer.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            while (message.hasRemaining() && peer.read(message) >= 0) {
                if (selector.select(_ -> {}, timeout.toMillis()) == 0) {
                    throw new MpsException("no word on kerf-mps's socket within %d s".formatted(timeout.toSeconds()));
                }
            }
        }
        return UTF_8.decode(message.flip()).toString();
    }
}

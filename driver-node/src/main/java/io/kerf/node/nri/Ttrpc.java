package io.kerf.node.nri;

import com.google.protobuf.ByteString;
import com.google.protobuf.MessageLite;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.Map;

/**
 * The messages of NRI's two ttrpc connections, which share one socket. On it each chunk has a header with its connection
 * and length. The chunks of one connection make a stream of messages, and are cut without regard to those.
 */
final class Ttrpc {
    /** On this connection the runtime calls the plugin. */
    static final int PLUGIN_SERVICE = 1;

    static final int RUNTIME_SERVICE = 2;
    static final byte REQUEST = 1;
    static final byte RESPONSE = 2;

    private static final int CHUNK_HEADER = 8;

    /** Length, stream, type and flags. */
    private static final int MESSAGE_HEADER = 10;

    /** ttrpc's own limit. */
    private static final int MAX_BYTES = 4 << 20;

    /** @param stream pairs a response with its request */
    record Frame(int connection, int stream, ByteString body) {}

    private final SocketChannel socket;
    private final DataInputStream in;
    private final Map<Integer, ByteString> unread =
            new HashMap<>(Map.of(PLUGIN_SERVICE, ByteString.EMPTY, RUNTIME_SERVICE, ByteString.EMPTY));

    Ttrpc(SocketChannel socket) {
        this.socket = socket;
        this.in = new DataInputStream(Channels.newInputStream(socket));
    }

    Frame read() throws IOException {
        while (true) {
            for (Map.Entry<Integer, ByteString> connection : unread.entrySet()) {
                ByteString bytes = connection.getValue();
                if (bytes.size() >= MESSAGE_HEADER) {
                    ByteBuffer header = bytes.substring(0, MESSAGE_HEADER).asReadOnlyByteBuffer();
                    int end = MESSAGE_HEADER + limited(header.getInt(), MAX_BYTES);
                    if (bytes.size() >= end) {
                        connection.setValue(bytes.substring(end));
                        return new Frame(connection.getKey(), header.getInt(), bytes.substring(MESSAGE_HEADER, end));
                    }
                }
            }
            int connection = in.readInt();
            byte[] chunk = new byte[limited(in.readInt(), MESSAGE_HEADER + MAX_BYTES)];
            in.readFully(chunk);
            unread.computeIfPresent(connection, (_, bytes) -> bytes.concat(ByteString.copyFrom(chunk)));
        }
    }

    private static int limited(int length, int limit) throws IOException {
        if (length < 0 || length > limit) {
            throw new IOException(
                    "a message of %s bytes is over ttrpc's limit of 4 MiB".formatted(Integer.toUnsignedString(length)));
        }
        return length;
    }

    void write(int connection, int stream, byte type, MessageLite message) throws IOException {
        byte[] body = message.toByteArray();
        ByteBuffer chunk = ByteBuffer.allocate(CHUNK_HEADER + MESSAGE_HEADER + body.length)
                .putInt(connection)
                .putInt(MESSAGE_HEADER + body.length)
                .putInt(body.length)
                .putInt(stream)
                .put(type)
                .put((byte) 0)
                .put(body)
                .flip();
        while (chunk.hasRemaining()) {
            socket.write(chunk);
        }
    }
}

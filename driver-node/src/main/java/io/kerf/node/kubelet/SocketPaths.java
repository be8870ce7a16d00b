package io.kerf.node.kubelet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.kerf.api.DnsNames;
import io.kerf.api.Names;
import java.io.IOException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Where one instance listens. The paths are the same on the host, since the kubelet is told one of them.
 *
 * @param registration in the folder that the kubelet watches
 */
public record SocketPaths(Path service, Path registration) {
    private static final int MAX_BYTES = 107;
    private static final Pattern OURS = Pattern.compile(
            "dra(-\\p{XDigit}+)?\\.sock|" + Pattern.quote(Names.DRIVER) + "(-\\p{XDigit}+)?-reg\\.sock");

    public SocketPaths {
        for (Path path : List.of(service, registration)) {
            if (path.toString().getBytes(UTF_8).length > MAX_BYTES) {
                throw new IllegalArgumentException(
                        "%s is longer than the %d bytes of a socket's path; give a shorter --kubelet-dir"
                                .formatted(path, MAX_BYTES));
            }
        }
    }

    /** Each pod has its own names, so that two can overlap. A digest of its UID leaves room for a long folder. */
    public static SocketPaths of(Path kubeletDirectory, String podUid) {
        String instance = podUid.isEmpty() ? "" : "-" + DnsNames.digest(podUid);
        return new SocketPaths(
                pluginDirectory(kubeletDirectory).resolve("dra" + instance + ".sock"),
                kubeletDirectory.resolve("plugins_registry").resolve(Names.DRIVER + instance + "-reg.sock"));
    }

    public static Path pluginDirectory(Path kubeletDirectory) {
        return kubeletDirectory.resolve("plugins").resolve(Names.DRIVER);
    }

    /** The DRA sockets of the other instances, of any release. */
    public List<Path> otherServices() throws IOException {
        try (Stream<Path> files = Files.list(requireNonNull(service.getParent()))) {
            return files.filter(file -> !file.equals(service)
                            && OURS.matcher(String.valueOf(file.getFileName())).matches())
                    .toList();
        }
    }

    /** Removes the sockets of instances that were killed, which the kubelet would otherwise dial for ever. */
    public void removeAbandoned() throws IOException {
        for (Path own : List.of(service, registration)) {
            try (DirectoryStream<Path> sockets = Files.newDirectoryStream(
                    Files.createDirectories(requireNonNull(own.getParent())),
                    entry -> OURS.matcher(String.valueOf(entry.getFileName())).matches())) {
                for (Path socket : sockets) {
                    if (refusesConnections(socket)) {
                        Files.deleteIfExists(socket);
                    }
                }
            }
        }
    }

    public static boolean refusesConnections(Path socket) {
        try (SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX)) {
            channel.configureBlocking(false);
            channel.connect(UnixDomainSocketAddress.of(socket));
            return false;
        } catch (IOException e) {
            return e instanceof ConnectException;
        }
    }
}

package io.kerf.adapter.nvidia;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.kerf.api.host.Root.Entry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Lets NVML reach nvidia-persistenced and Fabric Manager. Both keep GPUs open, and let go for a reset or an unbind only
 * when NVML asks. It looks for their sockets under this process's own {@code /var/run}, where the chart gives the
 * container an empty folder for each. A link, unlike a mount, also leads to the socket of a daemon that has restarted.
 */
final class DaemonSockets {
    private final HostPaths paths;
    private final @Nullable Path ownRun;

    /** Without a folder of its own it links nothing. */
    DaemonSockets(HostPaths paths, @Nullable Path ownRun) {
        this.paths = paths;
        this.ownRun = ownRun;
    }

    /** Called again before each use, since a daemon may start late, or move into a driver container. */
    synchronized void link() throws IOException {
        if (ownRun == null) {
            return;
        }
        for (Map.Entry<String, Entry> socket :
                DriverFiles.under(paths).sockets().entrySet()) {
            Path link = ownRun.resolve(socket.getKey());
            Path target = socket.getValue().local();
            if (Files.isSymbolicLink(link) && !Files.readSymbolicLink(link).equals(target)) {
                Files.delete(link);
            }
            if (Files.isWritable(link.resolveSibling(".")) && Files.notExists(link, NOFOLLOW_LINKS)) {
                Files.createSymbolicLink(link, target);
            }
        }
    }
}

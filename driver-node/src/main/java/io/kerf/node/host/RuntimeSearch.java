package io.kerf.node.host;

import io.kerf.api.host.FileBackedCache;
import io.kerf.api.host.Root;
import io.kerf.api.host.Root.Entry;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the kubelet's runtime among those that listen at the usual places. A runtime reads its config when it starts and
 * then makes its socket anew, so while no socket changes, none is asked again.
 */
public final class RuntimeSearch {
    private static final List<Path> SOCKETS = Stream.of(
                    "/run/containerd/containerd.sock",
                    "/run/crio/crio.sock",
                    "/run/k3s/containerd/containerd.sock",
                    "/run/k0s/containerd.sock",
                    "/var/snap/microk8s/common/run/containerd.sock")
            .map(Path::of)
            .toList();
    private static final Duration FIRST_PAUSE = Duration.ofMillis(250);
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(5);

    sealed interface Result {}

    /** Its socket is as this process sees it. */
    public record Found(ContainerRuntime runtime, Path socket) implements Result {}

    /** The same cause always gives the same words, so that a condition which quotes them stands still. */
    record NotFound(String why) implements Result {}

    private record Socket(Entry file, @Nullable Object identity, FileTime made) {}

    private final Root host;
    private final String podUid;
    private final Runtimes runtimes;
    private final FileBackedCache<List<Socket>> present = new FileBackedCache<>();

    private List<Socket> asked = List.of();
    private Result result = new NotFound("no container runtime listens at any of " + SOCKETS);
    private boolean settled = true;
    private Duration pause = FIRST_PAUSE;
    private Deadline retry = Deadline.after(Duration.ZERO);

    RuntimeSearch(Root host, String podUid, Runtimes runtimes) {
        this.host = host;
        this.podUid = podUid;
        this.runtimes = runtimes;
    }

    /** A runtime that has fallen silent is restarting, so its last answer stands until it gives another. */
    synchronized Result result() throws IOException {
        List<Socket> sockets = present.get(SOCKETS, consulted -> sockets(new Root(host.top(), consulted)));
        if (!sockets.equals(asked)) {
            pause = FIRST_PAUSE;
        } else if (settled || !retry.hasPassed()) {
            return result;
        }
        asked = sockets;
        Result fresh = ask(sockets);
        settled = fresh instanceof Found || sockets.isEmpty();
        if (fresh instanceof Found || (result instanceof NotFound && !sockets.isEmpty())) {
            result = fresh;
        }
        retry = Deadline.after(pause);
        pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
        return result;
    }

    private static List<Socket> sockets(Root host) throws IOException {
        List<Socket> sockets = new ArrayList<>();
        for (Path path : SOCKETS) {
            Optional<Entry> file = host.find(path);
            try {
                if (file.isPresent()) {
                    BasicFileAttributes now = Files.readAttributes(file.get().local(), BasicFileAttributes.class);
                    sockets.add(new Socket(file.get(), now.fileKey(), now.lastModifiedTime()));
                }
            } catch (NoSuchFileException restarting) {
                // It is found at the next look.
            }
        }
        return sockets;
    }

    /** One that does not run this pod, such as Docker's containerd beside k3s, says nothing of the kubelet's. */
    private Result ask(List<Socket> sockets) {
        List<String> failures = new ArrayList<>();
        List<ContainerRuntime> idle = new ArrayList<>();
        for (Socket socket : sockets) {
            Entry file = socket.file();
            try {
                ContainerRuntime runtime = runtimes.ask(file.local(), podUid);
                if (runtime.servesKubelet()) {
                    return new Found(runtime, file.local());
                }
                idle.add(runtime);
                failures.add("%s at %s is not the kubelet's".formatted(runtime, file.onHost()));
            } catch (IOException e) {
                failures.add(
                        Files.isWritable(file.local())
                                ? "%s does not answer (%s)".formatted(file.onHost(), e.getMessage())
                                : "only root may ask " + file.onHost());
            }
        }
        // On a host that has not joined a cluster yet, the only runtime is the one that the kubelet will use.
        return podUid.isEmpty() && sockets.size() == 1 && idle.size() == 1
                ? new Found(idle.getFirst(), sockets.getFirst().file().local())
                : new NotFound(String.join(", and ", failures));
    }
}

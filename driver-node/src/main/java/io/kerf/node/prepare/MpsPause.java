package io.kerf.node.prepare;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.kerf.api.device.Strategy;
import io.kerf.node.checkpoint.AtomicFile;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.state.NodeState;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Keeps new MPS shares from a kerf-mps pod that is about to end. It is a file, so that it outlives a crash
 * and an upgrade.
 *
 * <p>A prepare writes its checkpoint and then looks for the file. A pause makes the file and then looks for checkpoints. So at
 * least one of them sees the other. The file names the pod only once that look has found none.
 */
public final class MpsPause {
    /** For a node with MPS turned off. */
    public static final MpsPause NONE = new MpsPause(null);

    private static final Duration POLL = Duration.ofMillis(100);

    private final @Nullable Path file;

    private MpsPause(@Nullable Path file) {
        this.file = file;
    }

    public static MpsPause in(Path directory) {
        return new MpsPause(directory.resolve("pause"));
    }

    /** False if a daemon may have a share.  */
    public boolean begin(String podUid, NodeState state) throws IOException {
        if (file == null || mayHaveShares(state)) {
            return false;
        }
        Files.writeString(file, "");
        if (mayHaveShares(state)) {
            end();
            return false;
        }
        passTo(podUid);
        return true;
    }

    /** Names the pod that is to end. A pause that has begun can so go on for another, which has had no share either. */
    public void passTo(String podUid) throws IOException {
        if (file != null) {
            AtomicFile.write(file, podUid.getBytes(UTF_8));
        }
    }

    /** A checkpoint that waits has no daemon yet, and a released one no longer. */
    private static boolean mayHaveShares(NodeState state) {
        return !state.unreadable().isEmpty()
                || state.checkpoints().all().stream()
                        .filter(checkpoint -> checkpoint.phase() == Checkpoint.Phase.PREPARED)
                        .flatMap(checkpoint -> checkpoint.devices().stream())
                        .anyMatch(prepared -> prepared.device().strategy() == Strategy.MPS);
    }

    /** The UID of the pod that is to end. It is the empty text if a crash cut {@link #begin} short. */
    public Optional<String> podUid() throws IOException {
        return file == null || Files.notExists(file) ? Optional.empty() : Optional.of(Files.readString(file));
    }

    public void end() throws IOException {
        if (file != null) {
            Files.deleteIfExists(file);
        }
    }

    boolean holdsUp(Allocation allocation) {
        return file != null
                && allocation.devices().stream().anyMatch(AllocatedDevice::isMpsShare)
                && Files.exists(file);
    }

    void await(Allocation allocation, Deadline deadline) throws ClaimException {
        try {
            while (holdsUp(allocation)) {
                if (deadline.hasPassed()) {
                    throw new ClaimException(
                            "this node's kerf-mps pod is being replaced, and the new one is not running yet");
                }
                Thread.sleep(POLL);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ClaimException("the driver is stopping");
        }
    }
}

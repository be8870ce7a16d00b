package io.kerf.node.kubelet;

import io.kerf.node.kubelet.DraManagerCheckpoint.ClaimInfo;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The pods that the kubelet has let use each claim, by its DRA checkpoint. No driver is told
 * of a pod that joins a prepared claim. The kubelet drops a pod that was deleted by force from the file within a minute,
 * ended or not, so each is remembered until it has left the node. Used by one thread.
 */
public final class ClaimPods {
    private final KubeletPods pods;
    private final DraManagerCheckpoint checkpoint;
    private final Map<String, Set<String>> podsByClaim = new HashMap<>();
    private @Nullable IOException failure;

    public ClaimPods(KubeletPods pods) {
        this.pods = pods;
        this.checkpoint = new DraManagerCheckpoint(pods);
    }

    /** What {@link #refresh} goes by. */
    public List<Path> sources() {
        return List.of(checkpoint.file(), pods.directory());
    }

    /** Reads the file, and forgets all but these claims. */
    public void refresh(Set<String> claimUids) {
        failure = null;
        try {
            for (ClaimInfo claim : claimUids.isEmpty() ? List.<ClaimInfo>of() : checkpoint.claims()) {
                podsByClaim.computeIfAbsent(claim.uid(), _ -> new HashSet<>()).addAll(claim.podUids());
            }
        } catch (IOException e) {
            failure = e;
        }
        podsByClaim.keySet().retainAll(claimUids);
        podsByClaim.values().forEach(uids -> uids.removeIf(uid -> !pods.mayRunAny(List.of(uid))));
    }

    /** As of the last {@link #refresh}. */
    public boolean mayBeInUse(String claimUid) throws IOException {
        if (failure != null) {
            throw failure;
        }
        return !podsByClaim.getOrDefault(claimUid, Set.of()).isEmpty();
    }
}

package io.kerf.node.kubelet;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * The pods that the kubelet has let use each claim, by its DRA checkpoint, whose format is not an API. No driver is told
 * of a pod that joins a prepared claim. The kubelet drops a pod that was deleted by force from the file within a minute,
 * ended or not, so each is remembered until it has left the node. Used by one thread.
 */
public final class ClaimPods {
    private final KubeletPods pods;
    private final Path file;
    private final Map<String, Set<String>> podsByClaim = new HashMap<>();
    private @Nullable Exception failure;

    public ClaimPods(KubeletPods pods) {
        this.pods = pods;
        this.file = pods.directory().resolveSibling("dra_manager_state");
    }

    /** Reads the file, and forgets all but these claims. */
    public void refresh(Set<String> claimUids) {
        failure = null;
        try {
            for (JsonNode claim : claimUids.isEmpty() ? List.<JsonNode>of() : read()) {
                podsByClaim
                        .computeIfAbsent(claim.path("ClaimUID").asString(""), _ -> new HashSet<>())
                        .addAll(claim.path("PodUIDs").propertyNames());
            }
        } catch (IOException | JacksonException e) {
            failure = e;
        }
        podsByClaim.keySet().retainAll(claimUids);
        podsByClaim.values().forEach(uids -> uids.removeIf(uid -> !pods.mayRunAny(List.of(uid))));
    }

    /** As of the last {@link #refresh}. */
    public boolean mayBeInUse(String claimUid) throws IOException {
        if (failure != null) {
            throw new IOException("cannot read the kubelet's checkpoint %s: %s".formatted(file, failure), failure);
        }
        return !podsByClaim.getOrDefault(claimUid, Set.of()).isEmpty();
    }

    private Iterable<JsonNode> read() throws IOException {
        try {
            // The data is JSON within a string, for its checksum's sake.
            String data = JsonMapper.shared()
                    .readTree(Files.readAllBytes(file))
                    .path("Data")
                    .asString("{}");
            return JsonMapper.shared().readTree(data).path("ClaimInfoStateList");
        } catch (NoSuchFileException _) {
            return List.of();
        }
    }
}

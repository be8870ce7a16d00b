package io.kerf.node.kubelet;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The kubelet's record of the claims that it has had prepared, by any driver. Its format is not an API. */
public final class DraManagerCheckpoint {
    private final Path file;

    public record ClaimInfo(String uid, Set<String> podUids, Set<String> drivers) {}

    public DraManagerCheckpoint(KubeletPods pods) {
        this.file = pods.directory().resolveSibling("dra_manager_state");
    }

    public List<ClaimInfo> claims() throws IOException {
        try {
            // The data is JSON within a string, for its checksum's sake.
            String data = JsonMapper.shared()
                    .readTree(Files.readAllBytes(file))
                    .path("Data")
                    .asString("{}");
            return JsonMapper.shared()
                    .readTree(data)
                    .path("ClaimInfoStateList")
                    .valueStream()
                    .map(DraManagerCheckpoint::claim)
                    .toList();
        } catch (NoSuchFileException _) {
            return List.of();
        } catch (IOException | JacksonException e) {
            throw new IOException("cannot read the kubelet's checkpoint %s: %s".formatted(file, e), e);
        }
    }

    private static ClaimInfo claim(JsonNode claim) {
        return new ClaimInfo(
                claim.path("ClaimUID").asString(""),
                Set.copyOf(claim.path("PodUIDs").propertyNames()),
                Set.copyOf(claim.path("DriverState").propertyNames()));
    }

    Path file() {
        return file;
    }
}

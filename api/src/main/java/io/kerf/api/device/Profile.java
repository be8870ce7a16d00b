package io.kerf.api.device;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.util.List;

/**
 * A shape of partition that a GPU can be cut into.
 *
 * @param size how many consecutive memory slices a partition covers
 * @param starts the memory slices at which one may begin
 * @param engines parts of which the GPU has a single one and this shape takes it, as DNS labels: two partitions that
 *     name the same engine exclude each other wherever they lie
 * @param mpsClients how many processes MPS serves at once on such a partition
 */
public record Profile(
        ProfileName name,
        long memoryMiB,
        int multiprocessors,
        int size,
        List<Integer> starts,
        @JsonSetter(nulls = Nulls.AS_EMPTY) List<String> engines,
        int mpsClients) {
    public Profile {
        starts = List.copyOf(starts);
        engines = List.copyOf(engines);
    }
}

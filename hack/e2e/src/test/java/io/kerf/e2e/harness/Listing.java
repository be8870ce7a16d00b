package io.kerf.e2e.harness;

import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * The output of {@code nvidia-smi -L}.
 *
 * @param gpus UUIDs; a container with a partition sees the GPU that it is on, too
 */
public record Listing(List<String> gpus, List<Partition> partitions) {
    private static final Pattern GPU = Pattern.compile("GPU-[-0-9a-f]+");
    private static final Pattern PARTITION = Pattern.compile("MIG (\\S+) +Device +\\d+: \\(UUID: (MIG-\\S+)\\)");

    public record Partition(String profile, String uuid) {}

    static Listing parse(String text) {
        return new Listing(
                GPU.matcher(text).results().map(MatchResult::group).toList(),
                PARTITION
                        .matcher(text)
                        .results()
                        .map(match -> new Partition(match.group(1), match.group(2)))
                        .toList());
    }

    public static Listing ofWhole(List<String> gpus) {
        return new Listing(gpus, List.of());
    }

    public List<String> profiles() {
        return partitions.stream().map(Partition::profile).toList();
    }
}

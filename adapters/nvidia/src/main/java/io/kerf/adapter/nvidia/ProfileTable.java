package io.kerf.adapter.nvidia;

import static java.util.stream.Collectors.toMap;

import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.ProfileName.Variant;
import io.kerf.nvml.Mig;
import io.kerf.nvml.Mig.GpuProfile;
import io.kerf.nvml.Mig.GpuProfile.Kind;
import io.kerf.nvml.Mig.Placement;
import io.kerf.nvml.NvmlException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A GPU's MIG profiles under the names that nvidia-smi prints. */
record ProfileTable(List<Row> rows) {
    static final ProfileTable EMPTY = new ProfileTable(List.of());

    record Row(ProfileName name, GpuProfile profile, List<Placement> placements) {
        /**
         * A +me.all partition takes the media engines of every other, which the scheduler's counters cannot express; of
         * an unknown kind nothing is known.
         */
        boolean cuttable() {
            return profile.kind() != Kind.ALL_MEDIA && profile.kind() != Kind.UNKNOWN && !placements.isEmpty();
        }

        List<Integer> starts() {
            return placements.stream().map(Placement::start).sorted().toList();
        }

        private Profile offer(int mpsClients) {
            List<String> engines = profile.kind() == Kind.MEDIA ? List.of("media") : List.of();
            return new Profile(
                    name,
                    profile.memoryMiB(),
                    profile.multiprocessors(),
                    placements.getFirst().size(),
                    starts(),
                    engines,
                    mpsClients);
        }
    }

    static ProfileTable read(Mig mig, long cardMiB) throws NvmlException {
        List<Row> rows = new ArrayList<>();
        for (GpuProfile profile : mig.gpuProfiles()) {
            rows.add(new Row(name(profile, cardMiB), profile, mig.placements(profile)));
        }
        return new ProfileTable(List.copyOf(rows));
    }

    /**
     * The profile's share of the GPU in eighths, times the GPU's nominal size. Both are rounded up, so the name stays
     * the same when another driver version reserves a little more memory.
     */
    static ProfileName name(GpuProfile profile, long cardMiB) {
        long totalMiB = Math.max(cardMiB, profile.memoryMiB());
        long eighths = Math.ceilDiv(8 * profile.memoryMiB(), totalMiB);
        int gigabytes = (int) Math.round(eighths / 8.0 * Math.ceilDiv(totalMiB, 1024));
        Variant variant = switch (profile.kind()) {
            case PLAIN, UNKNOWN -> Variant.PLAIN;
            case MEDIA -> Variant.MEDIA;
            case ALL_MEDIA -> Variant.ALL_MEDIA;
            case NO_MEDIA -> Variant.NO_MEDIA;
            case GRAPHICS -> Variant.GRAPHICS;
        };
        return new ProfileName(profile.slices(), gigabytes, variant);
    }

    /** Where a profile of unknown kind shares a name with a known one, the known one has it, being earlier. */
    Optional<Row> named(ProfileName name) {
        return rows.stream().filter(row -> row.name().equals(name)).findFirst();
    }

    /** A partition serves the GPU's MPS clients in proportion to its multiprocessors. */
    List<Profile> offers(int gpuMpsClients) {
        int most =
                rows.stream().mapToInt(row -> row.profile().multiprocessors()).reduce(1, Math::max);
        return rows.stream()
                .filter(Row::cuttable)
                .map(row -> row.offer(gpuMpsClients * row.profile().multiprocessors() / most))
                .toList();
    }

    List<ProfileName> cuttable() {
        return rows.stream().filter(Row::cuttable).map(Row::name).toList();
    }

    Map<Integer, ProfileName> namesById() {
        return rows.stream()
                .filter(row -> row.profile().kind() != Kind.UNKNOWN)
                .collect(toMap(row -> row.profile().id(), Row::name, (first, _) -> first));
    }
}

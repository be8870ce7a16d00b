package io.kerf.adapter.amd;

import static io.kerf.adapter.amd.ComputePartitionMode.CPX;
import static io.kerf.adapter.amd.ComputePartitionMode.SPX;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.Capabilities.PartitionSupport;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.api.device.Strategy;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A GPU as its files showed it at one moment.
 *
 * @param mode SPX also for a GPU that has no modes
 * @param available empty if the mode cannot be changed here
 * @param vramBytes 0 if unknown
 * @param nodes at least one, by their index
 */
record AmdGpu(
        PciAddress address,
        String uuid,
        String name,
        InstinctModel model,
        ComputePartitionMode mode,
        List<ComputePartitionMode> available,
        long vramBytes,
        List<KfdNode> nodes) {
    private static final long MIB = 1L << 20;
    private static final double GIB = 1L << 30;

    Card card(String driverVersion) {
        boolean hasModes = partitioned() || !available.isEmpty();
        var capabilities = new Capabilities(
                name,
                first().gfxTarget(),
                "ROCm",
                null,
                memoryBytes() / MIB,
                hasModes ? new PartitionSupport(profiles(), true) : null,
                List.of(Strategy.TIME_SLICING),
                0);
        return new Card(
                uuid,
                driverVersion,
                capabilities,
                first().hive() == 0 ? address.dashed() : "xgmi-%016x".formatted(first().hive()),
                partitioned(),
                hasModes && available.isEmpty() ? "amdgpu cannot change the compute partition mode in a guest" : null,
                partitioned() ? nodes.stream().map(this::partition).toList() : List.of());
    }

    KfdNode first() {
        return nodes.getFirst();
    }

    boolean partitioned() {
        return mode != SPX;
    }

    /** Whether the nodes are those of the mode, which they are not in the middle of a switch. */
    boolean isConsistent() {
        return nodes.getLast().index() < mode.partitions(dies());
    }

    /** Of the whole GPU, in any mode. */
    int computeUnits() {
        return first().computeUnits() * mode.partitions(dies());
    }

    /** An APU has next to no VRAM, and KFD gives it the host's memory. */
    long memoryBytes() {
        return vramBytes >= first().memoryBytes() ? vramBytes : first().memoryBytes() * mode.partitions(dies());
    }

    /** Whether KFD lets a partition take the memory of others: then it has at least twice its part. */
    boolean sharesMemory() {
        return partitioned() && first().memoryBytes() > 1.5 * memoryBytes() / mode.partitions(dies());
    }

    /** The mode that has this profile, whether or not the GPU can have it now; SPX for none. */
    Optional<ComputePartitionMode> modeOf(@Nullable ProfileName profile) {
        return profile == null
                ? Optional.of(SPX)
                : Stream.of(ComputePartitionMode.values())
                        .filter(each -> divides(each) && profile(each).name().equals(profile))
                        .map(each -> ComputePartitionMode.of(profile(each)))
                        .findFirst();
    }

    /** The node of a partition or, with no slot, of the whole GPU. */
    Optional<KfdNode> nodeOf(@Nullable Slot slot) {
        return nodes.stream()
                .filter(node -> partitioned() ? partition(node).slot().equals(slot) : slot == null)
                .findFirst();
    }

    Partition partition(KfdNode node) {
        Profile profile = profile(mode);
        return new Partition(new Slot(profile.name(), node.index() * profile.size()), partitionUuid(node));
    }

    /** KFD's own id is the GPU's for all partitions in some drivers, and not in others. */
    String partitionUuid(KfdNode node) {
        return "%s-%s%d".formatted(uuid, mode.lowerCase(), node.index());
    }

    long partitionMemoryBytes() {
        return profile(mode).memoryMiB() * MIB;
    }

    private int dies() {
        return mode == CPX ? Math.max(model.dies(), nodes.getLast().index() + 1) : first().dies() * mode.partitions(0);
    }

    private boolean divides(ComputePartitionMode other) {
        return other.partitions(dies()) > 1 && dies() % other.partitions(dies()) == 0;
    }

    private List<Profile> profiles() {
        return Stream.of(ComputePartitionMode.values())
                .filter(each -> (each == mode || available.contains(each)) && divides(each))
                .map(this::profile)
                .distinct()
                .toList();
    }

    /** A profile's slices are dies. Its name comes from the GPU's memory, so that it is the same in every mode. */
    private Profile profile(ComputePartitionMode of) {
        int count = of.partitions(dies());
        int size = dies() / count;
        long evenPart = memoryBytes() / count;
        long bytes = of == mode && first().memoryBytes() > 0 ? Math.min(first().memoryBytes(), evenPart) : evenPart;
        return new Profile(
                new ProfileName(size, (int) Math.max(1, Math.round(evenPart / GIB)), ProfileName.Variant.PLAIN),
                bytes / MIB,
                computeUnits() / count,
                size,
                IntStream.range(0, count).mapToObj(index -> index * size).toList(),
                List.of(),
                0);
    }
}

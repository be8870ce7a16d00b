package io.kerf.api.device;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a GPU is, whatever it is doing.
 *
 * @param computeAPI such as {@code CUDA}; {@code VFIO} for a GPU that its node keeps for virtual machines
 * @param computeCapability {@code major.minor}, where the vendor has the notion
 * @param partitionSupport absent if the GPU cannot be partitioned
 * @param strategies the ways in which the GPU and its partitions can be shared
 * @param mpsClients how many processes MPS serves at once on the whole GPU
 * @param driverMemoryCap absent unless the driver, on this host, can hold a share of the whole GPU to its memory
 */
public record Capabilities(
        String productName,
        String architecture,
        String computeAPI,
        @Nullable String computeCapability,
        long memoryMiB,
        @Nullable PartitionSupport partitionSupport,
        @JsonSetter(nulls = Nulls.AS_EMPTY) List<Strategy> strategies,
        int mpsClients,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable DriverMemoryCap driverMemoryCap) {
    private static final String VFIO = "VFIO";

    public Capabilities {
        strategies = List.copyOf(strategies);
    }

    /** Of a GPU whose driver caps no share. */
    public Capabilities(
            String productName,
            String architecture,
            String computeAPI,
            @Nullable String computeCapability,
            long memoryMiB,
            @Nullable PartitionSupport partitionSupport,
            List<Strategy> strategies,
            int mpsClients) {
        this(
                productName,
                architecture,
                computeAPI,
                computeCapability,
                memoryMiB,
                partitionSupport,
                strategies,
                mpsClients,
                null);
    }

    /**
     * The shapes that the GPU can be cut into.
     *
     * @param profiles empty while a driver cannot tell, as older ones with MIG off
     * @param uniform whether a mode cuts the whole GPU, so that its partitions have one profile and are made together.
     *     Each profile is then a mode, and only a layout changes it
     */
    public record PartitionSupport(
            @JsonSetter(nulls = Nulls.AS_EMPTY) List<Profile> profiles,

            @JsonInclude(JsonInclude.Include.NON_DEFAULT) @JsonSetter(nulls = Nulls.AS_EMPTY)
            boolean uniform) {
        public PartitionSupport {
            // One list for all GPUs of a model, of which the controller holds thousands.
            profiles = Geometry.of(profiles).profiles();
        }

        /** Of a GPU whose partitions are made one by one. */
        public PartitionSupport(List<Profile> profiles) {
            this(profiles, false);
        }
    }

    /** Of a GPU that the vendor's driver has never had, and of which nothing is known but a name. */
    public static Capabilities unknown(String productName) {
        return new Capabilities(productName, "", VFIO, null, 0, null, List.of(), 0);
    }

    /** What is left of these while the GPU is bound to vfio-pci by its administrator. */
    public Capabilities forPassthroughOnly() {
        return new Capabilities(productName, architecture, VFIO, computeCapability, memoryMiB, null, List.of(), 0);
    }

    public Capabilities withDriverMemoryCap(@Nullable DriverMemoryCap cap) {
        return new Capabilities(
                productName,
                architecture,
                computeAPI,
                computeCapability,
                memoryMiB,
                partitionSupport,
                strategies,
                mpsClients,
                cap);
    }

    /** What holds a user of the device to its memory, with or without a request for the driver's cap. */
    public MemoryCap memoryCap(DeviceName device, boolean requested) {
        boolean byDriver = driverMemoryCap == DriverMemoryCap.ALWAYS || (requested && driverMemoryCap != null);
        return byDriver && device.strategy() != null && device.hardware().slot() == null
                ? MemoryCap.DRIVER
                : MemoryCap.withoutDriver(device);
    }

    public boolean onlyPassesThrough() {
        return computeAPI.equals(VFIO);
    }

    public List<Profile> profiles() {
        return partitionSupport == null ? List.of() : partitionSupport.profiles();
    }

    public boolean partitionsUniformly() {
        return partitionSupport != null && partitionSupport.uniform();
    }

    /** Older drivers list profiles only in the partitioned mode. */
    public boolean hidesProfiles(boolean partitioned) {
        return !partitioned
                && partitionSupport != null
                && !partitionSupport.uniform()
                && profiles().isEmpty();
    }

    /** How many processes MPS serves at once on a slot or, with none, on the whole GPU. */
    public int mpsClientsOf(@Nullable Slot slot) {
        return slot == null
                ? mpsClients
                : profile(slot.profile()).map(Profile::mpsClients).orElse(0);
    }

    /** The memory of a slot or, with none, of the whole GPU. */
    public long memoryMiBOf(@Nullable Slot slot) {
        return slot == null
                ? memoryMiB
                : profile(slot.profile()).map(Profile::memoryMiB).orElse(0L);
    }

    public Optional<Profile> profile(ProfileName name) {
        // Sorting a node's devices asks thousands of times, which is too often for a stream.
        for (Profile profile : profiles()) {
            if (profile.name().equals(name)) {
                return Optional.of(profile);
            }
        }
        return Optional.empty();
    }

    public Geometry geometry() {
        return Geometry.of(profiles());
    }
}

package io.kerf.contract.wire;

import static io.kerf.contract.wire.DeviceMessages.MAX_SLICE;
import static io.kerf.contract.wire.Fields.atMost;
import static io.kerf.contract.wire.Fields.distinct;
import static io.kerf.contract.wire.Fields.matching;
import static io.kerf.contract.wire.Fields.name;
import static io.kerf.contract.wire.Fields.prose;
import static io.kerf.contract.wire.Fields.require;
import static io.kerf.contract.wire.Fields.uuid;
import static io.kerf.contract.wire.Fields.within;
import static java.util.Objects.requireNonNullElse;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.Capabilities.PartitionSupport;
import io.kerf.api.device.DriverMemoryCap;
import io.kerf.api.device.Geometry;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.device.Slot;
import io.kerf.api.device.Strategy;
import io.kerf.api.layout.PlacementSolver;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A GPU. Its limits are those of a PhysicalGPU and a ResourceSlice, so the API server takes whatever passes here. */
public final class CardMessages {
    private static final int MAX_NAME = 64;
    private static final int MAX_PRODUCT = 128;
    private static final long MAX_MEMORY_MIB = 1L << 30;
    private static final int MAX_CLIENTS = 999;
    private static final int MAX_PROFILES = 32;
    private static final int MAX_PLACEMENTS = 63;
    private static final int MAX_UNITS = 24;
    static final int MAX_PARTITIONS = 64;
    private static final Pattern CAPABILITY = Pattern.compile("\\d{1,3}\\.\\d{1,3}");
    private static final Pattern LABEL = Pattern.compile("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?");

    private CardMessages() {}

    public static V1.Card write(Card card) {
        Capabilities capabilities = card.capabilities();
        V1.Card.Builder message = V1.Card.newBuilder()
                .setUuid(card.uuid())
                .setProductName(capabilities.productName())
                .setMemoryMib(capabilities.memoryMiB())
                .setDriverVersion(card.driverVersion())
                .setArchitecture(capabilities.architecture())
                .setComputeApi(capabilities.computeAPI())
                .setComputeCapability(requireNonNullElse(capabilities.computeCapability(), ""))
                .setLinkGroup(card.linkGroup())
                .setMpsClients(capabilities.mpsClients())
                .setDriverMemoryCap(write(capabilities.driverMemoryCap()));
        capabilities.strategies().forEach(strategy -> message.addStrategies(SharingMessages.write(strategy)));
        if (capabilities.partitionSupport() != null) {
            V1.Partitioning.Builder partitioning = message.getPartitioningBuilder()
                    .setEnabled(card.partitioned())
                    .setUniform(capabilities.partitionsUniformly())
                    .setModeLock(requireNonNullElse(card.modeLock(), ""));
            capabilities.profiles().forEach(profile -> partitioning.addProfiles(write(profile)));
            card.partitions().forEach(partition -> partitioning.addPartitions(write(partition)));
        }
        return message.build();
    }

    private static V1.DriverMemoryCap write(@Nullable DriverMemoryCap cap) {
        return switch (cap) {
            case null -> V1.DriverMemoryCap.DRIVER_MEMORY_CAP_UNSPECIFIED;
            case ON_REQUEST -> V1.DriverMemoryCap.DRIVER_MEMORY_CAP_ON_REQUEST;
            case ALWAYS -> V1.DriverMemoryCap.DRIVER_MEMORY_CAP_ALWAYS;
        };
    }

    static V1.Profile write(Profile profile) {
        return V1.Profile.newBuilder()
                .setName(profile.name().toString())
                .setMemoryMib(profile.memoryMiB())
                .setMultiprocessors(profile.multiprocessors())
                .setSize(profile.size())
                .addAllStarts(profile.starts())
                .addAllEngines(profile.engines())
                .setMpsClients(profile.mpsClients())
                .build();
    }

    private static V1.Partition write(Partition partition) {
        return V1.Partition.newBuilder()
                .setSlot(DeviceMessages.write(partition.slot()))
                .setUuid(requireNonNullElse(partition.uuid(), ""))
                .build();
    }

    public static Card read(PciAddress address, V1.Card card) {
        V1.Partitioning partitioning = card.getPartitioning();
        Card read = new Card(
                uuid("uuid", card.getUuid()),
                name("driver_version", card.getDriverVersion(), MAX_NAME),
                capabilities(card),
                card.getLinkGroup().isEmpty() ? address.toString() : name("link_group", card.getLinkGroup(), MAX_NAME),
                partitioning.getEnabled(),
                partitioning.getModeLock().isEmpty() ? null : prose(partitioning.getModeLock()),
                partitions(partitioning));
        if (partitioning.getUniform()) {
            requireUniform(read.capabilities(), read.partitions());
        }
        return read;
    }

    private static void requireUniform(Capabilities capabilities, List<Partition> partitions) {
        var solver = new PlacementSolver(capabilities.profiles());
        for (Profile profile : capabilities.profiles()) {
            require(
                    profile.engines().isEmpty()
                            && solver.most(profile) == profile.starts().size(),
                    "profile %s is uniform, so it can have no engines and no starts that overlap"
                            .formatted(profile.name()));
        }
        for (Partition partition : partitions) {
            Slot slot = partition.slot();
            require(capabilities.geometry().has(slot), "the uniform partition %s is in no profile".formatted(slot));
            require(
                    slot.profile().equals(partitions.getFirst().slot().profile()),
                    "uniform partitions must all have one profile");
        }
    }

    private static Capabilities capabilities(V1.Card card) {
        require(!card.getProductName().isBlank(), "product_name is empty");
        long memoryMiB = within("memory_mib", card.getMemoryMib(), 1, MAX_MEMORY_MIB);
        String capability = card.getComputeCapability();
        List<Strategy> strategies = card.getStrategiesList().stream()
                .flatMap(strategy -> SharingMessages.known(strategy).stream())
                .distinct()
                .toList();
        return new Capabilities(
                name("product_name", card.getProductName(), MAX_PRODUCT),
                name("architecture", card.getArchitecture(), MAX_NAME),
                name("compute_api", card.getComputeApi(), MAX_NAME),
                capability.isEmpty() ? null : matching("compute_capability", capability, CAPABILITY, "such as 9.0"),
                memoryMiB,
                card.hasPartitioning()
                        ? new PartitionSupport(
                                profiles(card.getPartitioning().getProfilesList(), 1, memoryMiB),
                                card.getPartitioning().getUniform())
                        : null,
                strategies,
                within("mps_clients", card.getMpsClients(), strategies.contains(Strategy.MPS) ? 1 : 0, MAX_CLIENTS),
                switch (card.getDriverMemoryCap()) {
                    case DRIVER_MEMORY_CAP_ON_REQUEST -> DriverMemoryCap.ON_REQUEST;
                    case DRIVER_MEMORY_CAP_ALWAYS -> DriverMemoryCap.ALWAYS;
                    case DRIVER_MEMORY_CAP_UNSPECIFIED, UNRECOGNIZED -> null;
                });
    }

    /** Those of a model rather than a GPU, whose memory need not be known. */
    static List<Profile> profiles(List<V1.Profile> messages) {
        return profiles(messages, 0, MAX_MEMORY_MIB);
    }

    private static List<Profile> profiles(List<V1.Profile> messages, long leastMiB, long mostMiB) {
        List<Profile> profiles = atMost("profiles", messages, MAX_PROFILES).stream()
                .map(profile -> profile(profile, leastMiB, mostMiB))
                .toList();
        distinct("profiles", profiles.stream().map(Profile::name).toList());
        int placements =
                profiles.stream().mapToInt(each -> each.starts().size()).sum();
        within("the number of placements", placements, 0, MAX_PLACEMENTS);
        int units = new Geometry(profiles).units(null).size();
        within("the number of distinct starts and engines", units, 0, MAX_UNITS);
        return profiles;
    }

    private static Profile profile(V1.Profile profile, long leastMiB, long mostMiB) {
        var name = DeviceMessages.profile(profile.getName());
        String its = "profile %s: ".formatted(name);
        require(profile.getStartsCount() > 0, its + "starts is empty");
        return new Profile(
                name,
                within(its + "memory_mib", profile.getMemoryMib(), leastMiB, mostMiB),
                within(its + "multiprocessors", profile.getMultiprocessors(), 0, Integer.MAX_VALUE),
                within(its + "size", profile.getSize(), 1, MAX_SLICE),
                distinct(its + "starts", atMost(its + "starts", profile.getStartsList(), MAX_UNITS)).stream()
                        .map(start -> within(its + "a start", start.intValue(), 0, MAX_SLICE))
                        .toList(),
                atMost(its + "engines", profile.getEnginesList(), MAX_UNITS).stream()
                        .map(engine -> matching(its + "engine", engine, LABEL, "a DNS label"))
                        .toList(),
                within(its + "mps_clients", profile.getMpsClients(), 0, MAX_CLIENTS));
    }

    private static List<Partition> partitions(V1.Partitioning partitioning) {
        require(
                partitioning.getEnabled() || partitioning.getPartitionsCount() == 0,
                "partitions must be empty unless partitioning is enabled");
        List<Partition> partitions = atMost("partitions", partitioning.getPartitionsList(), MAX_PARTITIONS).stream()
                .map(each -> new Partition(
                        DeviceMessages.read(each.getSlot()),
                        each.getUuid().isEmpty() ? null : uuid("a partition's uuid", each.getUuid())))
                .toList();
        distinct("partitions", partitions.stream().map(Partition::slot).toList());
        return partitions;
    }
}

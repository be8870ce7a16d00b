package io.kerf.adapter.nvidia.plugin;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.Partition;
import io.kerf.api.device.ProfileName;
import io.kerf.api.plugin.MigStrategy;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.api.plugin.PluginOffers;
import io.kerf.api.plugin.PluginOffers.Offer;
import io.kerf.api.plugin.PluginPolicy;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Which device goes under which resource name. */
final class ResourceNames {
    static final String DOMAIN = "nvidia.com/";
    static final String GPU = DOMAIN + "gpu";
    static final String MIG = DOMAIN + "mig-";

    private ResourceNames() {}

    static PluginOffers offers(List<PluginGpu> gpus, PluginPolicy policy) {
        Optional<String> objection = policy.naming() == MigStrategy.SINGLE ? unevenness(gpus) : Optional.empty();
        return objection.isPresent()
                ? new PluginOffers.Impossible(
                        "the MIG strategy single needs all GPUs cut alike, but %s; use the strategy mixed"
                                .formatted(objection.get()))
                : new PluginOffers.Offered(
                        gpus.stream().flatMap(gpu -> offers(gpu, policy)).toList());
    }

    /** Why the GPUs cannot all go under one name. */
    static Optional<String> unevenness(List<PluginGpu> gpus) {
        if (gpus.stream().noneMatch(PluginGpu::partitioned)) {
            return Optional.empty();
        }
        for (PluginGpu gpu : gpus) {
            if (usable(gpu).findAny().isEmpty()) {
                return Optional.of("GPU %s has %s"
                        .formatted(gpu.pci().address(), gpu.partitioned() ? "no partitions" : "MIG off"));
            }
        }
        List<ProfileName> profiles = profiles(gpus).distinct().toList();
        return profiles.size() == 1 ? Optional.empty() : Optional.of("they have the profiles " + profiles);
    }

    /** One for each partition that can serve. */
    static Stream<ProfileName> profiles(List<PluginGpu> gpus) {
        return gpus.stream()
                .flatMap(ResourceNames::usable)
                .map(partition -> partition.slot().profile());
    }

    private static Stream<Partition> usable(PluginGpu gpu) {
        return gpu.partitions().stream().filter(partition -> partition.uuid() != null);
    }

    /** A plus sign fits neither a name nor a label. */
    static String spelt(ProfileName profile) {
        return profile.toString().replace('+', '.');
    }

    private static Stream<Offer> offers(PluginGpu gpu, PluginPolicy policy) {
        if (!gpu.partitioned() || policy.naming() == MigStrategy.NONE) {
            return Stream.of(offer(GPU, DeviceId.whole(gpu.pci().address()), gpu.uuid(), policy));
        }
        return usable(gpu)
                .map(partition -> offer(
                        policy.naming() == MigStrategy.SINGLE
                                ? GPU
                                : MIG + spelt(partition.slot().profile()),
                        new DeviceId(gpu.pci().address(), partition.slot()),
                        String.valueOf(partition.uuid()),
                        policy));
    }

    private static Offer offer(String resource, DeviceId device, String uuid, PluginPolicy policy) {
        return new Offer(
                isRenamed(resource, policy) ? resource + ".shared" : resource,
                device,
                uuid,
                policy.replicasOf(resource));
    }

    static boolean isRenamed(String resource, PluginPolicy policy) {
        return policy.sharing() != null && policy.sharing().renamed() && policy.replicasOf(resource) > 1;
    }
}

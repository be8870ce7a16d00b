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
final class Resources {
    static final String DOMAIN = "nvidia.com/";
    static final String GPU = DOMAIN + "gpu";
    static final String MIG = DOMAIN + "mig-";

    private Resources() {}

    static PluginOffers offers(List<PluginGpu> cards, PluginPolicy policy) {
        Optional<String> objection = policy.naming() == MigStrategy.SINGLE ? unevenness(cards) : Optional.empty();
        return objection.isPresent()
                ? new PluginOffers.Impossible(
                        "the MIG strategy single needs all GPUs cut alike, but %s; use the strategy mixed"
                                .formatted(objection.get()))
                : new PluginOffers.Offered(
                        cards.stream().flatMap(card -> offers(card, policy)).toList());
    }

    /** Why the GPUs cannot all go under one name. */
    static Optional<String> unevenness(List<PluginGpu> cards) {
        if (cards.stream().noneMatch(PluginGpu::partitioned)) {
            return Optional.empty();
        }
        for (PluginGpu card : cards) {
            if (usable(card).findAny().isEmpty()) {
                return Optional.of("GPU %s has %s"
                        .formatted(card.pci().address(), card.partitioned() ? "no partitions" : "MIG off"));
            }
        }
        List<ProfileName> profiles = profiles(cards).distinct().toList();
        return profiles.size() == 1 ? Optional.empty() : Optional.of("they have the profiles " + profiles);
    }

    /** One for each partition that can serve. */
    static Stream<ProfileName> profiles(List<PluginGpu> cards) {
        return cards.stream()
                .flatMap(Resources::usable)
                .map(partition -> partition.slot().profile());
    }

    private static Stream<Partition> usable(PluginGpu card) {
        return card.partitions().stream().filter(partition -> partition.uuid() != null);
    }

    /** A plus sign fits neither a name nor a label. */
    static String spelt(ProfileName profile) {
        return profile.toString().replace('+', '.');
    }

    private static Stream<Offer> offers(PluginGpu card, PluginPolicy policy) {
        if (!card.partitioned() || policy.naming() == MigStrategy.NONE) {
            return Stream.of(offer(GPU, DeviceId.whole(card.pci().address()), card.uuid(), policy));
        }
        return usable(card)
                .map(partition -> offer(
                        policy.naming() == MigStrategy.SINGLE
                                ? GPU
                                : MIG + spelt(partition.slot().profile()),
                        new DeviceId(card.pci().address(), partition.slot()),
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

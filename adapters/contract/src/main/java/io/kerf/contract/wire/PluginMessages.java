package io.kerf.contract.wire;

import static io.kerf.contract.wire.Fields.atMost;
import static io.kerf.contract.wire.Fields.labels;
import static io.kerf.contract.wire.Fields.name;
import static io.kerf.contract.wire.Fields.prose;
import static io.kerf.contract.wire.Fields.quote;
import static io.kerf.contract.wire.Fields.require;
import static io.kerf.contract.wire.Fields.vendorName;
import static io.kerf.contract.wire.Fields.within;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.api.plugin.MigStrategy;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.api.plugin.PluginOffers;
import io.kerf.api.plugin.PluginOffers.Offer;
import io.kerf.api.plugin.PluginPolicy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Device Plugin mode's policies, offers and labels. */
public final class PluginMessages {
    private static final int MAX_DETAILS = 256;
    private static final int MAX_DETAIL = 128;

    private PluginMessages() {}

    public static DevicePluginV1.MigStrategy write(MigStrategy strategy) {
        return switch (strategy) {
            case NONE -> DevicePluginV1.MigStrategy.MIG_STRATEGY_NONE;
            case SINGLE -> DevicePluginV1.MigStrategy.MIG_STRATEGY_SINGLE;
            case MIXED -> DevicePluginV1.MigStrategy.MIG_STRATEGY_MIXED;
        };
    }

    public static MigStrategy read(DevicePluginV1.MigStrategy strategy) {
        return switch (strategy) {
            case MIG_STRATEGY_NONE -> MigStrategy.NONE;
            case MIG_STRATEGY_SINGLE -> MigStrategy.SINGLE;
            case MIG_STRATEGY_MIXED -> MigStrategy.MIXED;
            case MIG_STRATEGY_UNSPECIFIED, UNRECOGNIZED ->
                throw new IllegalArgumentException("mig_strategy is missing or unknown");
        };
    }

    public static DevicePluginV1.PluginPolicy write(PluginPolicy policy) {
        var message = DevicePluginV1.PluginPolicy.newBuilder()
                .setMigStrategy(write(policy.naming()))
                .setPacked(policy.packed());
        PluginPolicy.Sharing sharing = policy.sharing();
        if (sharing != null) {
            message.getSharingBuilder()
                    .setStrategy(SharingMessages.write(sharing.strategy()))
                    .putAllReplicas(sharing.replicas())
                    .setOtherReplicas(sharing.otherwise())
                    .setRenamed(sharing.renamed())
                    .setOneAtMost(sharing.oneAtMost());
        }
        return message.build();
    }

    public static PluginPolicy read(DevicePluginV1.PluginPolicy policy) {
        return new PluginPolicy(
                read(policy.getMigStrategy()),
                policy.hasSharing() ? read(policy.getSharing()) : null,
                policy.getPacked());
    }

    private static PluginPolicy.Sharing read(DevicePluginV1.PluginSharing sharing) {
        sharing.getReplicasMap().forEach((resource, count) -> replicas("the replicas of " + quote(resource), count));
        return new PluginPolicy.Sharing(
                SharingMessages.known(sharing.getStrategy())
                        .orElseThrow(() -> new IllegalArgumentException("sharing.strategy is missing or unknown")),
                sharing.getReplicasMap(),
                replicas("other_replicas", sharing.getOtherReplicas()),
                sharing.getRenamed(),
                sharing.getOneAtMost());
    }

    private static int replicas(String field, int count) {
        return within(field, count, 1, PluginPolicy.MAX_REPLICAS);
    }

    public static List<DevicePluginV1.PluginGpu> write(List<PluginGpu> gpus) {
        return gpus.stream().map(PluginMessages::write).toList();
    }

    private static DevicePluginV1.PluginGpu write(PluginGpu gpu) {
        PciInfo pci = gpu.pci();
        return DevicePluginV1.PluginGpu.newBuilder()
                .setAddress(pci.address().toString())
                .setCard(CardMessages.write(new Card(
                        gpu.uuid(),
                        gpu.driverVersion(),
                        gpu.capabilities(),
                        "",
                        gpu.partitioned(),
                        null,
                        gpu.partitions())))
                .setClassCode(pci.classCode())
                .setVendorId(pci.vendorID())
                .setDeviceId(pci.deviceID())
                .setNumaNode(pci.numaNode())
                .setPcieRoot(pci.pcieRoot())
                .build();
    }

    public static List<PluginGpu> read(List<DevicePluginV1.PluginGpu> gpus) {
        return gpus.stream().map(PluginMessages::read).toList();
    }

    private static PluginGpu read(DevicePluginV1.PluginGpu gpu) {
        PciAddress address = PciAddress.parse(gpu.getAddress());
        Card card = CardMessages.read(address, gpu.getCard());
        return new PluginGpu(
                new PciInfo(
                        address,
                        gpu.getClassCode(),
                        gpu.getVendorId(),
                        gpu.getDeviceId(),
                        gpu.getNumaNode(),
                        gpu.getPcieRoot()),
                card.uuid(),
                card.driverVersion(),
                card.capabilities(),
                card.partitioned(),
                card.partitions());
    }

    public static DevicePluginV1.ListOffersResponse write(PluginOffers offered) {
        var message = DevicePluginV1.ListOffersResponse.newBuilder();
        switch (offered) {
            case PluginOffers.Impossible(String reason) -> message.setImpossible(reason);
            case PluginOffers.Offered(List<Offer> offers) ->
                offers.forEach(offer -> message.addOffersBuilder()
                        .setResource(offer.resource())
                        .setDevice(DeviceMessages.write(offer.device()))
                        .setReplicas(offer.replicas()));
        }
        return message.build();
    }

    /** The kubelet hands out whatever is listed, so hardware that is offered twice would get two owners. */
    public static PluginOffers read(
            DevicePluginV1.ListOffersResponse message, List<PluginGpu> gpus, PluginPolicy policy) {
        if (!message.getImpossible().isEmpty()) {
            return new PluginOffers.Impossible(prose(message.getImpossible()));
        }
        List<Offer> offers = new ArrayList<>();
        for (DevicePluginV1.Offer offer : message.getOffersList()) {
            DeviceId device = DeviceMessages.read(offer.getDevice());
            String uuid = uuidOf(device, gpus);
            require(
                    offers.stream().noneMatch(other -> takeTheSame(device, other.device())),
                    "the offer of %s overlaps another".formatted(device));
            int replicas = replicas("the replicas of " + device, offer.getReplicas());
            require(
                    replicas == 1 || policy.sharing() != null,
                    "%s has replicas, but the policy has no sharing".formatted(device));
            offers.add(new Offer(vendorName("resource", offer.getResource()), device, uuid, replicas));
        }
        return new PluginOffers.Offered(List.copyOf(offers));
    }

    /** For devices that exist, since two such partitions never overlap. */
    private static boolean takeTheSame(DeviceId one, DeviceId other) {
        return one.card().equals(other.card()) && (one.slot() == null || other.slot() == null || one.equals(other));
    }

    private static String uuidOf(DeviceId device, List<PluginGpu> gpus) {
        return gpus.stream()
                .filter(gpu -> gpu.pci().address().equals(device.card()))
                .flatMap(gpu -> device.slot() == null
                        ? Stream.of(gpu.uuid())
                        : gpu.partitions().stream()
                                .filter(partition -> partition.serves(device))
                                .flatMap(partition -> Stream.ofNullable(partition.uuid())))
                .findFirst()
                .orElseThrow(() ->
                        new IllegalArgumentException("%s is offered, but is not in the request".formatted(device)));
    }

    public static Map<String, String> read(V1.GetLabelDetailsResponse message) {
        for (Map.Entry<String, String> detail :
                atMost("details", message.getDetailsMap().entrySet(), MAX_DETAILS)) {
            name("detail " + name("a key of details", detail.getKey(), MAX_DETAIL), detail.getValue(), MAX_DETAIL);
        }
        return Map.copyOf(message.getDetailsMap());
    }

    public static Map<PciAddress, Map<String, String>> details(DevicePluginV1.GetNodeLabelsRequest message) {
        Map<PciAddress, Map<String, String>> details = new HashMap<>();
        message.getDetailsMap().forEach((gpu, its) -> details.put(PciAddress.parse(gpu), read(its)));
        return details;
    }

    public static Map<String, String> read(DevicePluginV1.GetNodeLabelsResponse message) {
        Map<String, String> labels = labels(message.getLabelsMap());
        labels.keySet().forEach(key -> vendorName("label", key));
        return labels;
    }
}

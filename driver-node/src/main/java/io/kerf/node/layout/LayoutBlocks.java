package io.kerf.node.layout;

import static java.util.Objects.requireNonNull;

import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.kube.v1alpha1.ConditionReason;
import io.kerf.node.state.GpuBlocks;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Tells which GPUs a layout keeps from new claims. */
public final class LayoutBlocks implements GpuBlocks {
    /** By the vendor's PCI id. */
    private final Map<String, LayoutCheckpointStore> stores = new HashMap<>();

    public LayoutBlocks(Path state, List<LayoutSettings> layouts) {
        for (LayoutSettings settings : layouts) {
            stores.put(
                    settings.vendor().pciId(),
                    new LayoutCheckpointStore(state.resolve(settings.qualified("layout") + ".json")));
        }
    }

    LayoutCheckpointStore store(Vendor vendor) {
        return requireNonNull(stores.get(vendor.pciId()));
    }

    /** While a layout comes back after a boot, the claims that had its partitions need not wait for the rest. A mode comes back all at once. */
    @Override
    public Optional<Block> find(Vendor vendor, DeviceId device, Card gpu) {
        LayoutCheckpointStore store = stores.get(vendor.pciId());
        try {
            return store == null ? Optional.empty() : find(store.read(), device, gpu);
        } catch (IOException e) {
            return Optional.of(new Block(
                    ConditionReason.LAYOUT_UNKNOWN, "cannot tell whether the GPU's layout is changing: " + e));
        }
    }

    private static Optional<Block> find(LayoutCheckpoint checkpoint, DeviceId device, Card gpu) {
        PciAddress address = device.card();
        if (checkpoint.isChanging(address)) {
            String name = requireNonNull(checkpoint.change()).layout().name();
            return Optional.of(new Block(
                    ConditionReason.LAYOUT_CHANGING, "GPU %s is changing to the layout %s".formatted(address, name)));
        }
        return checkpoint
                .appliedTo(address)
                .filter(config -> gpu.capabilities().partitionsUniformly()
                        || device.slot() == null
                        || !config.slots().contains(device.slot()))
                .filter(config -> !config.restorable(address, gpu).isEmpty())
                .map(_ -> new Block(
                        ConditionReason.LAYOUT_MISSING,
                        "GPU %s has yet to get back the partitions of the layout %s"
                                .formatted(
                                        address,
                                        requireNonNull(checkpoint.applied()).name())));
    }
}

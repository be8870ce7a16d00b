package io.kerf.node.layout;

import static java.util.Objects.requireNonNull;

import io.kerf.api.adapter.Card;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells which GPUs a layout keeps from new claims. Ask under the GPU's lock. */
public final class LayoutBlocks {
    /** For a node that has layouts turned off. */
    public static final LayoutBlocks NONE = new LayoutBlocks(null);

    private final @Nullable LayoutCheckpointStore store;

    /** The reason and message of a GPU's condition. */
    public record Block(String reason, String message) {}

    private LayoutBlocks(@Nullable LayoutCheckpointStore store) {
        this.store = store;
    }

    public static LayoutBlocks in(Path state) {
        return new LayoutBlocks(new LayoutCheckpointStore(state));
    }

    public Optional<Block> of(PciAddress address, Card gpu) {
        return find(DeviceId.whole(address), gpu);
    }

    /** While a layout comes back after a boot, the claims that had its partitions need not wait for the rest. */
    public Optional<String> objectionTo(DeviceId device, Card gpu) {
        return find(device, gpu).map(Block::message);
    }

    private Optional<Block> find(DeviceId device, Card gpu) {
        try {
            return store == null ? Optional.empty() : find(store.read(), device, gpu);
        } catch (IOException e) {
            return Optional.of(new Block("LayoutUnknown", "cannot tell whether the GPU's layout is changing: " + e));
        }
    }

    private static Optional<Block> find(LayoutCheckpoint checkpoint, DeviceId device, Card gpu) {
        PciAddress address = device.card();
        if (checkpoint.isChanging(address)) {
            String name = requireNonNull(checkpoint.change()).layout().name();
            return Optional.of(new Block(
                    PhysicalGPUStatus.LAYOUT_CHANGING, "GPU %s is changing to the layout %s".formatted(address, name)));
        }
        return checkpoint
                .appliedTo(address)
                .filter(config -> device.slot() == null || !config.slots().contains(device.slot()))
                .filter(config -> !config.restorable(address, gpu).isEmpty())
                .map(_ -> new Block(
                        "LayoutMissing",
                        "GPU %s has yet to get back the partitions of the layout %s"
                                .formatted(
                                        address,
                                        requireNonNull(checkpoint.applied()).name())));
    }
}

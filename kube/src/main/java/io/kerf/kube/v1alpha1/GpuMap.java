package io.kerf.kube.v1alpha1;

import io.kerf.api.device.Capabilities;
import io.kerf.api.device.Profile;
import io.kerf.api.device.Slot;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.CurrentState;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import java.util.List;
import java.util.TreeMap;

/** Draws a GPU's memory to scale, four characters a slice: {@code |3g.40gb========|...|1g~|1g=|...|}. */
final class GpuMap {
    private static final int SLICE_WIDTH = 4;

    /** The width of a GPU that has no slices. */
    private static final int USUAL_SLICES = 8;

    private static final char FREE = '.';
    private static final char HELD = '=';
    private static final char SHARED = '~';
    private static final char IDLE = '-';
    private static final char SICK = '!';

    private GpuMap() {}

    private record Block(int slices, char fill, List<String> labels) {
        /** With the first label that leaves room for the fill to show. */
        String draw() {
            int width = slices * SLICE_WIDTH - 1;
            String label = labels.stream()
                    .filter(each -> each.length() < width)
                    .findFirst()
                    .orElse("");
            return "|" + label + String.valueOf(fill).repeat(width - label.length());
        }
    }

    static String draw(Capabilities card, CurrentState state, List<Holder> holders) {
        int slices = card.profiles().isEmpty() ? USUAL_SLICES : card.geometry().slices();
        TreeMap<Integer, Block> blocks = new TreeMap<>();
        state.fixedPartitions().forEach(fixed -> blocks.put(fixed.slot().start(), block(card, fixed.slot(), IDLE)));
        for (Holder holder : holders) {
            char fill = holder.device().strategy() == null ? HELD : SHARED;
            Slot slot = holder.device().hardware().slot();
            if (slot == null) {
                return new Block(slices, fill, List.of("whole")).draw() + "|";
            }
            blocks.put(slot.start(), block(card, slot, fill));
        }
        state.sickPartitions().forEach(sick -> blocks.put(sick.slot().start(), block(card, sick.slot(), SICK)));

        var map = new StringBuilder();
        boolean uncuttable = card.profiles().isEmpty() || card.partitionsUniformly();
        var free = new Block(uncuttable && blocks.isEmpty() ? slices : 1, FREE, List.of());
        for (int at = 0; at < slices; ) {
            Block block = blocks.getOrDefault(at, free);
            map.append(block.draw());
            at += block.slices();
        }
        return map + "|";
    }

    private static Block block(Capabilities card, Slot slot, char fill) {
        int slices = card.profiles().stream()
                .filter(profile -> profile.name().equals(slot.profile()))
                .mapToInt(Profile::size)
                .findFirst()
                .orElse(1);
        return new Block(
                slices, fill, List.of(slot.profile().toString(), slot.profile().computeSlices() + "g"));
    }
}

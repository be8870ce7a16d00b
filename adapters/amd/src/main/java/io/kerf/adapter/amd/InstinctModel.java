package io.kerf.adapter.amd;

import static java.util.Map.entry;

import java.util.List;
import java.util.Map;

/**
 * What a PCI device id stands for.
 *
 * @param name for a board that does not tell its own
 * @param dies how many partitions CPX makes, which the topology does not tell if some of them are missing
 */
record InstinctModel(String name, int dies) {
    private static final Map<String, InstinctModel> BY_DEVICE_ID = Map.ofEntries(
            model("738c", "MI100", 1),
            model("738e", "MI100", 1),
            model("7408", "MI250X", 1),
            model("740c", "MI250X / MI250", 1),
            model("740f", "MI210", 1),
            model("7410", "MI210 VF", 1),
            model("74a0", "MI300A", 6),
            model("74a1", "MI300X", 8),
            model("74a2", "MI308X", 4),
            model("74a5", "MI325X", 8),
            model("74a8", "MI308X HF", 4),
            model("74a9", "MI300X HF", 8),
            model("74b5", "MI300X VF", 8),
            model("74b6", "MI308X", 4),
            model("74b9", "MI325X VF", 8),
            model("74bc", "MI308X HF VF", 4),
            model("74bd", "MI300X HF", 8),
            model("75a0", "MI350X", 8),
            model("75a3", "MI355X", 8),
            model("75b0", "MI350X VF", 8),
            model("75b3", "MI355X VF", 8));

    private static Map.Entry<String, InstinctModel> model(String deviceId, String name, int dies) {
        return entry(deviceId, new InstinctModel("AMD Instinct " + name, dies));
    }

    static List<String> deviceIds() {
        return BY_DEVICE_ID.keySet().stream().sorted().toList();
    }

    /** An administrator may add a later model to the vendor's entry. */
    static InstinctModel of(String deviceId) {
        return BY_DEVICE_ID.getOrDefault(deviceId, new InstinctModel("AMD GPU " + deviceId, 1));
    }
}

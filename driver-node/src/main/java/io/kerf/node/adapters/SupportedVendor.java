package io.kerf.node.adapters;

import io.kerf.api.adapter.Vendor;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.api.yaml.Value;
import io.kerf.api.yaml.Yaml;
import io.kerf.contract.wire.VendorMessages;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * One entry of the ConfigMap {@code gpu-supported-vendors}.
 *
 * @param builtIn whether its adapter runs inside kerf-node rather than behind a socket
 */
record SupportedVendor(Vendor vendor, boolean builtIn) {
    /** The key is a PCI vendor id, also as sysfs or a data sheet writes it. */
    static SupportedVendor parse(String key, String text) throws InvalidFileException {
        String pciId = VendorMessages.pciId(key.toLowerCase(Locale.ROOT).replaceFirst("^0x", ""));
        Value entry = Yaml.read(text).allowOnly("name", "builtIn", "rivalResources", "rivalDrivers", "pauseMarks");
        Map<String, String> pauseMarks = new HashMap<>();
        for (var mark : entry.get("pauseMarks").entries().entrySet()) {
            pauseMarks.put(mark.getKey(), word(mark.getValue()));
        }
        Vendor vendor = new Vendor(
                VendorMessages.name(entry.get("name").text().toLowerCase(Locale.ROOT)),
                pciId,
                words(entry.get("rivalResources")),
                words(entry.get("rivalDrivers")),
                Map.copyOf(pauseMarks));
        Value builtIn = entry.get("builtIn");
        return new SupportedVendor(vendor, !builtIn.isAbsent() && builtIn.bool());
    }

    private static List<String> words(Value list) throws InvalidFileException {
        List<String> words = new ArrayList<>();
        for (Value item : list.oneOrMore()) {
            words.add(word(item));
        }
        return List.copyOf(words);
    }

    /** An empty prefix or mark would match everything, and take the vendor's GPUs out of service. */
    private static String word(Value value) throws InvalidFileException {
        if (value.text().isEmpty()) {
            throw value.error("is empty");
        }
        return value.text();
    }
}

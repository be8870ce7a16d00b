package io.kerf.node.cluster;

import io.kerf.api.Names;
import io.kerf.api.adapter.Vendor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The labels that say whose GPUs Kerf serves on a Node. */
final class VendorLabels {
    private VendorLabels() {}

    /** The labels to write, with null for those to remove. */
    static Map<String, @Nullable String> changes(Map<String, String> present, List<Vendor> served) {
        Map<String, @Nullable String> wanted = new HashMap<>();
        present.keySet().stream().filter(Names::isVendorLabel).forEach(key -> wanted.put(key, null));
        served.forEach(vendor -> wanted.put(Names.VENDOR_LABEL_PREFIX + vendor.name(), "true"));
        if (!served.isEmpty()) {
            wanted.put(Names.VENDOR_LABEL, served.getFirst().name());
        }
        wanted.entrySet().removeIf(label -> Objects.equals(label.getValue(), present.get(label.getKey())));
        return wanted;
    }
}

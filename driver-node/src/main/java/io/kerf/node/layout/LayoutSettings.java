package io.kerf.node.layout;

import io.kerf.api.adapter.LayoutScheme;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.layout.LayoutLabels;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What the administrator has set for one vendor's layouts.
 *
 * @param namespace of the ConfigMaps
 * @param configMap the one that may hold the administrator's own layouts, before it is {@link #qualified}; empty for none
 * @param drainTimeout how long the pods of a GPU that changes have to leave
 * @param reboot absent unless the administrator allows it
 */
public record LayoutSettings(
        Vendor vendor,
        LayoutScheme scheme,
        String namespace,
        String configMap,
        Duration drainTimeout,
        @Nullable Reboot reboot) {
    public LayoutLabels labels() {
        return new LayoutLabels(scheme.requestLabel());
    }

    /** Makes the name of a file or a ConfigMap this vendor's. */
    String qualified(String name) {
        return name.isEmpty() || labels().isPrimary() ? name : name + "-" + vendor.name();
    }

    /** Has the machine reboot, now or later. */
    public interface Reboot {
        void request() throws IOException;
    }
}

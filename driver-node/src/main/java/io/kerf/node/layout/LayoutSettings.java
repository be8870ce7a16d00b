package io.kerf.node.layout;

import io.kerf.api.adapter.LayoutScheme;
import io.kerf.api.adapter.Vendor;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What the administrator has set for layouts.
 *
 * @param namespace of the ConfigMaps
 * @param configMap the one that may hold the administrator's own layouts; empty for none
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
    String stateLabel() {
        return LayoutScheme.stateLabelOf(scheme.requestLabel());
    }

    /** Has the machine reboot, now or later. */
    public interface Reboot {
        void request() throws IOException;
    }
}

package io.kerf.node.nri;

import java.util.List;
import java.util.Map;

/**
 * What the runtime tells and asks, one call at a time. No container on the node starts meanwhile, and after two seconds
 * the runtime hangs up and goes on without the plugin.
 */
public interface NriPlugin {
    /** The first call of a connection, with the containers that have not ended. */
    void synchronize(List<NriContainer> containers);

    /** Returns the variables to set in it. */
    Map<String, String> create(NriContainer container);

    void started(NriContainer container);

    void stopped(String containerId);

    void disconnected();
}

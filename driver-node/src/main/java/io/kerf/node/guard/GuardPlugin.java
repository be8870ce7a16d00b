package io.kerf.node.guard;

import io.kerf.api.host.VendorRuntime;
import io.kerf.node.nri.NriContainer;
import io.kerf.node.nri.NriPlugin;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Overrides the variable in each new container that is not exempt, and notes those that run with it all the same. */
final class GuardPlugin implements NriPlugin {
    private static final Logger LOG = LoggerFactory.getLogger(GuardPlugin.class);

    private final VendorRuntime runtime;
    private final Exemptions exemptions;
    private final Runnable onChange;
    private final Map<String, NriContainer> requesting = new ConcurrentHashMap<>();

    GuardPlugin(VendorRuntime runtime, Exemptions exemptions, Runnable onChange) {
        this.runtime = runtime;
        this.exemptions = exemptions;
        this.onChange = onChange;
    }

    /** By id, the running containers that ask for GPUs by the variable. The caller removes those that it has dealt with. */
    Map<String, NriContainer> requesting() {
        return requesting;
    }

    @Override
    public void synchronize(List<NriContainer> containers) {
        requesting.clear();
        containers.forEach(this::note);
    }

    /** A container with devices from Kerf asks for none: its CDI spec has set the variable. */
    @Override
    public Map<String, String> create(NriContainer container) {
        if (!runtime.requestsDevices(container.environment()) || isExempt(container)) {
            return Map.of();
        }
        String variable = runtime.variable();
        LOG.info("set {}={} in {}, which was allocated no GPU", variable, runtime.noDevices(), container);
        // containerd has two entries where both image and pod set it. NRI replaces only the first, and the last counts.
        // A key that matches neither is appended, and this one makes the entry VARIABLE=NO_DEVICES,set-by=kerf.
        return container.env().stream()
                                .filter(entry -> entry.startsWith(variable + "="))
                                .count()
                        > 1
                ? Map.of("%s=%s,set-by".formatted(variable, runtime.noDevices()), "kerf")
                : Map.of(variable, runtime.noDevices());
    }

    private boolean isExempt(NriContainer container) {
        try {
            return exemptions.cover(container);
        } catch (IOException e) {
            LOG.warn("cannot tell whether {} is exempt, so it is not: {}", container, e.toString());
            return false;
        }
    }

    /** It may have been created before the connection was made, and too late for the snapshot. */
    @Override
    public void started(NriContainer container) {
        if (note(container)) {
            onChange.run();
        }
    }

    private boolean note(NriContainer container) {
        boolean requests = runtime.requestsDevices(container.environment());
        if (requests) {
            requesting.put(container.id(), container);
        }
        return requests;
    }

    @Override
    public void stopped(String containerId) {
        requesting.remove(containerId);
    }

    @Override
    public void disconnected() {
        onChange.run();
    }
}

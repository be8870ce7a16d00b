package io.kerf.node.host;

import io.kerf.api.adapter.Vendor;
import io.kerf.api.host.Finding;
import io.kerf.api.host.Root;
import io.kerf.kube.v1alpha1.ConditionReason;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Judges whether a pod could take GPUs through the vendor's runtime, with Kerf unable to prevent it. */
final class NriCheck {
    static final String SUBJECT = "NRI";

    private final Root host;
    private final GuardSettings settings;
    private final NriStatus status;

    NriCheck(Root host, GuardSettings settings, NriStatus status) {
        this.host = host;
        this.settings = settings;
        this.status = status;
    }

    List<Finding> of(Vendor vendor, ContainerRuntime runtime) throws IOException {
        Optional<String> failure = status.whyNotConnected();
        if (failure.isEmpty() || !vendor.pciId().equals(settings.runtime().pciId())) {
            return List.of();
        }
        List<String> handlers = new ArrayList<>();
        for (Map.Entry<String, Path> handler : runtime.handlers().programs().entrySet()) {
            if (settings.runtime().honoursVariable(host, handler.getValue())) {
                handlers.add(handler.getKey());
            }
        }
        if (handlers.contains(runtime.handlers().byDefault())) {
            return List.of(problem("the default runtime of " + runtime, failure.get()));
        }
        return handlers.stream()
                .filter(status::hasRuntimeClass)
                .sorted()
                .limit(1)
                .map(handler -> problem(
                        "the runtime %s of %s, which has a RuntimeClass,".formatted(handler, runtime), failure.get()))
                .toList();
    }

    private Finding problem(String culprit, String failure) {
        return Finding.problem(
                SUBJECT,
                ConditionReason.NRI_UNAVAILABLE.toString(),
                ("%s gives any pod the GPUs that its %s names, and Kerf needs NRI to prevent that, but %s; "
                                + "turn NRI on in the runtime and restart it, have the chart prepare the node, "
                                + "or accept the risk with visibleDevices.guard=false")
                        .formatted(culprit, settings.runtime().variable(), failure));
    }
}

package io.kerf.controller.admission;

import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.gpuclass.NodeCapacity;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.Features.Gate;
import java.util.List;

/** What there is to say about a number of devices, whether a pod or a claim asks for them. */
final class Amounts {
    /** What one ResourceClaim can be allocated. */
    static final int MAX_DEVICES = 32;

    private Amounts() {}

    /** Refuses what could never be met, and returns a warning if only time will tell. */
    static List<String> check(String asker, long count, Found found, Features features) throws Refusal {
        String name = found.offer().resourceName();
        int most =
                found.supplies().stream().mapToInt(NodeCapacity::capacity).max().orElse(0);
        if (found.offer().share() != null && !features.shares()) {
            throw new Refusal("%s asks for %s, but %s".formatted(asker, name, features.whyNoShares()));
        }
        // Several shares may lie on one device.
        if (most > 0 && count > most && found.offer().share() == null) {
            throw new Refusal("%s asks for %d of %s, but no node has more than %d; ask for 1 to %d"
                    .formatted(asker, count, name, most, Math.min(most, MAX_DEVICES)));
        }
        if (count > MAX_DEVICES) {
            throw new Refusal("%s asks for %d of %s; Kubernetes allocates at most %d devices to a claim"
                    .formatted(asker, count, name, MAX_DEVICES));
        }
        if (most > 0) {
            return List.of();
        }
        String gate = found.offer().shape().isPartition() && !features.cutsOnDemand()
                ? " (partitions are cut on demand only with the feature gate %s)".formatted(Gate.PARTITIONABLE_DEVICES)
                : "";
        return List.of("no node offers %s yet, so %s will wait%s".formatted(name, asker, gate));
    }

    static String severalPartitions(String asker, long count) {
        return "%s asks for %d MIG partitions: NCCL cannot span them; for one job, ask for a larger one or whole GPUs"
                .formatted(asker, count);
    }
}

package io.kerf.controller.admission;

import static io.kerf.controller.admission.AdmissionResponse.allow;
import static io.kerf.controller.admission.AdmissionResponse.deny;
import static io.kerf.controller.admission.AdmissionResponse.warn;

import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.gpuclass.NodeCapacity;
import io.kerf.controller.scheduler.Features;
import io.kerf.kube.resource.Quantities;
import java.util.List;
import java.util.Optional;

/** What there is to say about a number of devices, whether a pod or a claim asks for them. */
public final class DeviceCounts {
    /** What one ResourceClaim can be allocated. */
    public static final int MAX_DEVICES = 32;

    /** A device's real memory is at least this part of its nominal size. */
    private static final double NEAR = 0.9;

    private DeviceCounts() {}

    /** Refuses what could never be met, and warns if only time will tell. */
    public static AdmissionResponse check(String asker, long count, Found found, Features features) {
        String name = found.offer().resourceName();
        int most =
                found.supplies().stream().mapToInt(NodeCapacity::capacity).max().orElse(0);
        if (found.offer().share() != null && !features.shares()) {
            return deny("%s asks for %s, but %s".formatted(asker, name, features.whyNoShares()));
        }
        // Several shares may lie on one device.
        if (most > 0 && count > most && found.offer().share() == null) {
            return deny("%s asks for %d of %s, but no node has more than %d; ask for 1 to %d"
                    .formatted(asker, count, name, most, Math.min(most, MAX_DEVICES)));
        }
        if (count > MAX_DEVICES) {
            return deny("%s asks for %d of %s; Kubernetes allocates at most %d devices to a claim"
                    .formatted(asker, count, name, MAX_DEVICES));
        }
        if (most > 0) {
            return allow();
        }
        if (found.uniform() && found.offer().share() == null) {
            return warn("no GPU is in a mode that gives %s, so %s will wait until a node gets such a layout"
                    .formatted(name, asker));
        }
        String gate = found.isMig() && !features.cutsOnDemand()
                ? " (partitions are cut on demand only with the feature gate %s)"
                        .formatted(Features.Gate.PARTITIONABLE_DEVICES)
                : "";
        return warn("no node offers %s yet, so %s will wait%s".formatted(name, asker, gate));
    }

    /** Refuses a size that no device has, and warns of one that just misses a device, as its nominal size does. */
    public static AdmissionResponse checkMemory(String asker, long askedMiB, Found found) {
        List<Long> sizes = found.sizesMiB();
        long below = sizes.stream().filter(size -> size < askedMiB).reduce(0L, Math::max);
        Optional<Long> enough = sizes.stream().filter(size -> size >= askedMiB).findFirst();
        String asks = "%s asks for %s of %s"
                .formatted(
                        asker, Quantities.ofMebibytes(askedMiB), found.offer().resourceName());
        if (enough.isEmpty()) {
            return sizes.isEmpty()
                    ? allow()
                    : deny("%s, but the largest device has %dMi; %s would fit".formatted(asks, below, fitting(below)));
        }
        return below >= NEAR * askedMiB
                        && below < NEAR * enough.get()
                        && found.offer().share() == null
                ? warn("%s, and so just misses a device with %dMi and gets one with %dMi; %s would fit the smaller"
                        .formatted(asks, below, enough.get(), fitting(below)))
                : allow();
    }

    /** The exact size, and the round one that people would write. */
    private static String fitting(long mebibytes) {
        return mebibytes % 1024 == 0 || mebibytes < 1024
                ? Quantities.ofMebibytes(mebibytes).toString()
                : "%dGi or %dMi".formatted(mebibytes / 1024, mebibytes);
    }

    public static AdmissionResponse checkPartitions(String asker, long count) {
        return count <= 1
                ? allow()
                : warn(
                        "%s asks for %d MIG partitions: NCCL cannot span them; for one job, ask for a larger one or whole GPUs"
                                .formatted(asker, count));
    }
}

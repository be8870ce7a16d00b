package io.kerf.controller.admission.pod;

import io.kerf.controller.gpuclass.GpuResource;
import java.util.List;

/** How a pod's requests reach the scheduler. */
public sealed interface Route {
    /** The limits stay in the pod, where quotas and queues see them, and the scheduler writes the claim. */
    record ByLimit(GpuRequest request) implements Route {
        public GpuResource resource() {
            return request.resource();
        }
    }

    /** The limits are swapped for these claims, in this order. */
    record ByTemplates(List<ClaimPlan> claims) implements Route {}

    /** In whichever form, the scheduler would search too long. */
    record TooSlow(String message) implements Route {}
}

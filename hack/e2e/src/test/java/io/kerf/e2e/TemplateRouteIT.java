package io.kerf.e2e;

import io.kerf.e2e.harness.OnCluster;

/** As Kubernetes ships, every limit is swapped for a claim. */
@OnCluster(value = OnCluster.DEFAULT_GATES_CONTROL_PLANE, node = "--gpus h100:2")
class TemplateRouteIT extends LikeAnyResource {
    @Override
    boolean keepsLimits() {
        return false;
    }
}

package io.kerf.e2e;

import io.kerf.e2e.harness.OnCluster;

/** As Kubernetes ships, every limit is swapped for a claim. */
@OnCluster("--gpus h100:2 --gates default")
class TemplateRouteIT extends LikeAnyResource {
    @Override
    boolean keepsLimits() {
        return false;
    }
}

package io.kerf.e2e;

import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.SideBySide;

/** With the gates on, a plain limit stays in the pod. */
@OnCluster(SideBySide.CLUSTER)
class NativeRouteIT extends LikeAnyResource {
    @Override
    boolean keepsLimits() {
        return true;
    }
}

package io.kerf.e2e;

import io.kerf.e2e.harness.OnCluster;

@OnCluster(value = OnCluster.DEFAULT_GATES_CONTROL_PLANE, node = "--gpus a100-80:2")
class DraLayoutTourIT extends LayoutTour {
    @Override
    String gpu() {
        return "gpu.deckhouse.io/gpu";
    }

    @Override
    String migDevice(String profile) {
        return gpu() + "-" + profile.replace(".", "");
    }
}

package io.kerf.e2e;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Faults;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.util.List;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Running pods keep their devices through the control plane's bad day, and new ones start after it. */
@OnCluster("--gpus h100:8")
class FaultsIT {
    @TestFactory
    List<DynamicTest> podsKeepTheirDevices(Cluster cluster, Namespace namespace, Hardware hardware) {
        return new RunningPods(cluster, namespace, hardware).through(new Faults(cluster).ofTheCluster());
    }
}

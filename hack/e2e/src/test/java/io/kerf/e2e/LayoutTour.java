package io.kerf.e2e;

import static io.kerf.e2e.harness.Layouts.BALANCED;
import static io.kerf.e2e.harness.Layouts.HALVES;
import static io.kerf.e2e.harness.Layouts.SMALL;
import static io.kerf.e2e.harness.Waiting.consistently;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Layouts;
import io.kerf.e2e.harness.Namespace;
import org.junit.jupiter.api.Test;

/** Two A100 80GB go through their layouts by relabelling alone. Each pod uses its device until it is evicted. */
abstract class LayoutTour {
    /** The resource name of a whole GPU. */
    abstract String gpu();

    abstract String migDevice(String profile);

    @Test
    void tour(Cluster cluster, Namespace namespace, Hardware hardware) {
        var layouts = new Layouts(cluster);
        layouts.define("examples/layouts/config.yaml");
        layouts.apply("all-disabled", "whole", "whole");
        run(namespace, "first", "whole");

        layouts.apply("all-1g.10gb", SMALL, SMALL);
        awaitPods(namespace);
        run(namespace, "small", "1g.10gb");

        layouts.apply("all-3g.40gb", HALVES, HALVES);
        awaitPods(namespace);
        run(namespace, "half", "3g.40gb");

        layouts.apply("all-balanced", BALANCED, BALANCED);
        awaitPods(namespace);
        run(namespace, "quarter", "2g.20gb");

        layouts.apply("serve-and-tune", "5 x 1g.10gb + 1 x 2g.20gb", "1 x 3g.40gb + 1 x 4g.40gb");
        awaitPods(namespace);
        run(namespace, "tune", "4g.40gb");

        layouts.apply("one-whole", "whole", SMALL);
        awaitPods(namespace);
        run(namespace, "stays", "whole");
        run(namespace, "budgeted", "1g.10gb");

        var changes = hardware.changes();
        layouts.request("all-1g.5gb");
        layouts.await("all-1g.5gb", "failed");
        eventually(() -> assertThat(layouts.failures()).anyMatch(cause -> cause.contains("there is no such layout")));

        namespace.kubectl("create", "pdb", "budget", "--selector=app=budgeted", "--min-available=1");
        layouts.request("all-disabled");
        layouts.await("all-disabled", "pending");
        consistently(() -> assertThat(hardware.changes()).isEqualTo(changes));
        namespace.kubectl("delete", "pdb", "budget");
        layouts.apply("all-disabled", "whole", "whole");
        awaitPods(namespace, "stays");
        run(namespace, "last", "whole");
    }

    private static void awaitPods(Namespace namespace, String... left) {
        eventually(() -> assertThat(namespace.names("pods")).containsExactly(left));
    }

    private void run(Namespace namespace, String pod, String profile) {
        eventually(() -> namespace.apply("""
                apiVersion: v1
                kind: Pod
                metadata: {name: %1$s, labels: {app: %1$s}}
                spec:
                  containers:
                    - name: main
                      image: localhost/workload:1
                      command: [cuda-probe, --show, --expect, exclusive, --hold, forever]
                      resources: {limits: {%2$s: 1}}
                """.formatted(pod, profile.equals("whole") ? gpu() : migDevice(profile))));
        assertThat(namespace.probed(pod).get("device")).startsWith(profile.equals("whole") ? "GPU-" : "MIG-");
    }
}

package io.kerf.e2e;

import static io.kerf.e2e.harness.Kubectl.condition;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Builds;
import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Layouts;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import tools.jackson.databind.JsonNode;

/** Adapters as containers: NVIDIA's, and that of a vendor of which Kerf has never heard. */
@OnCluster(
        "--gpus h100:1,a100-40:1,pci-f1c7:2 -- --set adapters.nvidia.builtIn=false,defaultClass.offers={Whole,MIG,MPS}"
                + " --set adapters.nvidia.ignoredXids={61},controller.replicas=1")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class AdaptersIT {
    private static final String FICTUS_GPU = "node-1-0000-40-00-0";

    @BeforeAll
    static void addTheVendorWithHelmValuesAlone(Cluster cluster) {
        assertThat(cluster.names("physicalgpus")).hasSize(2);
        cluster.exec("ctr", "images", "import", Builds.exampleAdapter().toString());

        cluster.exec(
                "helm",
                "upgrade",
                "kerf",
                "charts/kerf",
                "--namespace=kerf",
                "--reuse-values",
                "--values=examples/adapter/values.yaml",
                "--set=adapters.absent.pciVendorID=abcd,adapters.absent.image=localhost/never-pulled:1");

        cluster.kerf().kubectl("rollout", "status", "daemonset/kerf-node");
    }

    @Test
    void aPodGetsOneGpuOfTheNewVendor(Cluster cluster, Namespace namespace) {
        awaitDriver(cluster, "True", "");
        eventually(() -> assertThat(cluster.list("physicalgpus", "--selector=gpu.deckhouse.io/vendor=fictus"))
                .map(gpu -> gpu.at("/status/capabilities/productName").asString())
                .containsExactly("Fictus One", "Fictus One"));

        awaitOwnClass(cluster);
        assertThat(List.of(renderNodesOf(namespace, "first"), renderNodesOf(namespace, "second")))
                .containsExactlyInAnyOrder("/dev/dri/renderD128 e2:80", "/dev/dri/renderD129 e2:81");

        assertThat(cluster.kerf()
                        .kubectl(
                                "exec",
                                "daemonset/kerf-node",
                                "--",
                                "/opt/java/bin/java",
                                "@/opt/kerf/conformance.args",
                                "/run/kerf/adapters/fictus/adapter.sock",
                                "--sys-root=/host/var/lib/gpusim/sys")
                        .out())
                .contains("PASS  0000:40:00.0", "PASS  0000:42:00.0", " 0 failed");
    }

    @Test
    void nothingOfKerfNamesTheVendor(Cluster cluster) {
        var search = List.of(
                "grep",
                "-rilE",
                "--exclude-dir=target",
                "fictus|f1c7",
                "api",
                "cdi",
                "adapters",
                "driver-node",
                "controller",
                "charts",
                "hack/image");

        assertThat(cluster.tryExec("", search)).extracting("status", "out").containsExactly(1, "");
    }

    @Test
    void anAdapterRunsOnlyWhereItsGpusAre(Cluster cluster) {
        eventually(() -> assertThat(nodesOf(cluster, "fictus")).isEqualTo(1));
        assertThat(nodesOf(cluster, "absent")).isZero();
    }

    @Test
    void nvidiaServesAShareOfAPartitionFromItsContainer(Cluster cluster, Namespace namespace, Hardware hardware) {
        cluster.awaitDeviceClass("gpu-1g10gb-mps-percent");
        namespace.apply(Manifests.probe("infer", "gpu-1g10gb-mps-percent", 30, "mps:30"));

        assertThat(namespace.probed("infer")).containsKey("device");
        assertThat(hardware.partitions()).hasSize(1);
        namespace.kubectl("delete", "pod", "infer");
        hardware.awaitNoPartitions();
    }

    @Test
    void nvidiaReachesTheDaemonsAndItsListOfXidsFromItsContainer(
            Cluster cluster, Namespace namespace, Hardware hardware) {
        cluster.exec("sh", "-ec", "gpusim persistenced on; gpusim fabricmanager on; gpusim xid 1 61");
        cluster.awaitDeviceClass("gpu-1g5gb");
        namespace.apply(Manifests.probe("part", "gpu-1g5gb", 1, "exclusive"));
        assertThat(namespace.probed("part").get("device")).startsWith("MIG-");
        namespace.kubectl("delete", "pod", "part");
        hardware.awaitUntouched();
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void nvidiaHasLayoutsHostChecksAndDevicePluginModeFromItsContainer(Cluster cluster, Namespace namespace) {
        var layouts = new Layouts(cluster);
        String version = "/var/lib/gpusim/proc/driver/nvidia/version";
        setValues(cluster, "dra.enabled=false,devicePlugin.migStrategy=mixed,defaultClass.offers={Whole,MIG}");

        layouts.apply("all-3g.20gb", "whole", "2 x 3g.20gb");
        namespace.apply(Manifests.pod("half", "gpu", 1).replace("gpu.deckhouse.io/gpu", "nvidia.com/mig-3g.20gb"));
        assertThat(namespace.listing("half").profiles()).containsExactly("3g.20gb");
        eventually(() -> assertThat(cluster.get("node", "node-1")
                        .at("/metadata/labels/nvidia.com~1mig-3g.20gb.count")
                        .asString(""))
                .isEqualTo("2"));
        layouts.reset();

        // The upgrade starts a kerf-node that has no passed check to go by.
        cluster.exec("mv", version, version + ".away");
        setValues(cluster, "dra.enabled=true,devicePlugin.migStrategy=single,defaultClass.offers={Whole,MIG,MPS}");
        eventually(() -> assertThat(condition(cluster.get("physicalgpu", "node-1-0000-18-00-0"), "HostReady")
                        .path("reason")
                        .asString(""))
                .isEqualTo("ModuleNotLoaded"));
        cluster.exec("mv", version + ".away", version);
    }

    @Test
    void aFrozenOrKilledAdapterAffectsOnlyItsOwnVendor(Cluster cluster, Namespace namespace) {
        awaitDriver(cluster, "True", "");
        awaitOwnClass(cluster);
        renderNodesOf(namespace, "before");
        String container =
                adapterContainer(cluster).path("containerID").asString().replace("containerd://", "");

        cluster.exec("ctr", "tasks", "kill", "--signal=STOP", container);
        try {
            namespace.run("nvidia", "gpu-1g10gb", 1);
            assertThat(namespace.listing("nvidia").profiles()).containsExactly("1g.10gb");
            awaitDriver(cluster, "False", "the fictus adapter is hung");
            namespace.kubectl("delete", "pod", "before");
        } finally {
            cluster.exec("ctr", "tasks", "kill", "--signal=CONT", container);
        }
        awaitDriver(cluster, "True", "");

        cluster.exec("ctr", "tasks", "kill", "--signal=KILL", container);
        eventually(
                () -> assertThat(adapterContainer(cluster).path("restartCount").asInt())
                        .isPositive());
        assertThat(renderNodesOf(namespace, "after")).contains("renderD");
        assertThat(cluster.kerf().list("pods", "--selector=app.kubernetes.io/name=kerf-node"))
                .map(pod -> pod.at("/status/containerStatuses/0/restartCount").asInt())
                .containsExactly(0);
    }

    private static void setValues(Cluster cluster, String values) {
        cluster.exec("helm", "upgrade", "kerf", "charts/kerf", "--namespace=kerf", "--reuse-values", "--set=" + values);
        cluster.kerf().kubectl("rollout", "status", "daemonset/kerf-node");
    }

    private static void awaitOwnClass(Cluster cluster) {
        cluster.awaitDeviceClass("fictus");
        assertThat(cluster.get("gpuclass", "gpu").at("/status/vendors").toString())
                .isEqualTo("[\"nvidia\"]");
    }

    /** Starts a pod with one GPU, and returns the nodes that it finds, with their numbers in hexadecimal. */
    private static String renderNodesOf(Namespace namespace, String pod) {
        namespace.apply(Manifests.pod(pod, "fictus", 1).replace("nvidia-smi -L", "stat -c \"%n %t:%T\" /dev/dri/*"));
        eventually(() -> assertThat(namespace.logs(pod, "main")).isNotEmpty());
        return namespace.logs(pod, "main").strip();
    }

    private static void awaitDriver(Cluster cluster, String status, String message) {
        eventually(() -> {
            JsonNode ready = condition(cluster.get("physicalgpu", FICTUS_GPU), "DriverReady");
            assertThat(ready.path("status").asString()).as("%s", ready).isEqualTo(status);
            assertThat(ready.path("message").asString()).contains(message);
        });
    }

    private static int nodesOf(Cluster cluster, String vendor) {
        return cluster.kerf()
                .get("daemonset", "kerf-adapter-" + vendor)
                .at("/status/desiredNumberScheduled")
                .asInt();
    }

    private static JsonNode adapterContainer(Cluster cluster) {
        return cluster.kerf()
                .list("pods", "--selector=app.kubernetes.io/name=kerf-adapter-fictus")
                .getFirst()
                .at("/status/containerStatuses/0");
    }
}

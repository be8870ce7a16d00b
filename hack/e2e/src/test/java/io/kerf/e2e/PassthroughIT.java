package io.kerf.e2e;

import static io.kerf.e2e.harness.Manifests.gpuClass;
import static io.kerf.e2e.harness.Manifests.probe;
import static io.kerf.e2e.harness.Waiting.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** GPUs on vfio-pci. The smallest GPU is allocated first, so the T4 is the one that goes. */
@OnCluster(value = OnCluster.CONTROL_PLANE, node = "--gpus h100:1,a100-40:1,a30:1,t4:1")
@Order(3)
class PassthroughIT {
    private static final String H100 = "0000-18-00-0";
    private static final String A100 = "0000-2a-00-0";
    private static final String A30 = "0000-3a-00-0";
    private static final String T4 = "0000-5d-00-0";
    private static final String T4_ADDRESS = "0000:5d:00.0";
    private static final String VFIO_CONFIG =
            "opaque: {driver: gpu.deckhouse.io, parameters: {apiVersion: resource.gpu.deckhouse.io/v1alpha1, kind: VfioDeviceConfig}}";

    @AfterEach
    void stopTheDaemon(Cluster cluster) {
        cluster.exec("gpusim", "persistenced", "off");
    }

    @Test
    void oneNodeServesPassthroughPartitionsAndMpsAtOnce(Cluster cluster, Namespace namespace, Hardware hardware) {
        cluster.exec("gpusim", "persistenced", "on");
        cluster.apply(gpuClass("cut", "{names: [%s]}".formatted(name(cluster, H100))) + "---\n"
                + gpuClass("shared", "{names: [%s], offers: [MPS]}".formatted(name(cluster, A30))));
        cluster.awaitDeviceClass("shared-mps-percent");
        cluster.awaitDeviceClass("cut-1g10gb");
        namespace.apply(probe("part", "cut-1g10gb", 1, "exclusive") + "---\n"
                + probe("share", "shared-mps-percent", 40, "mps:40"));
        assertThat(namespace.probed("part").get("device")).startsWith("MIG-");
        assertThat(namespace.probed("share")).containsEntry("threads", "40");

        applyExample(cluster, namespace);

        eventually(() -> assertThat(namespace.logs("passthrough", "main")).contains(T4_ADDRESS));
        assertThat(namespace.logs("passthrough", "main").lines().filter(line -> line.startsWith("/dev/")))
                .containsExactlyInAnyOrder("/dev/vfio/93", "/dev/vfio/vfio", "/dev/vfio/devices/vfio6", "/dev/iommu");
        assertThat(drivers(cluster)).containsExactly("nvidia", "nvidia", "nvidia", "vfio-pci");
        assertThat(cluster.exec("gpusim", "status").json().path("users").findValuesAsString("role"))
                .contains("process", "mps-client");
        awaitCondition(cluster, T4, "DriverReady", "PassedThrough");
        eventually(() -> assertThat(publishedT4(cluster)).containsExactly("physical"));

        cluster.exec("gpusim", "xid", "1", "79");
        awaitCondition(cluster, A100, "HardwareHealthy", "XidError");
        cluster.exec("gpusim", "heal", "1");

        namespace.kubectl("delete", "pods", "--all");
        awaitCondition(cluster, T4, "DriverReady", "DriverLoaded");
        // While the T4 is still allocated or withdrawn, the pod would get another GPU.
        eventually(() -> assertThat(namespace.names("resourceclaims")).isEmpty());
        eventually(() -> assertThat(publishedT4(cluster)).containsExactly("physical"));
        namespace.run("whole", "passthrough", 1);
        assertThat(namespace.listing("whole").gpus()).containsExactly(hardware.gpu("t4"));
        assertThat(cluster.exec("gpusim", "status")
                        .json()
                        .at("/gpus/3/persistence")
                        .asBoolean())
                .isTrue();
        awaitCondition(cluster, A100, "HardwareHealthy", "Responding");
    }

    @Test
    void theGpuStaysPublishedOverARestartAndIsHandedOverAgainAfterAReboot(Cluster cluster, Namespace namespace) {
        applyExample(cluster, namespace);
        namespace.awaitRunning("passthrough");

        cluster.kerf().kubectl("delete", "pod", Kubectl.nameOf(cluster.podOf("kerf-node")));
        cluster.exec("hack/testbed/kerf", "await-ready");
        eventually(() -> assertThat(publishedT4(cluster)).containsExactly("physical"));
        awaitCondition(cluster, T4, "HardwareHealthy", "OnTheBus");

        cluster.reboot();

        eventually(() -> assertThat(namespace
                        .kubectl("exec", "passthrough", "--", "ls", "/dev/vfio")
                        .out())
                .contains("93"));
        assertThat(drivers(cluster)).endsWith("vfio-pci");
        namespace.kubectl("delete", "pod", "passthrough");
        eventually(() -> assertThat(drivers(cluster)).containsOnly("nvidia"));
    }

    @Test
    void aClassWithoutVfioIsRefusedByTheWebhookAndFailingThatByTheNode(Cluster cluster, Namespace namespace) {
        cluster.apply(gpuClass("vm", "{names: [%s], offers: [Whole, VFIO]}".formatted(name(cluster, T4))));
        cluster.awaitDeviceClass("vm");
        assertThat(namespace.tryApply(podWithTwoRequests("gpu")).refusal()).contains("does not offer passthrough");
        namespace.kubectl("delete", "pod", "two");

        // The webhook only warns of a class that does not exist yet.
        namespace.apply(podWithTwoRequests("later"));
        cluster.apply(gpuClass("later", "{names: [%s]}".formatted(name(cluster, A30))));

        eventually(() -> assertThat(namespace.list("events"))
                .anyMatch(event -> event.path("message")
                        .asString()
                        .contains("\"other\" has a VfioDeviceConfig, but its class does not offer passthrough")));
        assertThat(drivers(cluster)).containsOnly("nvidia");
    }

    @Test
    void aGpuOnVfioFromBootServesOnlyAClassWithoutWhole(Cluster cluster, Namespace namespace) {
        cluster.exec("gpusim", "pci", "3", "boot", "vfio-pci");
        try {
            cluster.apply(gpuClass("vm", "{names: [%s], offers: [VFIO]}".formatted(name(cluster, T4))) + "---\n"
                    + gpuClass("either", "{names: [%s], offers: [Whole, VFIO]}".formatted(name(cluster, T4))));
            eventually(() -> assertThat(publishedT4(cluster)).containsExactly("vfio"));
            cluster.awaitDeviceClass("either");
            namespace.run("container", "either", 1);
            namespace.awaitUnschedulable("container");

            namespace.apply(Manifests.pod("guest", "vm", 1));

            namespace.awaitRunning("guest");
            assertThat(namespace
                            .kubectl("exec", "guest", "--", "ls", "/dev/vfio")
                            .lines())
                    .contains("93", "vfio");
            namespace.kubectl("delete", "pods", "--all");
            assertThat(drivers(cluster)).endsWith("vfio-pci");
        } finally {
            cluster.exec("gpusim", "pci", "3", "boot", "nvidia");
        }
        awaitCondition(cluster, T4, "DriverReady", "DriverLoaded");
    }

    /** With its class kept to this node. */
    private static void applyExample(Cluster cluster, Namespace namespace) {
        String example = cluster.exec("cat", "examples/passthrough.yaml").out();
        namespace.apply(
                example.replace("  offers:", "  names: %s\n  offers:".formatted(cluster.names("physicalgpus"))));
    }

    private static String name(Cluster cluster, String gpu) {
        return cluster.nodeName() + "-" + gpu;
    }

    private static String podWithTwoRequests(String otherClass) {
        return """
            apiVersion: resource.k8s.io/v1
            kind: ResourceClaim
            metadata: {name: two}
            spec:
              devices:
                requests:
                  - {name: guest, exactly: {deviceClassName: vm}}
                  - {name: other, exactly: {deviceClassName: %s}}
                config: [{%s}]
            ---
            apiVersion: v1
            kind: Pod
            metadata: {name: two}
            spec:
              resourceClaims: [{name: cards, resourceClaimName: two}]
              containers:
                - {name: main, image: localhost/workload:1, resources: {claims: [{name: cards}]}}
            """.formatted(otherClass, VFIO_CONFIG);
    }

    private static List<String> drivers(Cluster cluster) {
        return cluster.exec("gpusim", "status").json().path("gpus").findValuesAsString("kernelDriver");
    }

    /** The type of each device that has the T4's address. */
    private static List<String> publishedT4(Cluster cluster) {
        return cluster.list("resourceslices").stream()
                .flatMap(slice -> slice.at("/spec/devices").valueStream())
                .map(device -> device.path("attributes"))
                .filter(attributes -> T4_ADDRESS.equals(text(attributes, "resource.kubernetes.io/pciBusID")))
                .map(attributes -> text(attributes, "deviceType"))
                .toList();
    }

    private static String text(JsonNode attributes, String name) {
        return attributes.path(name).path("string").asString("");
    }

    private static void awaitCondition(Cluster cluster, String gpu, String type, String reason) {
        eventually(() -> assertThat(Kubectl.condition(cluster.get("physicalgpu", name(cluster, gpu)), type)
                        .path("reason")
                        .asString(""))
                .isEqualTo(reason));
    }
}

package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.OTHER_GPU;
import static io.kerf.node.TestNode.OTHER_WHOLE;
import static io.kerf.node.TestNode.WHOLE;
import static io.kerf.node.TestNode.eventually;
import static io.kerf.node.TestNode.mig;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.kerf.api.device.Capabilities;
import io.kerf.node.kubelet.wire.Claim;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A GPU goes to a virtual machine and comes back. */
@Execution(ExecutionMode.CONCURRENT)
class PassthroughIT extends WithPassthrough {
    @Test
    void aGpuAndItsAudioGoToVfioAndComeBackAsTheyWere() throws IOException {
        machine.gpusim("pci", "0", "audio");
        machine.smi("-i", "0", "-pm", "1");
        machine.smi("-i", "0", "-c", "PROHIBITED");
        machine.smi("-i", "0", "-mig", "1");
        Path audio = node.sys.resolve("bus/pci/devices/0000:18:00.1");
        startWatching();
        JsonNode before = gpus();
        Claim claim = passthrough("vm", WHOLE);

        kubelet.prepare(claim);

        assertThat(drivers()).containsExactly("vfio-pci", "nvidia");
        assertThat(nodes(claim))
                .containsExactlyInAnyOrder(
                        "/dev/vfio/24 511:231",
                        "/dev/vfio/vfio 10:196",
                        "/dev/vfio/devices/vfio0 510:1",
                        "/dev/vfio/devices/vfio1 510:2",
                        "/dev/iommu 10:121");
        assertThat(spec(claim).toString()).doesNotContain("nvidia");

        kubelet.unprepare(claim);

        assertThat(gpus()).isEqualTo(before);
        assertThat(audio.resolve("driver").toRealPath()).hasFileName("snd_hda_intel");
        assertThat(audio.resolve("driver_override")).hasContent("(null)");
        assertServedWhole();
    }

    @ParameterizedTest
    @CsvSource({"legacy, /dev/vfio/24, /dev/vfio/vfio", "iommufd, /dev/vfio/devices/vfio0, /dev/iommu"})
    void aContainerGetsTheInterfaceThatTheKernelHas(String vfio, String own, String common) throws IOException {
        machine.gpusim("vfio", vfio);
        startWatching();
        Claim claim = passthrough("vm", WHOLE);

        kubelet.prepare(claim);

        assertThat(nodes(claim)).map(each -> each.replaceFirst(" .*", "")).containsExactly(own, common);
    }

    @Test
    void kubeVirtFindsTheGpusAddressUnderTheNameThatThePodUses() throws IOException {
        cluster.setKubeletVersion("v1.36.3");
        startWatching();
        ResourceClaim templated = Allocated.passthrough("vm-gpu-x7k2p", OTHER_WHOLE);
        templated.getMetadata().setAnnotations(Map.of("resource.kubernetes.io/pod-claim-name", "card"));
        Claim direct = passthrough("vm", WHOLE);
        Claim generated = cluster.store(templated);

        kubelet.prepare(direct, generated);

        JsonNode mount = spec(generated).at("/devices/0/containerEdits/mounts/0");
        Path file = Path.of(mount.path("hostPath").stringValue());
        JsonNode metadata = JsonMapper.shared()
                .reader(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                .readTree(Files.readString(file));
        assertThat(List.of(spec(direct).at("/devices/0/containerEdits/mounts/0"), mount))
                .map(each -> each.path("containerPath").stringValue())
                .containsExactly(
                        "/var/run/kubernetes.io/dra-device-attributes/resourceclaims/vm/gpu/gpu.deckhouse.io-metadata.json",
                        "/var/run/kubernetes.io/dra-device-attributes/resourceclaimtemplates/card/gpu/gpu.deckhouse.io-metadata.json");
        assertThat(List.of(
                        "/apiVersion",
                        "/podClaimName",
                        "/requests/0/name",
                        "/requests/0/devices/0/attributes/resource.kubernetes.io~1pciBusID/string"))
                .map(pointer -> metadata.at(pointer).stringValue())
                .containsExactly("metadata.resource.k8s.io/v1alpha1", "card", "gpu", "0000:2a:00.0");

        kubelet.unprepare(direct, generated);
        assertThat(file.getParent()).isEmptyDirectory();
    }

    @ParameterizedTest
    @CsvSource({"v1.37.0", "v1.45.2-gke.1"})
    void laterTheMetadataIsAStreamWhoseNewestObjectNamesTheSubrequest(String kubeletVersion) throws IOException {
        cluster.setKubeletVersion(kubeletVersion);
        startWatching();
        ResourceClaim chosen = Allocated.passthrough("vm", WHOLE);
        chosen.getStatus().getAllocation().getDevices().getResults().getFirst().setRequest("gpu/large");
        Claim claim = cluster.store(Allocated.withRequests(
                chosen,
                new DeviceRequestBuilder()
                        .withName("gpu")
                        .addNewFirstAvailable()
                        .withName("large")
                        .withDeviceClassName("vm")
                        .endFirstAvailable()
                        .build()));

        kubelet.prepare(claim);

        JsonNode mount = spec(claim).at("/devices/0/containerEdits/mounts/0");
        assertThat(mount.path("containerPath").stringValue()).endsWith("/vm/gpu/gpu.deckhouse.io-metadata.json");
        assertThat(Files.readAllLines(Path.of(mount.path("hostPath").stringValue())))
                .map(JsonMapper.shared()::readTree)
                .map(each -> Stream.of(
                                "/apiVersion",
                                "/requests/0/name",
                                "/requests/0/devices/0/attributes/resource.kubernetes.io~1pciBusID/string")
                        .map(pointer -> each.at(pointer).stringValue())
                        .toList())
                .containsExactly(
                        List.of("metadata.resource.k8s.io/v1beta1", "gpu/large", GPU.toString()),
                        List.of("metadata.resource.k8s.io/v1alpha1", "gpu", GPU.toString()));
    }

    @Test
    void theGpuStaysWellAndDescribedOverARestartWhileTheOtherIsStillWatched() throws IOException {
        startWatching();
        Capabilities capabilities = cluster.gpu(GPU).getStatus().capabilities();
        Claim claim = passthrough("vm", WHOLE);
        kubelet.prepare(claim);

        machine.gpusim("xid", "1", "61");
        awaitSick(OTHER_GPU, "61");
        restart();
        kubelet.prepare(claim);

        awaitDriver(GPU, "True", "passed through to claim team/vm");
        awaitWell(GPU);
        assertThat(cluster.gpu(GPU).getStatus().capabilities()).isEqualTo(capabilities);
        assertThat(events(GPU)).isEmpty();

        cluster.client.resource(cluster.gpu(GPU)).delete();
        restart();
        awaitDriver(GPU, "True", "passed through to claim team/vm");
        assertThat(cluster.gpu(GPU).getStatus().capabilities()).isNotNull();

        kubelet.unprepare(claim);
        assertServedWhole();
        assertThat(cluster.gpu(GPU).getStatus().capabilities()).isEqualTo(capabilities);
    }

    @Test
    void lettingGoOfNvmlLosesNoErrorOfAnotherGpu() throws IOException {
        node.period = Duration.ofHours(1);
        startWatching();
        Claim claim = passthrough("vm", WHOLE);
        machine.gpusim("xid", "1", "61");

        kubelet.prepare(claim);

        assertThat(kubelet.tryPrepare(cluster.allocate("other", OTHER_WHOLE))).contains("61");
    }

    @Test
    void nothingElseGetsTheGpuMeanwhileAndALateReleaseDisturbsNobody() throws IOException {
        startWatching();
        Claim first = passthrough("first", WHOLE);
        Claim second = passthrough("second", WHOLE);
        kubelet.prepare(first);

        for (Claim other :
                List.of(second, cluster.allocate("whole", WHOLE), cluster.allocate("part", mig("1g10gb-at6")))) {
            assertRefusedWithNothingChanged(other, "passed through to claim team/first");
        }
        kubelet.unprepare(first);
        kubelet.prepare(second);
        kubelet.unprepare(first);

        assertThat(drivers()).containsExactly("vfio-pci", "nvidia");
    }

    @Test
    void afterARebootTheGpuIsHandedOverAgainEvenBeforeItsDriverIsLoaded() throws IOException {
        startWatching();
        Claim claim = passthrough("vm", WHOLE);
        kubelet.prepare(claim);
        stopAgent();
        Files.delete(node.spec(claim));
        machine.gpusim("reboot");
        machine.gpusim("driver", "unload");

        restart();

        eventually(() -> assertThat(node.spec(claim)).exists());
        assertThat(drivers()).containsExactly("vfio-pci", "");
        machine.gpusim("driver", "load");
        kubelet.unprepare(claim);
        assertServedWhole();
    }

    @Test
    void aReleaseAfterARebootLeavesTheNewBootsBinding() throws IOException {
        startWatching();
        Claim claim = passthrough("vm", WHOLE);
        kubelet.prepare(claim);
        stopAgent();
        cluster.client
                .resources(ResourceClaim.class)
                .inNamespace("team")
                .withName("vm")
                .delete();
        machine.gpusim("pci", "0", "boot", "vfio-pci");
        machine.gpusim("reboot");
        restart();

        kubelet.unprepare(claim);

        assertThat(drivers()).containsExactly("vfio-pci", "nvidia");
        assertThat(node.record(claim)).doesNotExist();
    }

    @Test
    void aReleaseNeedsNoNvmlAndTheSettingsFollowWhenItReturns() throws IOException {
        machine.smi("-i", "1", "-pm", "1");
        startWatching();
        JsonNode before = gpus();
        Claim plain = passthrough("plain", WHOLE);
        Claim persistent = passthrough("persistent", OTHER_WHOLE);
        kubelet.prepare(plain, persistent);
        machine.gpusim("fail", "Init", "DRIVER_NOT_LOADED");
        restart();

        kubelet.unprepare(plain, persistent);

        assertThat(drivers()).containsExactly("nvidia", "nvidia");
        assertThat(node.record(plain)).doesNotExist();
        machine.gpusim("clear");
        eventually(() -> assertThat(node.record(persistent)).doesNotExist());
        assertThat(gpus()).isEqualTo(before);
    }

    @Test
    void gpusThatWereOnVfioFromBootStayThereAndOneWithoutADriverIsNotOffered() throws IOException {
        machine.gpusim("pci", "0", "boot", "vfio-pci");
        machine.gpusim("pci", "1", "boot", "none");
        JsonNode before = gpus();
        restart();
        awaitDriver(GPU, "True", "serves only virtual machines");
        awaitDriver(OTHER_GPU, "False", "does not have this GPU");
        assertThat(cluster.gpu(GPU).getStatus().capabilities()).isEqualTo(Capabilities.unknown("10de:2330"));
        assertRefusedWithNothingChanged(cluster.allocate("whole", WHOLE), "can only be passed through");
        assertRefusedWithNothingChanged(passthrough("driverless", OTHER_WHOLE), "does not have this GPU");
        Claim claim = passthrough("vm", WHOLE);

        kubelet.prepare(claim);
        assertThat(nodes(claim)).contains("/dev/vfio/vfio 10:196");
        restart();
        kubelet.unprepare(claim);

        assertThat(gpus()).isEqualTo(before);
        assertThat(node.record(claim)).doesNotExist();
    }
}

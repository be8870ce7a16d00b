package io.kerf.doctor.check;

import static io.kerf.doctor.check.Gpus.MIG;
import static io.kerf.doctor.check.Gpus.WHOLE;
import static io.kerf.doctor.check.Gpus.gpu;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceBuilder;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.doctor.DoctorReport;
import io.kerf.kube.v1alpha1.GPUClass;
import io.kerf.kube.v1alpha1.GPUClassSpec;
import io.kerf.kube.v1alpha1.GPUClassSpec.Sharing;
import io.kerf.kube.v1alpha1.GPUClassSpec.TimeSlicing;
import io.kerf.kube.v1alpha1.GPUClassStatus;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PlanTest {
    private static final GPUClassSpec POOL = GPUClassSpec.offering(List.of("Whole", "MIG", "MPS", "TimeSlicing"));
    private static final Gpu IDLE = gpu(false, List.of());

    @Test
    void whatWouldChangeASettingNeedsLeave() {
        assertThat(harmless(DeviceKind.GPU, claims(POOL, IDLE, WHOLE))).isEqualTo("runs");
        assertThat(harmless(DeviceKind.GPU, claims(POOL, gpu(true, List.of()), WHOLE)))
                .contains("turn MIG mode off");
        assertThat(harmless(DeviceKind.MIG, claims(POOL, IDLE, MIG + 0))).contains("cut a MIG device");
        assertThat(harmless(DeviceKind.GPU_MPS, claims(POOL, IDLE, WHOLE + "-mps")))
                .contains("EXCLUSIVE_PROCESS");

        assertThat(Plan.of(DeviceKind.MIG, claims(POOL, IDLE, MIG + 0), doctor("DEFAULT"), true))
                .isInstanceOf(Plan.Run.class);
    }

    @Test
    void aGpuIsNotCheckedThroughAClassThatLeavesItsVendorOut() {
        assertThat(claims(POOL, List.of(IDLE.vendor()), IDLE, WHOLE)).hasSize(1);
        assertThat(claims(POOL, List.of("other"), IDLE, WHOLE)).isEmpty();
    }

    @Test
    void aTimeSliceIsHarmlessOnlyInTheDefaultComputeModeAndWithNoInterval() {
        List<PodRequest> plain = claims(POOL, IDLE, WHOLE + "-ts");
        var sharing = new Sharing("TimeSlicing", 25, new TimeSlicing("Long"), null);
        var withInterval = new GPUClassSpec(null, null, null, null, null, null, null, sharing, null, null, null);

        assertThat(harmless(DeviceKind.GPU_TS, plain)).isEqualTo("runs");
        assertThat(harmless(DeviceKind.GPU_TS, claims(withInterval, IDLE, WHOLE + "-ts")))
                .contains("set the time slice");
        assertThat(List.of(doctor("EXCLUSIVE_PROCESS"), new DoctorReport(List.of())))
                .allSatisfy(doctor -> assertThat(Plan.of(DeviceKind.GPU_TS, plain, doctor, false))
                        .isInstanceOf(Plan.Skip.class));
    }

    @Test
    void aMigDeviceThatExistsIsPreferred() {
        List<PodRequest> requests = claims(POOL, gpu(true, List.of(2)), MIG + 0, MIG + 2);

        var run = (Plan.Run) Plan.of(DeviceKind.MIG, requests, doctor("DEFAULT"), true);

        assertThat(run.request().devices())
                .map(device -> device.name().toString())
                .containsExactly(MIG + 2);
    }

    @Test
    void aShareIsJudgedByEveryDeviceThatItsClaimCouldGet() {
        String[] shares = {MIG + "0-mps", MIG + "2-mps"};

        assertThat(harmless(DeviceKind.MIG_MPS, claims(POOL, gpu(true, List.of(0, 2)), shares)))
                .isEqualTo("runs");
        assertThat(harmless(DeviceKind.MIG_MPS, claims(POOL, gpu(true, List.of(0)), shares)))
                .contains("cut a MIG");
        assertThat(harmless(DeviceKind.MIG_MPS, claims(POOL, gpu(true, List.of(0, 2), shares[1]), shares)))
                .contains("other pods use");
    }

    @Test
    void withoutDraTheLabelsSayWhatAResourceIs() {
        Gpu halfUsed = gpu(true, List.of(0, 2), MIG + 0);
        Map<String, String> single =
                Map.of("mig.strategy", "single", "gpu.sharing-strategy", "none", "gpu.replicas", "1");
        Map<String, String> mixed = Map.of(
                "mig.strategy", "mixed", "mig-2g.12gb.sharing-strategy", "time-slicing", "mig-2g.12gb.replicas", "4");

        assertThat(harmless(DeviceKind.MIG, limits("gpu", single, halfUsed))).isEqualTo("runs");
        assertThat(harmless(DeviceKind.GPU, limits("gpu", single, halfUsed))).contains("offers none");
        assertThat(harmless(DeviceKind.MIG_TS, limits("mig-2g.12gb.shared", mixed, gpu(true, List.of(0, 2)))))
                .isEqualTo("runs");
        assertThat(harmless(DeviceKind.MIG_TS, limits("mig-2g.12gb", mixed, gpu(true, List.of(0, 2), MIG + "0-ts"))))
                .contains("other pods use");
        assertThat(limits("gpu", Map.of(), IDLE)).isEmpty();
    }

    private static String harmless(DeviceKind kind, List<PodRequest> requests) {
        return Plan.of(kind, requests, doctor("DEFAULT"), false) instanceof Plan.Skip(String why) ? why : "runs";
    }

    private static DoctorReport doctor(String computeMode) {
        return new DoctorReport(List.of("    UUID          " + Gpus.UUID, "    compute mode  " + computeMode));
    }

    private static List<PodRequest> claims(GPUClassSpec spec, Gpu gpu, String... published) {
        return claims(spec, List.of(), gpu, published);
    }

    private static List<PodRequest> claims(GPUClassSpec spec, List<String> vendors, Gpu gpu, String... published) {
        GPUClass pool = new GPUClass();
        pool.setMetadata(new ObjectMetaBuilder()
                .withName("a")
                .withUid("a")
                .withGeneration(1L)
                .build());
        pool.setSpec(spec);
        List<GPUClassStatus.Resource> resources = Stream.of(
                        "a", "a-2g12gb", "a-mps-percent", "a-ts-percent", "a-2g12gb-mps-percent")
                .map(name -> new GPUClassStatus.Resource(name, name))
                .toList();
        pool.setStatus(new GPUClassStatus(1, 1, vendors, resources, List.of(), null));
        return ClaimRequests.of(
                List.of(pool),
                List.of(gpu),
                Stream.of(published)
                        .map(name -> new DeviceBuilder().withName(name).build())
                        .toList());
    }

    private static List<PodRequest> limits(String resource, Map<String, String> labels, Gpu gpu) {
        var metadata = new ObjectMetaBuilder();
        labels.forEach((key, value) -> metadata.addToLabels("nvidia.com/" + key, value));
        return LimitRequests.of(
                new NodeBuilder()
                        .withMetadata(metadata.build())
                        .withNewStatus()
                        .addToAllocatable("nvidia.com/" + resource, new Quantity("2"))
                        .endStatus()
                        .build(),
                List.of(gpu));
    }
}

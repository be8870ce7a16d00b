package io.kerf.controller.gpuclass;

import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.SecondVendor.whole;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.Fixtures;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.v1alpha1.Conditions;
import io.kerf.kube.v1alpha1.GPUClass;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import java.util.List;
import org.junit.jupiter.api.Test;

class VendorClassTest {
    private final List<Gpu> gpus = List.of(whole("amd", 0));
    private final GPUClass model = gpuClass(
            "gpu", "{offers: [Whole, MIG, MPS, TimeSlicing], mps: {acrossNamespaces: true}, memoryCap: Preferred}");
    private final GPUClass made = VendorClass.next("amd", gpus, model, null).orElseThrow();

    @Test
    void itHasThoseOffersOfTheDefaultClassThatApplyAndGoesWithIt() {
        assertThat(made.getSpec())
                .isEqualTo(gpuClass("amd", "{vendor: amd, offers: [Whole, MIG, TimeSlicing], memoryCap: Preferred}")
                        .getSpec());
        assertThat(made.getMetadata().getOwnerReferences())
                .singleElement()
                .matches(owner -> owner.getUid().equals("uid-gpu"));
        assertThat(VendorClass.next("amd", gpus, model, made)).isEmpty();
    }

    @Test
    void itComesWithTheFirstGpuAndStaysAfterTheLast() {
        assertThat(VendorClass.next("amd", List.of(), model, null)).isEmpty();
        assertThat(VendorClass.next("amd", List.of(), model, made)).isEmpty();
    }

    @Test
    void itFollowsTheDefaultClass() {
        GPUClass plainer = gpuClass("gpu", "{offers: [Whole]}");
        GPUClass next = VendorClass.next("amd", gpus, plainer, made).orElseThrow();

        assertThat(next.getSpec().offers()).containsExactly("Whole");
        assertThat(VendorClass.next("amd", gpus, plainer, next)).isEmpty();
    }

    @Test
    void onceEditedItIsTheAdministrators() {
        made.setSpec(gpuClass("amd", "{vendor: amd, offers: [MIG]}").getSpec());
        GPUClass next = VendorClass.next("amd", gpus, model, made).orElseThrow();

        assertThat(next.getSpec()).isEqualTo(made.getSpec());
        assertThat(next.getMetadata().getOwnerReferences()).isEmpty();
        assertThat(VendorClass.next("amd", gpus, model, next)).isEmpty();
    }

    @Test
    void itGoesOnceOnlyAnotherDriverHasSuchGpusUnlessItWasEdited() {
        PhysicalGPU ours = Fixtures.object(gpus.getFirst());
        var theirs = new PhysicalGPU();
        theirs.setStatus(new PhysicalGPUStatus(
                ours.getStatus().nodeInfo(),
                ours.getStatus().pciInfo(),
                null,
                null,
                List.of(),
                List.of(Conditions.of(PhysicalGPUStatus.MANAGED, false, "OtherDriver", ""))));

        assertThat(VendorClass.givesWay(made, List.of(theirs))).isTrue();
        assertThat(VendorClass.givesWay(made, List.of(theirs, ours))).isFalse();
        assertThat(VendorClass.givesWay(made, List.of())).isFalse();
        made.setSpec(gpuClass("amd", "{vendor: amd, offers: [MIG]}").getSpec());
        assertThat(VendorClass.givesWay(made, List.of(theirs))).isFalse();
    }

    @Test
    void aUsersClassOfThatNameIsLeftAlone() {
        assertThat(VendorClass.next("amd", gpus, model, gpuClass("amd", "{}"))).isEmpty();
    }
}

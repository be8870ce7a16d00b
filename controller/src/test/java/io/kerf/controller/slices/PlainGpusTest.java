package io.kerf.controller.slices;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.version;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.kerf.api.Names;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.Strategy;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.gpuclass.GpuClassResult;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.v1alpha1.GPUClass;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A vendor with no compute capability, partitions or MPS, on one node with a GPU that has them all. */
class PlainGpusTest {
    private static final Capabilities PLAIN =
            new Capabilities("Plain 64", "any", "OTHER", null, 65536, null, List.of(Strategy.TIME_SLICING), 0);
    private static final List<Gpu> GPUS = List.of(
            new Card(H100, 0).build(),
            new Card(PLAIN, 1).labelled(Names.VENDOR_LABEL, "acme").build());

    @Test
    void itIsPublishedOnlyInTheWaysThatItHas() {
        for (Features features : List.of(ALL_GATES, version(35, 0))) {
            assertThat(devices("acme", features))
                    .map(Device::getName)
                    .containsExactlyInAnyOrder("gpu-0000-02-00-0", "gpu-0000-02-00-0-ts");
        }
        assertThat(devices("acme", NO_GATES)).map(Device::getName).containsExactly("gpu-0000-02-00-0");
    }

    @Test
    void noSelectorFailsOnItsDevices() {
        Device plain = devices("acme", NO_GATES).getFirst();

        assertThat(plain.getAttributes().keySet())
                .isEqualTo(
                        devices("nvidia", NO_GATES).getFirst().getAttributes().keySet());
        assertThat(plain.getAttributes().get("ccMajor").getInt()).isZero();
    }

    @Test
    void aMinimumComputeCapabilityLeavesItOut() {
        assertThat(outcome("{requirements: {minComputeCapability: '1.0'}}").gpus())
                .isOne();
        assertThat(outcome("{requirements: {minMemory: 64Gi}}").gpus()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        {vendor: Acme, requirements: {minComputeCapability: "8.0"}} | Plain 64 (vendor acme, 65536Mi, no compute capability)
        {vendor: Acme, deviceType: MIG}                             | none of its GPUs can be partitioned
        {vendor: Acme, offers: [MIG]}                               | none of its GPUs can be partitioned
        {vendor: Acme, offers: [MPS]}                               | none of its GPUs can be shared by MPS
        {vendor: Acme, sharing: {strategy: MPS}}                    | none of its GPUs can be shared by MPS
        """)
    void aClassThatAsksForWhatItLacksSaysSo(String spec, String message) {
        assertThat(outcome(spec).problem().message()).contains(message);
    }

    @Test
    void theDefaultOffersAreNoProblem() {
        assertThat(outcome("{vendor: Acme}").problem()).isNull();
    }

    private static GpuClassResult outcome(String spec) {
        GPUClass gpuClass = gpuClass("some", spec);
        return catalog(ALL_GATES, GPUS, gpuClass).outcomeOf(gpuClass).orElseThrow();
    }

    private static List<Device> devices(String vendor, Features features) {
        var catalog = catalog(features, GPUS, gpuClass("all", "{offers: [Whole, MIG, MPS, TimeSlicing]}"));
        return Plans.arrange(GPUS, Plans.IDLE, catalog).stream()
                .flatMap(slice -> slice.devices().stream())
                .filter(device ->
                        device.getAttributes().get("vendor").getString().equals(vendor))
                .toList();
    }
}

package io.kerf.controller.gpuclass;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.NO_GATES;
import static io.kerf.controller.Fixtures.NVIDIA;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.gpuclass.Catalog.Lookup;
import io.kerf.controller.scheduler.Features;
import io.kerf.kube.v1alpha1.GPUClass;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MissingOfferTest {
    private Features features = ALL_GATES;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        Whole, MIG  | gpu.deckhouse.io/gpu-mps-percent        | Whole,MIG,MPS
        Whole, VFIO | gpu.deckhouse.io/gpu-1g10gb-ts-percent  | Whole,MIG,TimeSlicing,VFIO
        MPS         | gpu.deckhouse.io/gpu                    | Whole,MPS
        Whole       | nvidia.com/mig-1g.10gb                  | Whole,MIG
        MIG         | nvidia.com/gpu                          | Whole,MIG
        """)
    void theChartsClassIsChangedByHelm(String offers, String resource, String wanted) {
        GPUClass charts = gpuClass("gpu", "{offers: [%s]}".formatted(offers));
        charts.getMetadata()
                .setLabels(Map.of("app.kubernetes.io/part-of", "kerf", "app.kubernetes.io/version", "1.2.3"));
        charts.getMetadata()
                .setAnnotations(Map.of("meta.helm.sh/release-name", "mine", "meta.helm.sh/release-namespace", "gpus"));

        assertThat(why(charts, resource))
                .endsWith("helm upgrade mine target/release/kerf-1.2.3.tgz --namespace gpus --reuse-values"
                        + " --set 'defaultClass.offers={%s}'".formatted(wanted));
    }

    @Test
    void anotherIsPatchedAndAMissingGateIsNamedToo() {
        features = NO_GATES;

        assertThat(why(gpuClass("h100", "{}"), "gpu.deckhouse.io/h100-mps-percent"))
                .contains("DRAConsumableCapacity")
                .endsWith(
                        "kubectl patch gpuclass h100 --type=merge -p '{\"spec\":{\"offers\":[\"Whole\",\"MIG\",\"MPS\"]}}'");
    }

    private String why(GPUClass gpuClass, String resource) {
        Lookup lookup =
                catalog(features, node(H100, 1), NVIDIA, Map.of(), gpuClass).findResource(resource);
        return ((Lookup.Unknown) lookup).message();
    }
}

package io.kerf.controller.gpuclass;

import static io.kerf.controller.Fixtures.A30;
import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.gpuclass.GpuClassResult.Reason;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.v1alpha1.GPUClass;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShareMinimumTest {
    private static final List<Gpu> CARDS = List.of(new Card(H100, 0).build(), new Card(A30, 1).build());

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        6144Mi  | sharing: {strategy: MPS}                                           | 24576
        6145Mi  | sharing: {strategy: MPS}                                           | 81559
        20389Mi | sharing: {strategy: MPS}                                           | 81559
        30G     | sharing: {strategy: MPS, percent: 36}                              | 81559
        16Gi    | sharing: {strategy: TimeSlicing, percent: 50}                      | 81559
        16Gi    | sharing: {strategy: MPS, percent: 50}, deviceType: MIG             | 40448
        """)
    void onlyDevicesOnWhichAShareHasTheMinimumAreOffered(String minimum, String rest, long smallestMiB) {
        Catalog catalog = catalog(ALL_GATES, CARDS, shared(minimum, rest));

        assertThat(CARDS.stream()
                        .flatMap(gpu -> catalog.shares(gpu).stream().map(share -> gpu.memoryMiB(share.hardware())))
                        .min(Long::compare))
                .contains(smallestMiB);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        30G     | sharing: {strategy: MPS}                                           | at most 20389Mi | 36
        20390Mi | sharing: {strategy: MPS}                                           | is 20390Mi      | 26
        30G     | sharing: {strategy: MPS, mps: {defaultActiveThreadPercentage: 10}} | at most 8155Mi  | 36
        30G     | sharing: {strategy: TimeSlicing}, deviceType: MIG                  | at most 20288Mi | 36
        16Gi    | sharing: {strategy: MPS}, nvidia: {mig: {profile: 2g.20gb}}        | at most 5024Mi  | 82
        """)
    void aClassWhoseSharesAreAllTooSmallIsAtFaultAndToldThePercent(
            String minimum, String rest, String size, int percent) {
        GPUClass shared = shared(minimum, rest);
        Catalog catalog = catalog(ALL_GATES, CARDS, shared);
        GpuClassResult.Problem problem = catalog.outcomeOf(shared).orElseThrow().problem();

        assertThat(CARDS).flatMap(catalog::shares).isEmpty();
        assertThat(problem.reason()).isEqualTo(Reason.SHARE_TOO_SMALL).matches(Reason::isFault);
        assertThat(problem.message()).contains(size, "set spec.sharing.percent to %d or more".formatted(percent));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        100Gi | sharing: {strategy: MPS}
        30G   | sharing: {strategy: MPS}, selector: {matchLabels: {pool: b200}}
        """)
    void aClassMayStillComeBeforeItsHardware(String minimum, String rest) {
        GPUClass shared = shared(minimum, rest);

        assertThat(catalog(ALL_GATES, CARDS, shared)
                        .outcomeOf(shared)
                        .orElseThrow()
                        .problem()
                        .reason())
                .isEqualTo(Reason.NO_MATCHING_GPUS);
    }

    private static GPUClass shared(String minimum, String rest) {
        return gpuClass("shared", "{requirements: {minMemory: %s}, %s}".formatted(minimum, rest));
    }
}

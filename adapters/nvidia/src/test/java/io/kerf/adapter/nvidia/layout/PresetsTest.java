package io.kerf.adapter.nvidia.layout;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.layout.GpuLayout;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.PciModel;
import io.kerf.api.layout.PlacementSolver;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.api.yaml.Yaml;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PresetsTest {
    private static final PciModel A30 = new PciModel("10de", "20b7", "");
    private static final PciModel A100_40 = new PciModel("10de", "20b0", "");
    private static final PciModel A100_80 = new PciModel("10de", "20b2", "146310de");
    private static final PciModel T4 = new PciModel("10de", "1eb8", "");

    private static List<Layout> presets(PciModel... models) {
        return Presets.of(Stream.of(models).collect(toMap(model -> model, KnownProfiles::of)));
    }

    private static Map<String, String> shapes(List<Layout> layouts, PciModel model) {
        Map<String, String> shapes = new TreeMap<>();
        for (Layout layout : layouts) {
            layout.ruleFor(0, model).ifPresent(rule -> {
                assertThat(new PlacementSolver(KnownProfiles.of(model)).place(rule.shape()))
                        .isPresent();
                shapes.put(layout.name(), rule.shape().toString());
            });
        }
        return shapes;
    }

    @Test
    void anA100HasThePresetsThatItsUsersKnow() {
        assertThat(shapes(presets(A100_80), A100_80))
                .isEqualTo(Map.of(
                        "all-disabled", "whole",
                        "all-enabled", "partitioned, with no partitions",
                        "all-balanced", "2 x 1g.10gb + 1 x 2g.20gb + 1 x 3g.40gb",
                        "all-1g.10gb", "7 x 1g.10gb",
                        "all-1g.10gb.me", "1 x 1g.10gb+me",
                        "all-1g.20gb", "4 x 1g.20gb",
                        "all-2g.20gb", "3 x 2g.20gb",
                        "all-3g.40gb", "2 x 3g.40gb",
                        "all-4g.40gb", "1 x 4g.40gb",
                        "all-7g.80gb", "1 x 7g.80gb"));
        assertThat(MigPartedFile.write(presets(A100_80))).doesNotContain("device-filter");
    }

    @Test
    void onANodeOfSeveralModelsEachGetsWhatFitsItAlsoFromTheWrittenFile() throws InvalidFileException {
        List<Layout> presets = presets(A30, A100_40, A100_80, T4);
        for (List<Layout> layouts : List.of(presets, MigPartedFile.read(Yaml.read(MigPartedFile.write(presets))))) {
            assertThat(shapes(layouts, A30))
                    .containsEntry("all-balanced", "2 x 1g.6gb + 1 x 2g.12gb")
                    .doesNotContainKey("all-1g.10gb");
            assertThat(shapes(layouts, A100_40)).containsEntry("all-1g.10gb", "4 x 1g.10gb");
            assertThat(shapes(layouts, A100_80)).isEqualTo(shapes(presets(A100_80), A100_80));
            assertThat(shapes(layouts, T4)).containsOnlyKeys("all-disabled");
        }
    }

    @Test
    void packingFindsTheOneOrderThatFitsAndKnowsWhenNoneDoes() {
        var packing = new PlacementSolver(KnownProfiles.of(A100_80));
        assertThat(packing.place(GpuLayout.of(Map.of("1g.10gb", 1, "1g.20gb", 1, "2g.20gb", 2))))
                .isPresent();
        assertThat(packing.place(GpuLayout.of(Map.of("1g.10gb", 6, "1g.20gb", 1)))
                        .orElseThrow())
                .last()
                .hasToString("1g.20gb at 6");
        assertThat(packing.place(GpuLayout.of(Map.of("3g.40gb", 2, "1g.10gb", 1))))
                .isEmpty();
        assertThat(packing.place(GpuLayout.of(Map.of("1g.10gb+me", 2)))).isEmpty();
        assertThat(packing.place(GpuLayout.of(Map.of("1g.10gb", 999)))).isEmpty();
    }
}

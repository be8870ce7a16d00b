package io.kerf.node.layout;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.adapter.nvidia.layout.MigLayouts;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.layout.GpuLayout;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutRule;
import io.kerf.api.layout.PciModel;
import io.kerf.api.layout.PlacementSolver;
import io.kerf.api.state.Owner;
import io.kerf.node.layout.LayoutPlanner.Definitions;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Which differences between a layout and the GPUs are an administrator's wish. */
class LayoutPlannerTest {
    private static final MigLayouts SCHEME = new MigLayouts();
    private static final PciModel MODEL = new PciModel("10de", "20b2", "");
    private static final List<Profile> PROFILES = SCHEME.knownProfiles(MODEL);
    private static final GpuLayout SMALL = GpuLayout.of(Map.of("1g.10gb", 7));
    private static final GpuLayout HALVES = GpuLayout.of(Map.of("3g.40gb", 2));

    /** Under the name of a preset. */
    private static final String NAME = "all-balanced";

    private final LayoutPlanner planner = new LayoutPlanner("state", false);
    private final List<LayoutTarget> targets = List.of(target(0, 0, SMALL), target(1, 1, HALVES));
    private final LayoutCheckpoint asked = LayoutCheckpoint.EMPTY.requested(NAME, true);
    private final LayoutCheckpoint settled =
            asked.succeeded(((LayoutPlan.Ready) plan(asked, file(1, SMALL, HALVES), targets)).layout());

    @Test
    void anEditChangesTheGpusThatItIsAbout() {
        assertThat(changing(plan(settled, file(1, HALVES, HALVES), targets))).containsExactly(0);
    }

    @Test
    void aDeletedDefinitionDoesNotGiveWayToThePreset() {
        LayoutPlan plan = plan(settled, new Definitions(List.of(), null), targets);
        assertThat(plan).isEqualTo(new LayoutPlan.Ready(settled.applied(), List.of()));
    }

    @Test
    void aLostGpuDoesNotPassItsShapeToTheNext() {
        assertThat(changing(plan(settled, file(7, SMALL, HALVES), List.of(target(0, 1, HALVES)))))
                .isEmpty();
    }

    @Test
    void aGpuThatJoinsLaterKeepsWhatWasCutByHand() {
        Definitions file = file(1, SMALL, HALVES);
        LayoutCheckpoint alone =
                asked.succeeded(((LayoutPlan.Ready) plan(asked, file, targets.subList(0, 1))).layout());
        assertThat(plan(alone, file, List.of(targets.getFirst(), target(1, 1, SMALL))))
                .isInstanceOf(LayoutPlan.Refused.class)
                .asString()
                .contains("Kerf did not make it so");
    }

    @Test
    void aGpuThatAVirtualMachineHasIsWhole() {
        var lent = List.of(new LayoutTarget(
                0, address(0), MODEL, PROFILES, new LayoutTarget.PassedThrough(new Owner.Claim("team", "vm", "1"))));
        assertThat(changing(plan(asked, file(1, GpuLayout.WHOLE), lent))).isEmpty();
        assertThat(plan(asked, file(1, SMALL), lent))
                .isInstanceOf(LayoutPlan.Waiting.class)
                .asString()
                .contains("passed through to claim team/vm");
    }

    private LayoutPlan plan(LayoutCheckpoint checkpoint, Definitions file, List<LayoutTarget> gpus) {
        return planner.plan(
                checkpoint,
                file,
                SCHEME.presets("node", Map.of(MODEL, PROFILES)).layouts(),
                gpus);
    }

    private static List<Integer> changing(LayoutPlan plan) {
        return ((LayoutPlan.Ready) plan)
                .changing().stream().map(LayoutTarget::index).toList();
    }

    private static Definitions file(int firstLine, GpuLayout... byIndex) {
        List<LayoutRule> rules = IntStream.range(0, byIndex.length)
                .mapToObj(index -> new LayoutRule(List.of(index), List.of(), byIndex[index], firstLine + index))
                .toList();
        return new Definitions(List.of(new Layout(NAME, rules)), null);
    }

    private static PciAddress address(int bus) {
        return new PciAddress(0, bus, 0, 0);
    }

    private static LayoutTarget target(int index, int bus, GpuLayout shape) {
        var capabilities = new Capabilities(
                "A100", "Ampere", "CUDA", "8.0", 81920, new Capabilities.PartitionSupport(PROFILES), List.of(), 0);
        var gpu = new Card("GPU-" + bus, "580", capabilities, "0", true, null, List.of());
        var config =
                new MigConfig(true, new PlacementSolver(PROFILES).place(shape).orElseThrow(), List.of());
        return new LayoutTarget(
                index, address(bus), MODEL, PROFILES, new LayoutTarget.Inspected(gpu, config, List.of(), false));
    }
}

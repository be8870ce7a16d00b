package io.kerf.node.layout;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.adapter.nvidia.HostPaths;
import io.kerf.adapter.nvidia.NvidiaAdapter;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutScheme;
import io.kerf.api.layout.Packing;
import io.kerf.api.layout.PciModel;
import io.kerf.api.layout.Rule;
import io.kerf.api.layout.Shape;
import io.kerf.node.layout.Planner.Definitions;
import io.kerf.node.records.ClaimRef;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Which differences between a layout and the GPUs are an administrator's wish. */
class PlannerTest {
    private static final Path NOWHERE = Path.of("/nonexistent");
    private static final LayoutScheme SCHEME =
            new NvidiaAdapter(new HostPaths(NOWHERE, NOWHERE, NOWHERE, NOWHERE)).layouts();
    private static final PciModel MODEL = new PciModel("10de", "20b2", "");
    private static final List<Profile> PROFILES = SCHEME.knownProfiles(MODEL);
    private static final Shape SMALL = Shape.of(Map.of("1g.10gb", 7));
    private static final Shape HALVES = Shape.of(Map.of("3g.40gb", 2));

    /** Under the name of a preset. */
    private static final String NAME = "all-balanced";

    private final Planner planner = new Planner(SCHEME, false);
    private final List<Seat> seats = List.of(seat(0, 0, SMALL), seat(1, 1, HALVES));
    private final Journal asked = Journal.EMPTY.requested(NAME, true);
    private final Journal settled =
            asked.succeeded(((Plan.Ready) planner.plan(asked, file(1, SMALL, HALVES), seats)).goal());

    @Test
    void anEditChangesTheCardsThatItIsAbout() {
        assertThat(changing(planner.plan(settled, file(1, HALVES, HALVES), seats)))
                .containsExactly(0);
    }

    @Test
    void aDeletedDefinitionDoesNotGiveWayToThePreset() {
        Plan plan = planner.plan(settled, new Definitions(List.of(), null), seats);
        assertThat(plan).isEqualTo(new Plan.Ready(settled.applied(), List.of()));
    }

    @Test
    void aLostCardDoesNotPassItsShapeToTheNext() {
        assertThat(changing(planner.plan(settled, file(7, SMALL, HALVES), List.of(seat(0, 1, HALVES)))))
                .isEmpty();
    }

    @Test
    void aCardThatJoinsLaterKeepsWhatWasCutByHand() {
        Definitions file = file(1, SMALL, HALVES);
        Journal alone = asked.succeeded(((Plan.Ready) planner.plan(asked, file, seats.subList(0, 1))).goal());
        assertThat(planner.plan(alone, file, List.of(seats.getFirst(), seat(1, 1, SMALL))))
                .isInstanceOf(Plan.Refused.class)
                .asString()
                .contains("Kerf did not make it so");
    }

    @Test
    void aCardThatAVirtualMachineHasIsWhole() {
        var lent = List.of(new Seat(0, address(0), MODEL, PROFILES, new Seat.Lent(new ClaimRef("team", "vm", "1"))));
        assertThat(changing(planner.plan(asked, file(1, Shape.WHOLE), lent))).isEmpty();
        assertThat(planner.plan(asked, file(1, SMALL), lent))
                .isInstanceOf(Plan.Waiting.class)
                .asString()
                .contains("passed through to claim team/vm");
    }

    private static List<Integer> changing(Plan plan) {
        return ((Plan.Ready) plan).changing().stream().map(Seat::index).toList();
    }

    private static Definitions file(int firstLine, Shape... byIndex) {
        List<Rule> rules = IntStream.range(0, byIndex.length)
                .mapToObj(index -> new Rule(List.of(index), List.of(), byIndex[index], firstLine + index))
                .toList();
        return new Definitions(List.of(new Layout(NAME, rules)), null);
    }

    private static PciAddress address(int bus) {
        return new PciAddress(0, bus, 0, 0);
    }

    private static Seat seat(int index, int bus, Shape shape) {
        var capabilities = new Capabilities(
                "A100", "Ampere", "CUDA", "8.0", 81920, new Capabilities.PartitionSupport(PROFILES), List.of(), 0);
        var card = new Card("GPU-" + bus, "580", capabilities, "0", true, null, List.of());
        var cut = new Cut(true, new Packing(PROFILES).place(shape).orElseThrow(), List.of());
        return new Seat(index, address(bus), MODEL, PROFILES, new Seat.Seen(card, cut, List.of(), false));
    }
}

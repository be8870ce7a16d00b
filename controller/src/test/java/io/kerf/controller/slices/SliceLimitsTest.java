package io.kerf.controller.slices;

import static io.kerf.controller.Fixtures.A30;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.MI300X;
import static io.kerf.controller.Fixtures.T4;
import static io.kerf.controller.Fixtures.gpuClass;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSliceBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSliceSpec;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.controller.Fixtures;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.Snapshots;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Selection;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.AllocatedClaim.Binding;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.NodeSnapshot;
import io.kerf.controller.snapshot.PartitionableNodes;
import io.kerf.kube.v1alpha1.GPUClass;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Only 1.34 runs in the end-to-end tests, so this holds every slice that is written to the rules of its version. */
class SliceLimitsTest {
    private static final int STEPS = 12;
    private static final int NEWEST_KNOWN = 38;
    private static final int UNKNOWN = 45;
    private static final String LONGEST_NAME = ("n".repeat(62) + ".").repeat(4) + "n";
    private static final String ALL_OFFERS = "{offers: [Whole, MIG, MPS, TimeSlicing]}";

    record Node(String name, int gpus, IntFunction<Card> gpu, List<String> classes) {
        Node(int gpus, Capabilities model, String... classes) {
            this("node-1", gpus, index -> new Card(model, index), List.of(classes));
        }

        List<Gpu> build(int unhealthy) {
            return IntStream.range(0, gpus)
                    .mapToObj(index -> (index == unhealthy ? gpu.apply(index).sick() : gpu.apply(index))
                            .on(name)
                            .build())
                    .toList();
        }
    }

    private static Stream<Named<Node>> nodes() {
        List<String> mostSelections = IntStream.rangeClosed(0, Selection.MAX_PER_GPU)
                .mapToObj(i -> i == 0 ? ALL_OFFERS : "{offers: [Whole], requirements: {minMemory: %dMi}}".formatted(i))
                .toList();
        return Stream.of(
                Named.of("eight H100s", new Node(8, H100, "{offers: [Whole, MIG]}")),
                Named.of("eight H100s with shares", new Node(8, H100, ALL_OFFERS)),
                Named.of("eight H100s, only whole", new Node(8, H100, "{offers: [Whole, TimeSlicing]}")),
                Named.of("twenty H100s of one profile", new Node(20, H100, "{nvidia: {mig: {profile: 1g.10gb}}}")),
                Named.of(
                        "eight GPUs cut by a mode into eight each, with shares",
                        new Node(
                                "node-1",
                                8,
                                index -> new Card(MI300X, index).cutInto("1g.24gb", 8),
                                List.of(ALL_OFFERS))),
                Named.of(
                        "GPUs in every mode beside an H100",
                        new Node("node-1", 4, SliceLimitsTest::modes, List.of(ALL_OFFERS))),
                Named.of("seventy T4s with shares", new Node(70, T4, ALL_OFFERS)),
                Named.of(
                        "three models, one with a fixed layout, under the longest name",
                        new Node(LONGEST_NAME, 5, SliceLimitsTest::mixed, List.of(ALL_OFFERS))),
                Named.of(
                        "a GPU in as many classes as it can be",
                        new Node("node-1", 1, index -> new Card(A30, index), mostSelections)));
    }

    private static Card mixed(int index) {
        var gpu = new Card(List.of(H100, A30, T4).get(index % 3), index);
        return index == 3 ? gpu.withFixed("3g.40gb", 4).withFixed("1g.10gb", 0) : gpu;
    }

    private static Card modes(int index) {
        return switch (index) {
            case 0 -> new Card(H100, index);
            case 1 -> new Card(MI300X, index);
            case 2 -> new Card(MI300X, index).cutInto("4g.96gb", 2);
            default -> new Card(MI300X, index).cutInto("1g.24gb", 7);
        };
    }

    static Stream<Arguments> versionsAndNodes() {
        return versions().flatMap(features -> nodes().map(node -> arguments(features, node)));
    }

    static Stream<Features> versions() {
        return Stream.of(
                Fixtures.version(34, 3),
                Fixtures.NO_GATES,
                new Features(35, 6, EnumSet.complementOf(EnumSet.of(Features.Gate.DEVICE_TAINTS))),
                Fixtures.version(36, 3),
                Fixtures.version(37, 0),
                Fixtures.version(UNKNOWN, 0));
    }

    @ParameterizedTest
    @MethodSource("versionsAndNodes")
    void everySliceIsValidAndEveryPoolWhole(Features features, Node node) {
        assertThat(run(features, node)).isNotEmpty();
    }

    @ParameterizedTest
    @MethodSource("versions")
    void aGpuThatAModeCutsShowsJustWhatExists(Features features) {
        List<Gpu> gpus = new Node("node-1", 4, SliceLimitsTest::modes, List.of()).build(-1);
        List<DeviceName> existing = Stream.concat(
                        Stream.of(Fixtures.whole(1), Fixtures.slot(2, "4g.96gb", 0), Fixtures.slot(2, "4g.96gb", 4)),
                        IntStream.range(0, 7).mapToObj(start -> Fixtures.slot(3, "1g.24gb", start)))
                .flatMap(device ->
                        Stream.of(DeviceName.exclusive(device), new DeviceName(device, Strategy.TIME_SLICING)))
                .filter(device -> device.strategy() == null || features.shares())
                .toList();
        Catalog catalog = Fixtures.catalog(features, gpus, gpuClass("gpu", ALL_OFFERS));
        assertThat(gpus.subList(1, 4)).noneMatch(catalog::canBeCut);

        for (PartitionableNodes partitionable : List.of(PartitionableNodes.ALL, PartitionableNodes.of(Set.of()))) {
            var api = new ValidatingStore(features);
            var fleet = new PlannedFleet(gpus, catalog, api);
            fleet.force(partitionable);
            fleet.settle();
            assertThat(api.devices())
                    .filteredOn(device ->
                            !device.hardware().card().equals(gpus.getFirst().address()))
                    .containsExactlyInAnyOrderElementsOf(existing);

            fleet.update(NodeSnapshot.idle("node-1", List.of(gpus.getFirst(), new Card(MI300X, 3).build())));
            fleet.advance(Duration.ofMinutes(1));
            assertThat(api.devices())
                    .map(DeviceName::hardware)
                    .filteredOn(device -> !device.card().equals(gpus.getFirst().address()))
                    .containsOnly(Fixtures.whole(3));
        }
    }

    @Test
    void anUnknownVersionGetsWhatTheNewestKnownGets() {
        var node = new Node(2, H100, ALL_OFFERS);
        assertThat(run(Fixtures.version(UNKNOWN, 0), node)).isEqualTo(run(Fixtures.version(NEWEST_KNOWN, 0), node));
    }

    @Test
    void theSlicesOfOneLayoutAreRefusedByTheVersionsOfTheOther() {
        var node = new Node(8, H100, "{offers: [Whole, MIG]}");

        assertThat(run(Fixtures.version(34, 3), node).values())
                .flatMap(slice -> SliceValidation.ofSlice(35, slice))
                .contains("counters are beside devices");
        assertThat(run(Fixtures.version(35, 6), node).values())
                .flatMap(slice -> SliceValidation.ofSlice(34, slice))
                .contains("64 counters, of 32 at most");
    }

    /** Claims come and go, GPUs fail and recover, and the controller restarts. Returns the slices that are left. */
    private static Map<String, ResourceSlice> run(Features features, Node node) {
        List<Gpu> gpus = node.build(-1);
        GPUClass[] classes = IntStream.range(0, node.classes().size())
                .mapToObj(i -> gpuClass("class" + i, node.classes().get(i)))
                .toArray(GPUClass[]::new);
        var api = new ValidatingStore(features);
        var fleet = new PlannedFleet(gpus, Fixtures.catalog(features, gpus, classes), api);
        var random = new Random(node.gpus());
        fleet.settle();
        for (int step = 0; step < STEPS; step++) {
            NodeSnapshot before = fleet.node(node.name());
            // Halfway the node loses its counters, and at the end it gains them again.
            boolean partitionable = step < STEPS / 2 || step == STEPS - 1;
            fleet.force(partitionable ? PartitionableNodes.ALL : PartitionableNodes.of(Set.of()));
            switch (random.nextInt(8)) {
                case 0 -> fleet.update(before.withClaims(List.of()));
                case 1 ->
                    fleet.update(NodeSnapshot.idle(node.name(), node.build(random.nextInt(2 * node.gpus())))
                            .withClaims(before.claims()));
                case 2 -> fleet.restart();
                default -> fleet.update(withMoreClaims(before, api.devices(), "claim-" + step, random));
            }
            fleet.advance(Duration.ofMillis(random.nextInt(3000)));
            assertThat(SliceValidation.ofPools(features.minor(), api.slices.values()))
                    .isEmpty();
        }
        return api.slices;
    }

    private static NodeSnapshot withMoreClaims(NodeSnapshot node, List<DeviceName> offered, String uid, Random random) {
        for (int i = offered.isEmpty() ? 0 : 1 + random.nextInt(6); i > 0; i--) {
            DeviceName device = offered.get(random.nextInt(offered.size()));
            Binding binding = device.strategy() != null && random.nextBoolean() ? Binding.WAITING : Binding.READY;
            AllocatedClaim claim = Snapshots.allocated(uid + "-" + i, binding, 25, device);
            if (node.fits(claim.usages())) {
                node = node.with(claim);
            }
        }
        return node;
    }

    private static final class ValidatingStore implements PlannedFleet.Listener {
        private final Features features;
        private final Map<String, ResourceSlice> slices = new TreeMap<>();

        ValidatingStore(Features features) {
            this.features = features;
        }

        @Override
        public void written(ResourceSlice slice) {
            String name = slice.getMetadata().getName();
            assertThat(SliceValidation.ofSlice(features.minor(), slice))
                    .as(name)
                    .isEmpty();
            ResourceSlice before = slices.put(name, copyOf(slice));
            if (before != null && features.has(Features.Gate.DEVICE_TAINTS) && features.minor() >= 35) {
                assertThat(slice.getSpec().getDevices().size())
                        .as("the length of %s, whose growth can make the scheduler panic", name)
                        .isEqualTo(before.getSpec().getDevices().size());
            }
        }

        @Override
        public void deleted(String slice) {
            slices.remove(slice);
        }

        List<DeviceName> devices() {
            return slices.values().stream()
                    .flatMap(slice -> slice.getSpec().getDevices().stream())
                    .map(Device::getName)
                    .flatMap(name -> DeviceName.parse(name).stream())
                    .toList();
        }

        /** A builder's copy of each device would be most of this test's time. */
        private static ResourceSlice copyOf(ResourceSlice slice) {
            var spec = new ResourceSliceSpec();
            spec.setPool(slice.getSpec().getPool());
            spec.setNodeName(slice.getSpec().getNodeName());
            spec.setDevices(slice.getSpec().getDevices());
            spec.setSharedCounters(slice.getSpec().getSharedCounters());
            ResourceSlice copy =
                    new ResourceSliceBuilder().withMetadata(slice.getMetadata()).build();
            copy.setSpec(spec);
            copy.getSpec().setNodeSelector(slice.getSpec().getNodeSelector());
            return copy;
        }
    }
}

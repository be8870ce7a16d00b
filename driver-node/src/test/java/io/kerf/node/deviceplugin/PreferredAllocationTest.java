package io.kerf.node.deviceplugin;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.node.kubelet.Assignment.FromPlugin;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PreferredAllocationTest {
    /** Four linked GPUs, two linked GPUs, and two that share only a NUMA node. */
    private static final List<ListedDevice> GPUS = List.of(
            gpu("a", "big", 0),
            gpu("b", "big", 1),
            gpu("c", "big", 0),
            gpu("d", "big", 1),
            gpu("e", "pair", 0),
            gpu("f", "pair", 0),
            gpu("g", "g", 1),
            gpu("h", "h", 1));

    private static final List<ListedDevice> REPLICAS = Stream.of("a::0", "a::1", "a::2", "b::0", "b::1", "b::2")
            .map(id ->
                    new ListedDevice(id, PluginAllocation.timeSliced(new FromPlugin("r", id), device(id)), "", 0, true))
            .toList();

    private static DeviceId device(String id) {
        return DeviceId.whole(new PciAddress(0, id.charAt(0), 0, 0));
    }

    private static ListedDevice gpu(String id, String links, int numaNode) {
        return new ListedDevice(
                id, PluginAllocation.exclusive(new FromPlugin("r", id), device(id)), links, numaNode, true);
    }

    private static Set<String> allBut(List<ListedDevice> entries, String... taken) {
        return entries.stream()
                .map(ListedDevice::id)
                .filter(id -> !List.of(taken).contains(id))
                .collect(toSet());
    }

    @Test
    void gpusComeFromTheSmallestLinkedGroupThatIsEnough() {
        assertThat(PreferredAllocation.choose(GPUS, allBut(GPUS), Set.of(), 1, false, (_, _) -> 0))
                .containsExactly("g");
        assertThat(PreferredAllocation.choose(GPUS, allBut(GPUS), Set.of(), 2, false, (_, _) -> 0))
                .containsExactly("e", "f");
        assertThat(PreferredAllocation.choose(GPUS, allBut(GPUS), Set.of(), 4, false, (_, _) -> 0))
                .containsExactlyInAnyOrder("a", "b", "c", "d");
        assertThat(PreferredAllocation.choose(GPUS, allBut(GPUS), Set.of(), 6, false, (_, _) -> 0))
                .containsExactlyInAnyOrder("a", "b", "c", "d", "e", "f");
    }

    @Test
    void aRequiredGpuIsJoinedByItsNearest() {
        assertThat(PreferredAllocation.choose(GPUS, allBut(GPUS), Set.of("b"), 2, false, (_, _) -> 0))
                .containsExactly("b", "d");
        assertThat(PreferredAllocation.choose(GPUS, Set.of("a", "g", "h"), Set.of(), 2, false, (_, _) -> 0))
                .containsExactly("g", "h");
    }

    @Test
    void replicasAreSpreadOrPackedButNotDoubledInOneContainer() {
        Set<String> free = allBut(REPLICAS, "a::0");
        assertThat(PreferredAllocation.choose(REPLICAS, free, Set.of(), 1, false, (_, _) -> 0))
                .containsExactly("b::0");
        assertThat(PreferredAllocation.choose(REPLICAS, free, Set.of(), 1, true, (_, _) -> 0))
                .containsExactly("a::1");
        assertThat(PreferredAllocation.choose(REPLICAS, free, Set.of(), 2, true, (_, _) -> 0))
                .containsExactly("a::1", "b::0");
    }

    @Test
    void namesOnlyWhatItKnows() {
        assertThat(PreferredAllocation.choose(GPUS, Set.of("a", "gone"), Set.of(), 2, false, (_, _) -> 0))
                .containsExactly("a");
    }

    @Test
    void manyReplicasAreSpreadEvenly() {
        List<ListedDevice> entries = IntStream.range(0, 8000)
                .mapToObj(number -> "abcdefgh".charAt(number / 1000) + "::" + number % 1000)
                .map(id -> new ListedDevice(
                        id, PluginAllocation.timeSliced(new FromPlugin("r", id), device(id)), "", 0, true))
                .toList();
        assertThat(PreferredAllocation.choose(entries, allBut(entries), Set.of(), 7200, false, (_, _) -> 0).stream()
                        .distinct()
                        .collect(groupingBy(id -> id.charAt(0), counting()))
                        .values())
                .hasSize(8)
                .containsOnly(900L);
    }
}

package io.kerf.kube.v1alpha1;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.Capabilities;
import io.kerf.api.device.Capabilities.PartitionSupport;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Partition;
import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.CurrentState;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.SickPartition;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GpuSummaryTest {
    private static final Capabilities H100 = card(new PartitionSupport(List.of(
            profile("1g.10gb", 1, 0, 1, 2, 3, 4, 5, 6), profile("2g.20gb", 2, 0, 2, 4), profile("3g.40gb", 4, 0, 4))));
    private static final Capabilities T4 = card(null);
    private static final CurrentState UNCUT = state(List.of(), List.of());

    @Test
    void anIdleCardShowsItsSlicesAndNoHolders() {
        assertThat(GpuSummary.of(H100, UNCUT, List.of()))
                .isEqualTo(new GpuSummary("|...|...|...|...|...|...|...|...|", null, null));
        assertThat(GpuSummary.of(T4, UNCUT, List.of()).layout()).isEqualTo("|...............................|");
    }

    @Test
    void aWholeGpuThatOnlyAModeCutsShowsNoSlices() {
        Capabilities uniform = card(new PartitionSupport(List.of(profile("4g.40gb", 4, 0, 4)), true));
        assertThat(GpuSummary.of(uniform, UNCUT, List.of()).layout()).isEqualTo("|...............................|");
    }

    @Test
    void partitionsAreDrawnToScaleAndTheirHoldersListedInThatOrder() {
        List<Holder> holders = List.of(
                new Holder(DeviceName.of("mig-0000-18-00-0-1g10gb-at5-mps"), "web", "b", "1"),
                new Holder(DeviceName.of("mig-0000-18-00-0-1g10gb-at5-mps"), "web", "a", "2"),
                new Holder(DeviceName.of("mig-0000-18-00-0-1g10gb-at6"), "research", "train", "3"),
                new Holder(DeviceName.of("mig-0000-18-00-0-3g40gb-at0"), "research", "train", "3"));

        assertThat(GpuSummary.of(H100, UNCUT, holders))
                .isEqualTo(new GpuSummary(
                        "|3g.40gb========|...|1g~|1g=|...|", "research(1),web(2)", "research/train,web/a,web/b"));
    }

    @Test
    void idleAndSickPartitionsAreMarked() {
        var sick = new Slot(ProfileName.of("3g.40gb"), 4);
        CurrentState state = state(
                List.of(new Partition(new Slot(ProfileName.of("2g.20gb"), 0), "MIG-a"), new Partition(sick, "MIG-b")),
                List.of(new SickPartition(sick, "XidError", "XID 95")));

        assertThat(GpuSummary.of(H100, state, List.of()).layout()).isEqualTo("|2g-----|...|...|3g.40gb!!!!!!!!|");
    }

    @Test
    void aCrowdIsCutShort() {
        List<Holder> holders = IntStream.range(0, 10)
                .mapToObj(i -> new Holder(DeviceName.of("gpu-0000-18-00-0-ts"), "n" + i, "c" + i, "uid" + i))
                .toList();

        assertThat(GpuSummary.of(T4, UNCUT, holders))
                .isEqualTo(new GpuSummary(
                        "|whole~~~~~~~~~~~~~~~~~~~~~~~~~~|",
                        "n0(1),n1(1),n2(1),+7",
                        "n0/c0,n1/c1,n2/c2,n3/c3,n4/c4,n5/c5,n6/c6,n7/c7,+2"));
    }

    private static CurrentState state(List<Partition> fixed, List<SickPartition> sick) {
        return new CurrentState("GPU-0", "580.105.08", "0", !fixed.isEmpty(), fixed, sick);
    }

    private static Capabilities card(PartitionSupport support) {
        return new Capabilities("card", "any", "CUDA", "9.0", 81559, support, List.of(), 48);
    }

    private static Profile profile(String name, int size, Integer... starts) {
        return new Profile(ProfileName.of(name), size * 9984L, size * 16, size, List.of(starts), List.of(), 1);
    }
}

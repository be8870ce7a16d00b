package io.kerf.controller.preemption;

import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.MI300X;
import static io.kerf.controller.Fixtures.T4;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.whole;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.preemption.Hold.Reason;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Who gives way to a pod of higher priority. */
class PreemptionTest {
    private static final DeviceName MPS = new DeviceName(whole(0), Strategy.MPS);

    private final FakeCluster cluster = new FakeCluster();

    private PodManifest urgentShare(String name, int percent) {
        return cluster.waitingWithClaim(name, """
                    {requests: [{name: gpu, exactly: {deviceClassName: gpu-mps-percent, capacity: {requests: {sharePercent: %d}}}}]}
                    """.formatted(percent)).priority(100);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWholeGpuDisplacesTheMigPodsOfTheGpuThatHasFewest(boolean byClaim) {
        cluster.node("a", H100, 3);
        cluster.small("x", 0, 7);
        cluster.small("y", 1, 2);
        cluster.small("z", 2, 3);
        if (byClaim) {
            cluster.waitingWithClaim("urgent", "{requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}")
                    .priority(100);
        } else {
            cluster.urgent("gpu", 1);
        }

        assertThat(cluster.plan().started()).singleElement().satisfies(hold -> {
            assertThat(hold.pod()).isEqualTo(new Hold.PodRef("team", "urgent", "urgent"));
            assertThat(hold.reason()).isEqualTo(Reason.PREEMPTION);
            assertThat(hold.node()).isEqualTo("a");
            assertThat(hold.devices()).containsExactly(DeviceName.exclusive(whole(1)));
            assertThat(FakeCluster.names(hold.victims())).containsExactlyInAnyOrder("y0", "y1");
            assertThat(hold.closesNode()).isFalse();
            assertThat(hold.deadline()).isEqualTo(cluster.now.plusSeconds(30 + 120));
        });
    }

    @Test
    void nobodyIsEvictedForWhatOnlyAnotherModeWouldGive() {
        cluster.node(
                "a",
                List.of(
                        new Card(MI300X, 0).on("a").cutInto("4g.96gb", 2).build(),
                        new Card(MI300X, 1).on("a").build()));
        cluster.running("first", "a", slot(0, "4g.96gb", 0));
        cluster.running("second", "a", slot(0, "4g.96gb", 4));
        cluster.running("whole", "a", whole(1));

        cluster.urgent("gpu-1g24gb", 1);
        assertThat(cluster.victims()).isEmpty();

        cluster.waiting("half").limit("gpu-4g96gb", 1).priority(100);
        assertThat(cluster.victims()).singleElement().isIn("first", "second");
    }

    @Test
    void aMigDeviceDisplacesAWholeGpuAndHoldsOnlyItself() {
        cluster.node("a", H100, 1);
        cluster.running("low", "a", whole(0));
        cluster.urgent("gpu-1g10gb", 1);

        assertThat(cluster.victims()).containsExactly("low");
        assertThat(cluster.holds.getFirst().devices()).containsExactly(DeviceName.exclusive(slot(0, "1g.10gb", 0)));
    }

    @Test
    void aLargerMigDeviceTakesThePlacementWithFewestPods() {
        cluster.node("a", H100, 1);
        cluster.small("x", 0, 3);
        cluster.running("alone", "a", slot(0, "1g.10gb", 6));
        cluster.urgent("gpu-3g40gb", 1);

        assertThat(cluster.victims()).containsExactly("alone");
    }

    @Test
    void sharesGiveWayToAWholeGpu() {
        cluster.node("a", T4, 1);
        cluster.sharing("one", "team", "a", MPS, 10);
        cluster.sharing("two", "team", "a", MPS, 10);
        cluster.urgent("gpu", 1);

        assertThat(cluster.victims()).containsExactlyInAnyOrder("one", "two");
    }

    @ParameterizedTest
    @CsvSource({"10, ten", "20, twenty", "30, seventy", "80, seventy twenty", "100, seventy twenty ten"})
    void aShareDisplacesTheFewestAndSmallestSharesThatMakeRoom(int percent, String victims) {
        cluster.node("a", T4, 1);
        cluster.sharing("ten", "team", "a", MPS, 10);
        cluster.sharing("twenty", "team", "a", MPS, 20);
        cluster.sharing("seventy", "team", "a", MPS, 70);
        urgentShare("urgent", percent);

        assertThat(cluster.victims()).containsExactly(victims.split(" ", -1));
    }

    @Test
    void everyShareOfAnotherTenantMustGo() {
        cluster.node("a", T4, 1);
        cluster.sharing("one", "others", "a", MPS, 10);
        cluster.sharing("two", "others", "a", MPS, 10);
        urgentShare("urgent", 10);

        assertThat(cluster.victims()).containsExactlyInAnyOrder("one", "two");
    }

    @Test
    void aSecondShareWaitsForTheDeviceThatIsFreedForTheFirst() {
        cluster.node("a", T4, 2);
        cluster.running("one", "a", whole(0));
        cluster.running("two", "a", whole(1));
        urgentShare("first", 10);
        urgentShare("second", 10);

        assertThat(cluster.victims()).hasSize(1);
        assertThat(cluster.plan().started()).isEmpty();
    }

    @Test
    void manyLowerPodsGoBeforeOneHigher() {
        cluster.node("a", H100, 2);
        cluster.running("higher", "a", whole(0)).priority(5);
        cluster.small("x", 1, 3);
        cluster.urgent("gpu", 1);

        assertThat(cluster.victims()).containsExactlyInAnyOrder("x0", "x1", "x2");
    }

    @Test
    void theLowestNodeIsChosenAndThenTheYoungestVictim() {
        List.of("a", "b", "c").forEach(name -> cluster.node(name, T4, 1));
        cluster.running("old", "a", whole(0)).priority(-5);
        cluster.now = cluster.now.plusSeconds(60);
        cluster.running("higher", "b", whole(0));
        cluster.running("young", "c", whole(0)).priority(-5);
        cluster.urgent("gpu", 1);

        assertThat(cluster.victims()).containsExactly("young");
    }

    @Test
    void onePodWithTwoGpusGoesRatherThanTwoWithOne() {
        cluster.node("a", T4, 4);
        cluster.running("one", "a", whole(0));
        cluster.running("two", "a", whole(1));
        cluster.running("both", "a", whole(2), whole(3));
        cluster.urgent("gpu", 2);

        assertThat(cluster.victims()).containsExactly("both");
    }

    @ParameterizedTest
    @CsvSource({"Job, x0 x1", "PyTorchJob, x0 x1", "ReplicaSet, member", "StatefulSet, member"})
    void aMemberOfAJobOfSeveralPodsIsSpared(String kind, String victims) {
        cluster.node("a", H100, 2);
        cluster.node("cpus", List.of());
        cluster.running("member", "a", whole(0)).ownedBy(kind, "job");
        cluster.running("launcher", "cpus").ownedBy(kind, "job");
        cluster.small("x", 1, 2);
        cluster.urgent("gpu", 1);

        assertThat(cluster.victims()).containsExactlyInAnyOrder(victims.split(" ", -1));
    }

    @Test
    void aMemberOfAJobSetGoesOnlyIfNobodyElseCan() {
        cluster.node("a", T4, 3);
        cluster.running("one", "a", whole(0)).ownedBy("Job", "1").labels("{jobset.sigs.k8s.io/jobset-name: set}");
        cluster.running("two", "a", whole(1)).ownedBy("Job", "2").labels("{jobset.sigs.k8s.io/jobset-name: set}");
        cluster.running("three", "a", whole(2)).ownedBy("Job", "3");
        cluster.urgent("gpu", 2);

        assertThat(cluster.victims()).hasSize(2).contains("three");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        /spec            | {priority: 100}
        /spec            | {priority: 101}
        /spec            | {schedulerName: volcano}
        /metadata        | {annotations: {kubernetes.io/config.mirror: a}}
        """)
    void suchAPodIsNoVictim(String pointer, String fields) {
        cluster.node("a", H100, 1);
        cluster.running("low", "a", slot(0, "1g.10gb", 0));
        cluster.running("other", "a", slot(0, "1g.10gb", 1)).with(pointer, fields);
        cluster.urgent("gpu", 1);

        assertThat(cluster.plan().started()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        /spec            | {preemptionPolicy: Never}
        /spec            | {priority: 0}
        /spec            | {schedulerName: volcano}
        /spec            | {schedulingGates: [{name: gpu.deckhouse.io/gpu-quota}]}
        /spec            | {schedulingGroup: {podGroupName: gang}}
        /metadata        | {deletionTimestamp: '2026-01-01T00:00:30Z'}
        /status          | {nominatedNodeName: a}
        /status          | {conditions: []}
        /status          | {conditions: [{type: PodScheduled, status: 'False', reason: SchedulerError}]}
        """)
    void nobodyIsEvictedForSuchAPod(String pointer, String fields) {
        cluster.node("a", T4, 1);
        cluster.running("low", "a", whole(0));
        cluster.urgent("gpu", 1).with(pointer, fields);

        assertThat(cluster.plan().started()).isEmpty();
    }

    @Test
    void nobodyIsEvictedWhileItIsSwitchedOff() {
        cluster.settings =
                new HoldSettings(Set.of(Reason.STARVATION), Duration.ofHours(1), Duration.ofHours(1), 0, 0, 0);
        cluster.node("a", T4, 1);
        cluster.running("low", "a", whole(0));
        cluster.urgent("gpu", 1);

        assertThat(cluster.plan().started()).isEmpty();
    }

    @Test
    void nobodyIsEvictedForAPodThatHasRoom() {
        cluster.node("a", T4, 1);
        cluster.node("b", T4, 1);
        cluster.running("low", "a", whole(0));
        cluster.urgent("gpu", 1);

        assertThat(cluster.plan().started()).isEmpty();
    }

    @Test
    void aLackOfCpuAloneIsLeftToTheScheduler() {
        cluster.node("a", T4, 2);
        cluster.running("gpu-user", "a", whole(0)).priority(1);
        cluster.running("cpu-user", "a").cpu(60);
        cluster.urgent("gpu", 1).cpu(8).turnedAway("1 Insufficient cpu.");

        assertThat(cluster.plan().started()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"10Gi, ''", "20Gi, on-t4", "100Gi, on-h100"})
    void theDevicesMustBeWithinTheGpuQuota(String quota, String victims) {
        cluster.node("a", H100, 1);
        cluster.node("b", T4, 1);
        cluster.running("on-h100", "a", whole(0));
        cluster.running("on-t4", "b", whole(0)).priority(5);
        cluster.gpuQuota(quota);
        cluster.urgent("gpu", 1);

        assertThat(String.join(" ", cluster.victims())).isEqualTo(victims);
    }
}

package io.kerf.e2e;

import static io.kerf.e2e.harness.Waiting.consistently;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Listing;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import io.kerf.e2e.harness.SideBySide;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each manifest in examples/ does what its comment says. */
@OnCluster(SideBySide.CLUSTER)
class ExamplesIT {
    @SideBySide
    @Test
    void aPodGetsOneWholeGpu(Namespace namespace, Hardware hardware) {
        namespace.applyExample("whole-card");

        Listing seen = namespace.listing("whole-card");
        assertThat(seen.gpus()).hasSize(1).isSubsetOf(hardware.gpus());
        assertThat(seen.partitions()).isEmpty();
    }

    @SideBySide
    @Test
    void aJobGetsTwoGpusAndFreesThemWhenItEnds(Namespace namespace, Hardware hardware) {
        namespace.applyExample("two-cards");
        namespace.waitFor("job/two-cards", "--for=condition=Complete");

        assertThat(namespace.listings(1)).containsExactly(Listing.ofWhole(hardware.gpus()));

        namespace.run("next", "gpu", 2);
        assertThat(namespace.listing("next").gpus()).hasSize(2);
    }

    @SideBySide
    @Test
    void eachReplicaOfADeploymentGetsAPartitionOfItsOwn(Namespace namespace, Hardware hardware) {
        namespace.applyExample("partition");

        List<Listing> seen = namespace.listings(2);
        assertThat(seen).allSatisfy(pod -> assertThat(pod.profiles()).containsExactly("1g.10gb"));
        assertThat(seen).flatMap(Listing::partitions).containsExactlyInAnyOrderElementsOf(hardware.partitions());
    }

    @SideBySide
    @ParameterizedTest
    @CsvSource({"class-with-profile, 3g.40gb", "class-with-min-memory, 1g.20gb", "claim-template, 1g.10gb"})
    void aPartitionIsCutForThePodAndDestroyedAfterIt(
            String example, String profile, Namespace namespace, Hardware hardware) {
        namespace.applyExample(example);

        Listing seen = namespace.listing(example);
        assertThat(seen.profiles()).containsExactly(profile);
        assertThat(hardware.partitions()).isEqualTo(seen.partitions());

        namespace.kubectl("delete", "pod", example);
        hardware.awaitNoPartitions();
    }

    @SideBySide
    @Test
    void twoPodsShareAClaimsPartitionUntilBothHaveEnded(Namespace namespace, Hardware hardware) {
        namespace.applyExample("shared-claim");

        Listing seen = namespace.listing("shared-claim-a");
        assertThat(seen.profiles()).containsExactly("1g.10gb");
        assertThat(namespace.listing("shared-claim-b")).isEqualTo(seen);

        namespace.kubectl("delete", "pod", "shared-claim-a");
        consistently(() -> assertThat(hardware.partitions()).isEqualTo(seen.partitions()));

        namespace.kubectl("delete", "pod", "shared-claim-b");
        hardware.awaitNoPartitions();
    }
}

package io.kerf.controller.slices;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSliceBuilder;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class OwnWritesTest {
    private static final String NODE = "node-1";

    private Instant now = Instant.EPOCH;
    private final OwnWrites writes = new OwnWrites(() -> now);

    @Test
    void aWriteStandsInUntilTheWatchHasReachedIt() {
        writes.add(slice("updated", "10"));
        writes.add(slice("created", "11"));

        assertThat(seen("9", slice("updated", "9"), slice("other", "2")))
                .containsExactlyInAnyOrder("updated 10", "created 11", "other 2");
        assertThat(writes.laidOver("node-2", List.of(), "9")).isEmpty();
        assertThat(seen("10", slice("updated", "10"))).containsExactlyInAnyOrder("updated 10", "created 11");
        assertThat(writes.anyOn(NODE)).isTrue();

        assertThat(seen("11", slice("updated", "10"), slice("created", "11"))).hasSize(2);
        assertThat(writes.anyOn(NODE)).isFalse();
    }

    @Test
    void whatAnotherHasDoneSinceWins() {
        writes.add(slice("edited", "10"));
        assertThat(seen("9", slice("edited", "11"))).containsExactly("edited 11");

        writes.add(slice("deleted", "12"));
        assertThat(seen("13")).isEmpty();
    }

    @Test
    void aWriteThatTheWatchNeverReachesIsGivenUp() {
        writes.add(slice("lost", "1000"));
        now = now.plus(OwnWrites.MOST_LAG).plusSeconds(1);

        assertThat(seen("9")).isEmpty();
    }

    @Test
    void versionsThatAreNoNumbersLeaveItToTheWatch() {
        writes.add(slice("one", "b"));

        assertThat(seen("a", slice("one", "a"))).containsExactly("one a");
    }

    private List<String> seen(String until, ResourceSlice... watched) {
        return writes.laidOver(NODE, List.of(watched), until).stream()
                .map(slice -> slice.getMetadata().getName() + " "
                        + slice.getMetadata().getResourceVersion())
                .toList();
    }

    private static ResourceSlice slice(String name, String version) {
        return new ResourceSliceBuilder()
                .withNewMetadata()
                .withName(name)
                .withResourceVersion(version)
                .endMetadata()
                .withNewSpec()
                .withNodeName(NODE)
                .endSpec()
                .build();
    }
}

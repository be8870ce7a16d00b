package io.kerf.node.deviceplugin;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.node.checkpoint.ResourceNameStore.Names;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class StaleResourceCleanerTest {
    private static final Names ADVERTISED = new Names(Set.of("r"), Set.of());
    private static final Names WITHDRAWN = new Names(Set.of(), Set.of("r"));

    private final Set<String> remembered = new HashSet<>();
    private StaleResourceCleaner cleaner = new StaleResourceCleaner(remembered::contains, Duration.ZERO);

    private StaleResourceCleaner.Step at(int second, Names before, Map<String, Long> capacity, boolean inUse) {
        return cleaner.next(before, Set.of(), capacity, _ -> inUse, false, Instant.ofEpochSecond(second));
    }

    private Set<String> erasedInDraMode(int second, Names before, Map<String, Long> capacity) {
        return cleaner.next(before, Set.of(), capacity, "used"::equals, true, Instant.ofEpochSecond(second))
                .erase();
    }

    @Test
    void aResourceStaysRegisteredUntilItsCapacityAndItsPodsHaveGone() {
        assertThat(at(0, ADVERTISED, Map.of("r", 2L), false))
                .isEqualTo(new StaleResourceCleaner.Step(ADVERTISED, Set.of()));
        assertThat(at(1, ADVERTISED, Map.of("r", 0L), true))
                .isEqualTo(new StaleResourceCleaner.Step(ADVERTISED, Set.of()));
        assertThat(at(2, ADVERTISED, Map.of("r", 0L), false))
                .isEqualTo(new StaleResourceCleaner.Step(WITHDRAWN, Set.of("r")));
    }

    @Test
    void aResourceStaysRegisteredWhileTheKubeletMayYetPostItsLastOffer() {
        cleaner = new StaleResourceCleaner(remembered::contains, Duration.ofSeconds(30));
        assertThat(at(0, ADVERTISED, Map.of(), false).names()).isEqualTo(ADVERTISED);
        cleaner.next(ADVERTISED, Set.of("r"), Map.of(), _ -> false, false, Instant.ofEpochSecond(20));

        assertThat(at(25, ADVERTISED, Map.of("r", 0L), false).names()).isEqualTo(ADVERTISED);
        assertThat(at(54, ADVERTISED, Map.of("r", 0L), false).names()).isEqualTo(ADVERTISED);
        assertThat(at(55, ADVERTISED, Map.of("r", 0L), false).names()).isEqualTo(WITHDRAWN);
    }

    @Test
    void aNameIsErasedAgainUntilTheKubeletHasForgottenIt() {
        assertThat(at(0, WITHDRAWN, Map.of("r", 0L), false).erase()).containsExactly("r");
        assertThat(at(5, WITHDRAWN, Map.of(), false).names()).isEqualTo(WITHDRAWN);
        assertThat(at(10, WITHDRAWN, Map.of("r", 0L), false).erase()).isEmpty();
        assertThat(at(310, WITHDRAWN, Map.of("r", 0L), false).erase()).containsExactly("r");
        assertThat(at(400, WITHDRAWN, Map.of(), false).names()).isEqualTo(new Names(Set.of(), Set.of()));
    }

    @Test
    void inDraModeWhatAnotherPluginLeftAtZeroIsErasedOnceItsPodsHaveGone() {
        Map<String, Long> capacity = Map.of("left", 0L, "used", 0L, "live", 2L);

        assertThat(erasedInDraMode(0, new Names(Set.of(), Set.of()), capacity)).containsExactly("left");
    }

    @Test
    void inDraModeANameStaysUntilTheKubeletHasForgottenIt() {
        assertThat(erasedInDraMode(0, ADVERTISED, Map.of("r", 0L))).isEmpty();
        assertThat(erasedInDraMode(300, WITHDRAWN, Map.of("r", 0L))).isEmpty();
        assertThat(erasedInDraMode(361, WITHDRAWN, Map.of("r", 0L))).containsExactly("r");
    }

    @Test
    void inDraModeANameStaysWhileARestartedKubeletWaitsForItsPlugin() {
        Map<String, Long> capacity = Map.of("r", 0L, "theirs", 0L);
        remembered.addAll(capacity.keySet());
        assertThat(erasedInDraMode(0, WITHDRAWN, capacity)).isEmpty();
        assertThat(erasedInDraMode(400, WITHDRAWN, capacity)).isEmpty();

        remembered.clear();
        assertThat(erasedInDraMode(405, WITHDRAWN, capacity)).containsExactlyInAnyOrder("r", "theirs");
    }

    @Test
    void capacityThatIsNotKerfsIsNeitherClaimedNorErased() {
        assertThat(at(0, WITHDRAWN, Map.of("r", 8L, "other", 0L), true))
                .isEqualTo(new StaleResourceCleaner.Step(WITHDRAWN, Set.of()));
    }
}

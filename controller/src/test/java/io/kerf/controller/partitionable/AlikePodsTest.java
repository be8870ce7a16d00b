package io.kerf.controller.partitionable;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class AlikePodsTest {
    @Test
    void podsAreAlikeInNamespacePriorityAndDemand() {
        Pod urgent = Pods.waiting("red", "urgent", "a");
        urgent.getSpec().setPriority(10);
        List<Pod> pods = List.of(
                Pods.waiting("red", "first", "a"),
                Pods.waiting("red", "second", "a"),
                Pods.waiting("red", "elsewhere", "b"),
                Pods.waiting("blue", "other", "a"),
                urgent);

        assertThat(AlikePods.group(pods, Pods::demandOf).values())
                .map(messages -> messages.keySet())
                .containsExactlyInAnyOrder(
                        Set.of("first", "second"), Set.of("elsewhere"), Set.of("other"), Set.of("urgent"));
    }

    @Test
    void aNamespaceWithVeryManyDemandsComesLastAndKeepsItsNewest() {
        List<Pod> pods = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            pods.add(Pods.waiting("red", "old-" + i, "pool-" + i));
        }
        Pod newest = Pods.waiting("red", "newest", "new");
        newest.getMetadata().setCreationTimestamp("2026-01-02T00:00:00Z");
        pods.add(newest);
        pods.add(Pods.waiting("blue", "other", "a"));

        assertThat(AlikePods.group(pods, Pods::demandOf).values())
                .map(messages -> messages.keySet())
                .hasSize(AlikePods.MOST_GROUPS_PER_NAMESPACE + 1)
                .startsWith(Set.of("other"), Set.of("newest"));
    }
}

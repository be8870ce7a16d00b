package io.kerf.controller.eviction;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.kerf.controller.Fixtures;
import io.kerf.kube.runtime.Clients;
import java.time.Instant;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LostSandboxTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        Never     | {}                         | Pending | False | {containerID: a, state: {waiting: {}}}    | false
        Never     | {}                         | Pending | False | {containerID: a, state: {terminated: {}}} | true
        Never     | {}                         | Pending | False | {state: {waiting: {}}}                    |
        Never     | {}                         | Pending | True  | {containerID: a, state: {waiting: {}}}    |
        Never     | {}                         | Failed  | False | {containerID: a, state: {terminated: {}}} |
        OnFailure | {}                         | Pending | False | {containerID: a, state: {waiting: {}}}    |
        Never     | {restartPolicy: OnFailure} | Pending | False | {containerID: a, state: {waiting: {}}}    |
        """)
    void onlyAPodThatTheKubeletHasGivenUpIsLost(
            String policy, String container, String phase, String sandbox, String status, Boolean hasRun) {
        Pod pod = Clients.serialization()
                .convertValue(Fixtures.yaml("""
            metadata: {name: train}
            spec: {restartPolicy: %s, containers: [%s]}
            status:
              phase: %s
              conditions: [{type: PodReadyToStartContainers, status: "%s", lastTransitionTime: "1970-01-01T00:00:00Z"}]
              containerStatuses: [%s]
            """.formatted(policy, container, phase, sandbox, status)), Pod.class);

        assertThat(LostSandbox.of(pod))
                .isEqualTo(Optional.ofNullable(hasRun).map(ran -> new LostSandbox(Instant.EPOCH, ran)));
    }
}

package io.kerf.controller.admission.pod;

import static io.kerf.controller.Fixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.controller.admission.AdmissionResponse;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class SharedMemoryTest {
    private static final SharedMemory POD = new SharedMemory(List.of(
            new SharedMemory.ClaimedDevice("mps", "", true),
            new SharedMemory.ClaimedDevice("other-mps", "", true),
            new SharedMemory.ClaimedDevice("whole", "", false)));

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        shm | containers     |           | shm:/dev/shm  | refused
        shm | containers     |           | shm:/data     | refused
        shm | initContainers |           | shm:/dev/shm  | refused
        shm | containers     | other-mps | shm:/dev/shm  | refused
        shm | containers     | mps       | shm:/data     | refused
            | containers     | other-mps |               | refused
            | containers     | whole     |               | refused
            | containers     |           |               | warned
            | initContainers | other-mps |               | warned
        shm | containers     |           |               | admitted
        shm | containers     | other-mps | own:/dev/shm  | admitted
            | containers     |           | own:/dev/shm/ | admitted
        shm | containers     | mps       | shm:/dev/shm  | admitted
            | containers     | mps       |               | admitted
        """)
    void anMpsContainerSharesMemoryOnlyWithThoseOfItsShare(
            String volume, String list, String claim, String mount, String expected) {
        JsonNode pod = yaml("spec: {containers: [%s]}"
                .formatted(container("main", "mps", volume == null ? null : volume + ":/dev/shm")));
        pod.withArray("/spec/" + list)
                .add(yaml("other: " + container("other", claim, mount)).path("other"));

        assertThat(
                        switch (POD.check(PodSummary.parse(pod).containers())) {
                            case AdmissionResponse.Denied _ -> "refused";
                            case AdmissionResponse.Allowed allowed ->
                                allowed.warnings().isEmpty() ? "admitted" : "warned";
                        })
                .isEqualTo(expected);
    }

    private static String container(String name, String claim, String mount) {
        return "name: %s, resources: {claims: [%s]}, volumeMounts: [%s]"
                .formatted(
                        name,
                        claim == null ? "" : "{name: %s}".formatted(claim),
                        mount == null ? "" : "{name: %s}".formatted(mount.replace(":", ", mountPath: ")))
                .transform(fields -> "{" + fields + "}");
    }
}

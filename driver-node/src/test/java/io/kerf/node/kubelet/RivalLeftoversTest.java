package io.kerf.node.kubelet;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.Vendor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.json.JsonMapper;

class RivalLeftoversTest {
    private static final Vendor ACME =
            new Vendor("acme", "1234", List.of("acme.com/"), List.of("gpu.acme.com"), Map.of());
    private static final Duration PERIOD = Duration.ofSeconds(5);
    private static final String POD = "0d1e2f3a-4b5c-6d7e-8f90-a1b2c3d4e5f6";

    @TempDir
    Path kubelet;

    private final Set<String> finished = new HashSet<>();
    private Instant now = Instant.parse("2026-01-01T00:00:00Z");
    private RivalLeftovers leftovers;

    @BeforeEach
    void aNodeWithOnePod() throws IOException {
        Files.createDirectories(kubelet.resolve("pods").resolve(POD));
        Files.createDirectories(kubelet.resolve("device-plugins"));
        leftovers = new RivalLeftovers(
                new DeviceManagerCheckpoint(kubelet),
                new KubeletPods(kubelet.resolve("pods")),
                _ -> finished,
                PERIOD,
                () -> now);
    }

    @Test
    void aPluginCountsWhileTheKubeletWaitsForIt() throws IOException {
        assertThat(later()).isEmpty();
        plugins("{\"RegisteredDevices\": {\"other.com/gpu\": [], \"acme.com/gpu\": []}}");

        assertThat(leftovers.of(ACME)).as("within the period").isEmpty();
        assertThat(later()).singleElement().asString().contains("acme.com/gpu");

        plugins("{\"RegisteredDevices\": {\"other.com/gpu\": []}}");
        assertThat(later()).isEmpty();
    }

    @Test
    void aPluginsPodCountsUntilItHasFinishedEvenIfTheCheckpointIsDamaged() throws IOException {
        String entries =
                "{\"PodDeviceEntries\": [{\"PodUID\": \"%s\", \"ResourceName\": \"acme.com/gpu\"}]}".formatted(POD);
        plugins(entries);
        assertThat(later()).singleElement().asString().contains(POD);

        plugins("{");
        assertThat(later()).hasSize(1);

        plugins(entries);
        finished.add(POD);
        assertThat(later()).isEmpty();
    }

    @Test
    void aDriversPodCountsUntilItsFolderHasGone() throws IOException {
        String data = "{\"ClaimInfoStateList\": [{\"PodUIDs\": {\"%s\": {}}, \"DriverState\": {\"gpu.acme.com\": {}}}]}"
                .formatted(POD);
        Files.writeString(
                kubelet.resolve("dra_manager_state"), JsonMapper.shared().writeValueAsString(Map.of("Data", data)));
        assertThat(later()).singleElement().asString().contains("gpu.acme.com", POD);

        Files.delete(kubelet.resolve("pods").resolve(POD));
        assertThat(later()).isEmpty();
    }

    private List<String> later() {
        now = now.plus(PERIOD);
        return leftovers.of(ACME);
    }

    private void plugins(String data) throws IOException {
        Files.writeString(
                kubelet.resolve("device-plugins/kubelet_internal_checkpoint"), "{\"Data\": %s}".formatted(data));
    }
}

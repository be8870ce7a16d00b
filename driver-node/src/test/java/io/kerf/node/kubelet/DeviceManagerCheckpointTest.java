package io.kerf.node.kubelet;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeviceManagerCheckpointTest {
    @TempDir
    private Path kubelet;

    @Test
    void aResourceIsListedEvenWithNoDevicesButNotForAnOldPodAlone() throws IOException {
        write("""
            {"Data": {"PodDeviceEntries": [{"ResourceName": "a.io/old"}], "RegisteredDevices": {"a.io/gpu": []}}}""");

        assertThat(lists("a.io/gpu")).isTrue();
        assertThat(lists("a.io/old")).isFalse();
    }

    @Test
    void aFileThatIsMissingOrOfAnotherFormatListsNothing() throws IOException {
        assertThat(lists("a.io/gpu")).isFalse();
        for (String text : new String[] {"", "{\"Data\": {\"Regis", "[\"a.io/gpu\"]"}) {
            write(text);
            assertThat(lists("a.io/gpu")).as(text).isFalse();
        }
    }

    private boolean lists(String resource) {
        return new DeviceManagerCheckpoint(kubelet).lists(resource);
    }

    private void write(String text) throws IOException {
        Path folder = Files.createDirectories(kubelet.resolve("device-plugins"));
        Files.writeString(folder.resolve("kubelet_internal_checkpoint"), text);
    }
}

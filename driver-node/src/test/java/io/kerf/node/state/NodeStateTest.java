package io.kerf.node.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.state.Owner;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.checkpoint.CheckpointEntry;
import io.kerf.node.checkpoint.PreparedDevice;
import io.kerf.node.checkpoint.SharingSetup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

class NodeStateTest {
    private static final Owner CLAIM = new Owner.Claim("team", "train", "uid-1");
    private static final Checkpoint RECORD = new Checkpoint(
            CLAIM,
            List.of("pod-1"),
            List.of(
                    PreparedDevice.of(DeviceName.of("gpu-0000-18-00-0-ts"), false, true, 30, PreparedDevice.Mps.NONE)
                            .withSetup(new SharingSetup(
                                    Interval.LONG, Map.of("computeMode", "DEFAULT", "timeSlice", "SHORT"))),
                    PreparedDevice.exclusive(DeviceId.of("mig-0000-2a-00-0-1g10gb-at6"), true, false)),
            Checkpoint.Phase.PREPARED);

    private final List<String> reports = new ArrayList<>();
    private NodeState state;
    private Path file;
    private Path bootId;

    /** Nodes hold files like this one, so every later release must read it. */
    private String version1;

    @BeforeEach
    void open(@TempDir Path root) throws IOException {
        file = Files.createDirectory(root.resolve("claims")).resolve("uid-1.json");
        bootId = Files.writeString(root.resolve("boot_id"), "boot-1\n");
        state = open();
        state.tryActivate();
        try (var fixture = getClass().getResourceAsStream("/records/version-1.json")) {
            version1 = new String(fixture.readAllBytes(), UTF_8);
        }
    }

    @Test
    void writesVersion1() throws IOException {
        state.save(RECORD);
        assertThat(file.getParent().toFile().list()).containsExactly("uid-1.json");
        assertThat(JsonMapper.shared().readTree(file))
                .isEqualTo(JsonMapper.shared().readTree(version1));
    }

    @Test
    void readsVersion1AlsoWithFieldsItDoesNotKnow() throws IOException {
        for (String text : List.of(version1, version1.replaceAll("\\{(?!\"computeMode)", "{\"later\": [1], "))) {
            Files.writeString(file, text);
            restart();
            assertThat(state.find(CLAIM)).contains(RECORD);
        }
    }

    @Test
    void onlyTheActiveInstanceWritesAndTheNextFindsAllThatItWrote() throws IOException {
        state.save(RECORD);
        try (NodeState next = open()) {
            assertThat(next.tryActivate()).isFalse();
            assertThatThrownBy(() -> next.delete("uid-1")).hasMessageContaining("not the node's active instance");

            state.close();
            assertThatThrownBy(() -> state.delete("uid-1")).hasMessageContaining("not the node's active instance");
            assertThat(next.tryActivate()).isTrue();
            assertThat(next.checkpoints().all()).containsExactly(RECORD);
        }
    }

    private NodeState open() throws IOException {
        return new NodeState(bootId.getParent(), bootId.resolveSibling("cdi"), bootId, GpuBlocks.NONE, reports::add);
    }

    @AfterEach
    void close() {
        state.close();
    }

    private void restart() throws IOException {
        state.close();
        reports.clear();
        state = open();
        assertThat(state.tryActivate()).isTrue();
    }

    @Test
    void afterARebootNoPartitionIsKerfs() throws IOException {
        state.save(RECORD);
        Files.writeString(bootId, "boot-2\n");
        restart();
        assertThat(state.find(CLAIM).orElseThrow().devices()).hasSize(2).noneMatch(PreparedDevice::made);
    }

    @Test
    void aDamagedRecordIsKeptAndReportedOnceAndStopsNoOther() throws IOException {
        Checkpoint other = new Checkpoint(
                new Owner.Claim("team", "other", "uid-2"), List.of(), List.of(), Checkpoint.Phase.PREPARED);
        state.save(other);
        for (String text : List.of(
                "",
                "null",
                "[]",
                "\0\0\0\0\0",
                version1.substring(0, 50),
                "{\"version\": 1}",
                version1.replace("\"made\": false,", ""),
                version1.replace("gpu-", "vfio-"),
                version1.replace("uid-1", "uid-2"))) {
            Files.writeString(file, text);
            restart();
            assertThat(state.entry("uid-1")).as(text).isEqualTo(new CheckpointEntry.Damaged());
            assertThat(state.checkpoints().all()).containsExactly(other);
            assertThat(state.unreadable()).containsExactly("uid-1");
            assertThat(file).hasContent(text);
            assertThat(state.isStored(RECORD)).isFalse();
            assertThat(reports).singleElement().asString().contains(file.toString());
        }
    }

    @Test
    void theCopyStandsInForADamagedRecordUntilThatIsMended() throws IOException {
        state.save(RECORD);
        Files.writeString(file, "{");
        restart();
        assertThat(state.entry("uid-1")).isEqualTo(new CheckpointEntry.Known(RECORD, false));
        assertThat(state.checkpoints().all()).containsExactly(RECORD);
        assertThat(state.unreadable()).isEmpty();
        state.storeAgain(CLAIM);
        assertThat(state.isStored(RECORD)).isTrue();
        assertThat(state.entry("uid-1")).isEqualTo(new CheckpointEntry.Known(RECORD, true));
        assertThat(file.resolveSibling("uid-1.unreadable")).hasContent("{");
    }

    @Test
    void aNewerRecordIsNeitherOverwrittenNorDeleted() throws IOException {
        state.save(RECORD);
        Files.writeString(file, "{\"version\": 2}");
        restart();
        assertThat(state.entry("uid-1")).isInstanceOf(CheckpointEntry.Newer.class);
        assertThatThrownBy(() -> state.save(RECORD)).hasMessageContaining("its version is 2");
        assertThatThrownBy(() -> state.delete("uid-1")).hasMessageContaining("its version is 2");
        assertThat(file).hasContent("{\"version\": 2}");
    }

    @Test
    void aClaimOfWhichOnlyADamagedCopyIsLeftCountsAsUnread() throws IOException {
        state.save(RECORD);
        Files.delete(file);
        Files.writeString(bootId.resolveSibling("cdi/gpu.deckhouse.io-record_uid-1.copy"), "{");
        restart();

        assertThat(state.unreadable()).containsExactly("uid-1");
    }

    @Test
    void onlyRecordsAndTheirCopiesAreListed() throws IOException {
        Path copies = Files.createDirectory(bootId.resolveSibling("cdi"));
        for (String name : List.of("a.json", "b.released", "x.tmp", "x.unreadable", "x.y.json", ".json", "json")) {
            Files.createFile(file.resolveSibling(name));
        }
        for (String name : List.of("record_a.copy", "record_c.copy", "record_.copy", "claim_x.json", "record_x.json")) {
            Files.createFile(copies.resolve("gpu.deckhouse.io-" + name));
        }
        Files.createDirectory(file.resolveSibling("folder.json"));

        restart();
        assertThat(state.uids()).containsExactly("a", "b", "c");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "..", "a/b", "a.json", "a-", "a\n"})
    void aUidThatIsNoPlainFileNameIsRefused(String uid) {
        assertThatThrownBy(() -> new Checkpoint(
                        new Owner.Claim("team", "train", uid), List.of(), List.of(), Checkpoint.Phase.PREPARED))
                .hasMessageContaining("UID must be");
    }
}

package io.kerf.node.records;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

class ClaimRecordsTest {
    private static final ClaimRef CLAIM = new ClaimRef("team", "train", "uid-1");
    private static final ClaimRecord RECORD = new ClaimRecord(
            CLAIM,
            List.of("pod-1"),
            List.of(
                    new Hold(
                            DeviceName.of("gpu-0000-18-00-0-ts"),
                            false,
                            true,
                            30,
                            0,
                            new Setup(Interval.LONG, Map.of("computeMode", "DEFAULT", "timeSlice", "SHORT"))),
                    Hold.exclusive(DeviceId.of("mig-0000-2a-00-0-1g10gb-at6"), true, false)),
            ClaimRecord.Phase.PREPARED);

    private final List<String> reports = new ArrayList<>();
    private ClaimRecords records;
    private Path file;
    private Path bootId;

    /** Nodes hold files like this one, so every later release must read it. */
    private String version1;

    @BeforeEach
    void open(@TempDir Path root) throws IOException {
        file = Files.createDirectory(root.resolve("claims")).resolve("uid-1.json");
        bootId = Files.writeString(root.resolve("boot_id"), "boot-1\n");
        records = new ClaimRecords(file.getParent(), root.resolve("cdi"), bootId, reports::add);
        try (var fixture = getClass().getResourceAsStream("/records/version-1.json")) {
            version1 = new String(fixture.readAllBytes(), UTF_8);
        }
    }

    @Test
    void writesVersion1() throws IOException {
        records.save(RECORD);
        assertThat(file.getParent().toFile().list()).containsExactly("uid-1.json");
        assertThat(JsonMapper.shared().readTree(file))
                .isEqualTo(JsonMapper.shared().readTree(version1));
    }

    @Test
    void readsVersion1AlsoWithFieldsItDoesNotKnow() throws IOException {
        for (String text : List.of(version1, version1.replaceAll("\\{(?!\"computeMode)", "{\"later\": [1], "))) {
            Files.writeString(file, text);
            assertThat(records.find(CLAIM)).contains(RECORD);
        }
    }

    @Test
    void aLedgerIsKeptOnlyWhileItIsTrue() throws IOException {
        Path copies = bootId.resolveSibling("cdi");
        InstantSource later = InstantSource.offset(InstantSource.system(), Duration.ofHours(1));
        ClaimRecords otherInstance = new ClaimRecords(file.getParent(), copies, bootId, reports::add, later);
        assertThat(otherInstance.ledger().records()).isEmpty();
        assertThat(otherInstance.ledger()).isSameAs(otherInstance.ledger());

        // With its clock set ahead, it misses a change in the same tick of the kernel's clock as the last.
        await().untilAsserted(() -> {
            records.save(RECORD);
            assertThat(otherInstance.ledger().records()).containsExactly(RECORD);
        });

        Files.writeString(bootId, "boot-2\n");
        assertThat(otherInstance.ledger().records()).containsExactly(RECORD.afterReboot());

        Files.writeString(file, "{\"version\": 2}");
        assertThat(otherInstance.entry(CLAIM.uid())).isInstanceOf(Entry.Newer.class);
        assertThat(otherInstance.ledger().records()).isEmpty();
    }

    @Test
    void afterARebootNoPartitionIsKerfs() throws IOException {
        records.save(RECORD);
        Files.writeString(bootId, "boot-2\n");
        assertThat(records.find(CLAIM).orElseThrow().holds()).hasSize(2).noneMatch(Hold::made);
    }

    @Test
    void aDamagedRecordIsKeptAndReportedOnceAndStopsNoOther() throws IOException {
        ClaimRecord other = new ClaimRecord(
                new ClaimRef("team", "other", "uid-2"), List.of(), List.of(), ClaimRecord.Phase.PREPARED);
        records.save(other);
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
            assertThat(records.entry("uid-1")).as(text).isEqualTo(new Entry.Damaged());
            assertThat(records.ledger().records()).containsExactly(other);
            assertThat(records.census().unread()).containsExactly("uid-1");
            assertThat(file).hasContent(text);
        }
        assertThat(reports).singleElement().asString().contains(file.toString());
    }

    @Test
    void theCopyStandsInForADamagedRecordUntilThatIsMended() throws IOException {
        records.save(RECORD);
        Files.writeString(file, "{");
        assertThat(records.entry("uid-1")).isEqualTo(new Entry.Known(RECORD, false));
        assertThat(records.census()).isEqualTo(new ClaimRecords.Census(new Ledger(List.of(RECORD)), List.of()));
        records.mend("uid-1");
        assertThat(records.entry("uid-1")).isEqualTo(new Entry.Known(RECORD, true));
        assertThat(file.resolveSibling("uid-1.unreadable")).hasContent("{");
    }

    @Test
    void aNewerRecordIsNeitherOverwrittenNorDeleted() throws IOException {
        records.save(RECORD);
        Files.writeString(file, "{\"version\": 2}");
        assertThat(records.entry("uid-1")).isInstanceOf(Entry.Newer.class);
        assertThatThrownBy(() -> records.save(RECORD)).hasMessageContaining("its version is 2");
        assertThatThrownBy(() -> records.delete("uid-1")).hasMessageContaining("its version is 2");
        assertThat(file).hasContent("{\"version\": 2}");
    }

    @Test
    void aClaimOfWhichOnlyADamagedCopyIsLeftCountsAsUnread() throws IOException {
        records.save(RECORD);
        Files.delete(file);
        Files.writeString(bootId.resolveSibling("cdi/gpu.deckhouse.io-record_uid-1.copy"), "{");

        assertThat(records.census().unread()).containsExactly("uid-1");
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

        assertThat(records.uids()).containsExactly("a", "b", "c");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "..", "a/b", "a.json", "a-", "a\n"})
    void aUidThatIsNoPlainFileNameIsRefused(String uid) {
        assertThatThrownBy(() -> new ClaimRef("team", "train", uid)).hasMessageContaining("UID must be");
    }
}

package io.kerf.api.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileBackedCacheTest {
    private static final Path LINK = Path.of("/usr/lib/libx.so.1");

    @TempDir
    Path top;

    @TempDir
    Path elsewhere;

    private FileBackedCache<List<String>> remembered =
            new FileBackedCache<>(InstantSource.offset(InstantSource.system(), Duration.ofHours(1)));
    private int searches;

    @BeforeEach
    void install() throws IOException {
        Files.createDirectories(top.resolve("usr/lib"));
        Files.createDirectories(top.resolve("opt/x/bin"));
        Files.createFile(top.resolve("opt/x/libx.so.1.0"));
        Files.createFile(top.resolve("opt/x/libx.so.1.1"));
        Files.createSymbolicLink(top.resolve("usr/lib/libx.so.1"), Path.of("/opt/x/libx.so.1.0"));
        awaitNextFileTime();
    }

    @Test
    void searchesOnceWhileNothingChanges() throws IOException {
        assertThat(search("1"))
                .containsExactly("/opt/x/libx.so.1.0", "none", "[]")
                .isEqualTo(search("1"));
        assertThat(searches).isOne();

        search("2");
        assertThat(searches).isEqualTo(2);
    }

    @Test
    void seesALinkTurned() throws IOException {
        search("1");
        Files.delete(top.resolve("usr/lib/libx.so.1"));
        Files.createSymbolicLink(top.resolve("usr/lib/libx.so.1"), Path.of("/opt/x/libx.so.1.1"));
        assertThat(search("1")).first().isEqualTo("/opt/x/libx.so.1.1");
    }

    @Test
    void seesALinksTargetGo() throws IOException {
        search("1");
        Files.delete(top.resolve("opt/x/libx.so.1.0"));
        assertThat(search("1")).first().isEqualTo("none");
    }

    @Test
    void seesAFileComeInAFolderThatWasMissing() throws IOException {
        search("1");
        Files.createFile(Files.createDirectories(top.resolve("usr/local/bin")).resolve("hook"));
        assertThat(search("1")).contains("/usr/local/bin/hook");
    }

    @Test
    void seesAFileComeInAFolderThatWasListed() throws IOException {
        search("1");
        Files.createFile(top.resolve("opt/x/bin/smi"));
        assertThat(search("1")).last().isEqualTo("[smi]");
    }

    @Test
    void seesAFileWrittenInPlace() throws IOException {
        search("1");
        Files.writeString(top.resolve("opt/x/libx.so.1.0"), "the rest of it");
        search("1");
        assertThat(searches).isEqualTo(2);
    }

    @Test
    void seesAFolderOnTheWayReplaced() throws IOException {
        search("1");
        Files.move(top.resolve("opt"), elsewhere.resolve("opt"));
        Files.createDirectories(top.resolve("opt/x/bin"));
        assertThat(search("1")).first().isEqualTo("none");
    }

    @Test
    void doesNotTrustAFolderThatHasJustChanged() throws IOException {
        Instant changed = Files.getLastModifiedTime(top.resolve("usr/lib")).toInstant();
        remembered = new FileBackedCache<>(InstantSource.fixed(changed.plus(FileBackedCache.SETTLING.dividedBy(2))));
        search("1");
        search("1");
        assertThat(searches).isEqualTo(2);
    }

    private List<String> search(String terms) throws IOException {
        return remembered.get(terms, consulted -> {
            searches++;
            Root root = new Root(Root.ofHost(top).top(), consulted);
            return List.of(
                    shown(root.file(LINK)),
                    shown(root.file(Path.of("/usr/local/bin/hook"))),
                    root.list(Path.of("/opt/x/bin")).toString());
        });
    }

    private static String shown(Optional<Root.Entry> entry) {
        return entry.map(found -> found.onHost().toString()).orElse("none");
    }

    /** The clock that is set ahead skips the settling, so the kernel's own must move on before anything is changed. */
    private void awaitNextFileTime() throws IOException {
        var first = Files.getLastModifiedTime(Files.createTempFile(elsewhere, "", ""));
        while (Files.getLastModifiedTime(Files.createTempFile(elsewhere, "", ""))
                .equals(first)) {
            Thread.onSpinWait();
        }
    }
}

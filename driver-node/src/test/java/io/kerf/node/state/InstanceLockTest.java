package io.kerf.node.state;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Against an instance of the first release, which knows only its own locks. */
class InstanceLockTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"reporter.lock", "turns.lock"})
    void itWaitsWhileThatInstanceRunsOrWorksOnAClaim(String file) throws IOException {
        try (var lock = new InstanceLock(directory)) {
            try (FileChannel first = open(file);
                    var _ = first.lock(12345, 1, false)) {
                assertThat(lock.tryAcquire()).isFalse();
            }
            assertThat(lock.tryAcquire()).isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"reporter.lock", "turns.lock"})
    void inARollbackThatInstanceCanNeitherReportNorChangeAClaim(String file) throws IOException {
        try (FileChannel first = open(file)) {
            try (var lock = new InstanceLock(directory)) {
                assertThat(lock.tryAcquire()).isTrue();
                assertThatThrownBy(() -> first.tryLock(Long.MAX_VALUE / 2, 1, false))
                        .isInstanceOf(OverlappingFileLockException.class);
            }
            assertThat(first.tryLock()).isNotNull();
        }
    }

    @ParameterizedTest
    @CsvSource({"Z (zombie), true", "S (sleeping), false"})
    void onlyTheLockOfAKilledInstanceIsBroken(String state, boolean killed, @TempDir Path proc) throws IOException {
        try (var stuck = new InstanceLock(directory);
                var next = new InstanceLock(directory);
                var third = new InstanceLock(directory)) {
            assertThat(stuck.tryAcquire()).isTrue();
            Files.copy(Path.of("/proc/locks"), proc.resolve("locks"));
            Path holder = Files.createDirectory(
                    proc.resolve("" + ProcessHandle.current().pid()));
            Files.writeString(holder.resolve("status"), "Name:\tjava\nState:\t" + state + "\n");
            assertThat(next.tryAcquire()).isFalse();
            assertThat(third.tryAcquire()).isFalse();

            assertThat(next.breakIfHolderIsKilled(proc)).isEqualTo(killed);
            assertThat(next.tryAcquire()).isEqualTo(killed);
            assertThat(third.breakIfHolderIsKilled(proc)).isFalse();
            assertThat(third.tryAcquire()).isFalse();
        }
    }

    private FileChannel open(String file) throws IOException {
        return FileChannel.open(directory.resolve(file), CREATE, WRITE);
    }
}

package io.kerf.node.gpu;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.PciAddress;
import io.kerf.node.FakeAdapter;
import io.kerf.node.checkpoint.StoredModeSwitch;
import io.kerf.node.time.Deadline;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GpuLocksTest {
    private static final PciAddress FIRST = PciAddress.parse("0000:18:00.0");
    private static final PciAddress SECOND = PciAddress.parse("0000:2a:00.0");
    private static final Duration LONG = Duration.ofSeconds(30);

    private final FakeAdapter adapter = new FakeAdapter();
    private final AtomicReference<Instant> now = new AtomicReference<>(Instant.EPOCH);
    private final List<String> holders = new ArrayList<>();
    private ModeSwitcher modes;

    private boolean maintenance;
    private final AtomicLong skippedNanos = new AtomicLong();

    @TempDir
    Path locks;

    @Test
    void aSecondUserWaitsUntilItsDeadlineAndThenHoldsNothing() throws Exception {
        GpuLocks one = gpus();

        try (var _ = one.lock(List.of(SECOND), Deadline.after(LONG))) {
            assertThatThrownBy(() -> one.lock(List.of(FIRST, SECOND), Deadline.after(Duration.ofMillis(500))))
                    .isInstanceOf(TimeoutException.class)
                    .hasMessageContaining("stayed busy");
            one.lock(List.of(FIRST), Deadline.after(LONG)).close();
        }
        one.lock(List.of(FIRST, SECOND), Deadline.after(LONG)).close();
    }

    @Test
    void aDriverIsLetGoOnlyAfterWorkUnderWayAndThenOnlyReleasesGetACard() throws Exception {
        GpuLocks gpus = gpus();
        try (LockedGpuSet locked = gpus.lock(List.of(FIRST), Deadline.after(LONG))) {
            maintenance = true;
            assertThat(gpus.disconnect(FakeAdapter.VENDOR)).isFalse();
            locked.get(FIRST).inspect();
        }
        assertThat(gpus.disconnect(FakeAdapter.VENDOR)).isTrue();

        assertThatThrownBy(() -> gpus.lock(List.of(FIRST), Deadline.after(LONG)))
                .hasMessage("the driver of GPU 0000:18:00.0 is under maintenance");
        gpus.lockToFinish(List.of(FIRST), Deadline.after(LONG)).close();
        assertThat(gpus.disconnect(FakeAdapter.VENDOR)).isTrue();
    }

    @Test
    void aCallerThatRunsOutOfTimeDoesNotMakeTheGpuLost() throws Exception {
        GpuLocks gpus = gpus();
        var slow = new CompletableFuture<Void>();
        var callersClock = new AtomicLong();
        adapter.hangs.put("inspect", slow);
        adapter.beforeCall = _ -> callersClock.addAndGet(LONG.toNanos());
        try (LockedGpuSet locked = gpus.lock(List.of(FIRST), Deadline.after(LONG, callersClock::get))) {
            assertThatThrownBy(locked.get(FIRST)::inspect).hasMessageContaining("no time was left");
        }

        // The next user waits for that call, and its own has the whole of its timeout.
        try (LockedGpuSet locked = gpus.lockToInspect(FIRST, LONG)) {
            skippedNanos.addAndGet(LONG.toNanos() / 2);
            var _ = slow.completeOnTimeout(null, 100, MILLISECONDS);
            assertThat(locked.get(FIRST).inspect().uuid()).isNotEmpty();
            skippedNanos.addAndGet(LONG.toNanos());
            assertThat(locked.get(FIRST).inspect().uuid()).isNotEmpty();
        }
    }

    @Test
    void aStopRefusesFurtherCallsAndWaitsForWhoeverHasAGpu() throws Exception {
        GpuLocks gpus = gpus();
        try (LockedGpuSet locked = gpus.lock(List.of(FIRST), Deadline.after(LONG))) {
            assertThat(gpus.stop(Deadline.after(Duration.ZERO))).isFalse();
            assertThatThrownBy(locked.get(FIRST)::inspect).hasMessageContaining("stopping");
        }
        assertThat(gpus.stop(Deadline.after(LONG))).isTrue();
        assertThatThrownBy(() -> gpus.lockToFinish(List.of(FIRST), Deadline.after(LONG)))
                .isInstanceOf(TimeoutException.class);
    }

    @BeforeEach
    void restart() {
        modes = new ModeSwitcher(locks.resolve("busy"), _ -> List.copyOf(holders), Duration.ZERO, now::get);
    }

    @Test
    void aBusyGpuIsTriedAfterAPauseThatGrowsAndTrustedOnlyOnceThatWorks() throws Exception {
        adapter.failures.put("setPartitioned", Reason.BUSY);
        assertThatThrownBy(this::trySwitch).hasMessageContaining("BUSY");
        for (int seconds : List.of(30, 60, 120, 240, 480, 960, 1920, 3600, 3600)) {
            assertThatThrownBy(this::trySwitch).hasMessageContaining("BUSY");
            now.set(now.get().plusSeconds(seconds - 1L));
            assertThat(retry(false)).isFalse();
            now.set(now.get().plusSeconds(1));
            assertThat(modes.refusal(FIRST)).isPresent();
            assertThat(retry(false)).isTrue();
            assertThat(modes.refusal(FIRST)).isPresent();
        }

        adapter.failures.clear();
        now.set(now.get().plusSeconds(3600));
        retry(false);
        assertThat(modes.refusal(FIRST)).isEmpty();
        assertThat(adapter.inspect(FIRST).partitioned()).isFalse();
        restart();
        assertThat(modes.refusal(FIRST)).isEmpty();
    }

    @Test
    void aBusyGpuIsTriedAtOnceWhenAHolderLeavesButNotWhenOneComes() throws Exception {
        adapter.failures.put("setPartitioned", Reason.BUSY);
        assertThatThrownBy(this::trySwitch).hasMessageContaining("BUSY");
        holders.add("dcgm (pid 7)");
        assertThat(retry(false)).isFalse();
        assertThat(modes.refusal(FIRST).orElseThrow().message()).endsWith("it is open in dcgm (pid 7)");

        holders.clear();
        assertThat(retry(false)).isTrue();
    }

    @Test
    void aMonitorThatComesAndGoesCausesNoTrial() throws Exception {
        adapter.failures.put("setPartitioned", Reason.BUSY);
        assertThatThrownBy(this::trySwitch).hasMessageContaining("BUSY");
        holders.add("dcgm (pid 7)");
        assertThat(retry(false)).isFalse();

        holders.add("nvidia-smi (pid 8)");
        assertThat(retry(false)).isFalse();
        holders.remove("nvidia-smi (pid 8)");
        assertThat(retry(false)).isFalse();

        holders.clear();
        assertThat(retry(false)).isTrue();
    }

    @Test
    void aTrialThatACrashCutShortIsUndone() throws Exception {
        new ModeSwitchStore(locks.resolve("busy")).write(FIRST, new StoredModeSwitch("busy", false));
        adapter.setPartitioned(FIRST, true);

        assertThat(retry(true)).isTrue();
        assertThat(adapter.inspect(FIRST).partitioned()).isFalse();
        assertThat(modes.refusal(FIRST)).isEmpty();
    }

    private boolean retry(boolean partitioned) throws Exception {
        try (LockedGpuSet locked = gpus().lock(List.of(FIRST), Deadline.after(LONG))) {
            return modes.retry(locked.get(FIRST), partitioned);
        }
    }

    @Test
    void anUnsupportedSwitchIsRememberedUntilOneWorks() throws Exception {
        adapter.failures.put("setPartitioned", Reason.UNSUPPORTED);
        assertThatThrownBy(this::trySwitch).hasMessageContaining("UNSUPPORTED");
        now.set(now.get().plus(Duration.ofDays(1)));
        assertThat(modes.refusal(FIRST)).isPresent();

        adapter.failures.clear();
        trySwitch();
        assertThat(modes.refusal(FIRST)).isEmpty();
    }

    private GpuLocks gpus() {
        return new GpuLocks(
                new AdapterRegistry(List.of(adapter), new PciBus(locks, List.of())),
                _ -> maintenance,
                LONG,
                () -> System.nanoTime() + skippedNanos.get());
    }

    private void trySwitch() throws Exception {
        try (LockedGpuSet locked = gpus().lock(List.of(FIRST), Deadline.after(LONG))) {
            modes.setPartitioned(locked.get(FIRST), true);
        }
    }
}

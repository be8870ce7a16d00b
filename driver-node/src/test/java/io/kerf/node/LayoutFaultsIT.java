package io.kerf.node;

import static io.kerf.node.TestNode.GPU;
import static io.kerf.node.TestNode.eventually;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Failures, crashes and reboots in the middle of a change. */
class LayoutFaultsIT extends WithLayouts {
    /** From all-disabled on one GPU and two halves on the other: a switch and a cut, two removals and a cut. */
    private static final int STEPS = 5;

    private static final String FILE = """
            version: v1
            mig-configs:
              before:
                - {devices: [0], mig-enabled: false}
                - {devices: [1], mig-enabled: true, mig-devices: {3g.40gb: 2}}
            """;

    private final AtomicInteger reboots = new AtomicInteger();

    @Test
    void aFailureAtAnyStepRestoresTheEarlierLayout() throws IOException {
        build("--gpus", "a100-80:2");
        define(FILE);
        start();
        for (int step = 1; step <= STEPS; step++) {
            request("before", "success");
            String cause = "struck at step " + step;
            var left = new AtomicInteger(step);
            beforeChange = () -> {
                if (left.decrementAndGet() == 0) {
                    throw new AdapterException(Reason.FAILED, cause);
                }
            };
            label(REQUEST, "all-7g.80gb");
            awaitFailure("all-7g.80gb", cause + "; the earlier layout is back");
            assertThat(shapes()).containsExactly("whole", HALVES);
        }
        cluster.awaitCondition(GPU, "DriverReady", "True", "");
        label(STATE, null);
        awaitState("all-7g.80gb", "success");
    }

    @Test
    void aCrashAtAnyStepIsFinishedByTheNextProcess() throws IOException {
        build("--gpus", "a100-80:2");
        define(FILE);
        start();
        Path journal = node.records.resolveSibling("layout.json");
        Path atDeath = root.resolve("at-death");
        for (int step = 1; step <= STEPS; step++) {
            request("before", "success");
            var left = new AtomicInteger(step);
            // From that step on nothing reaches the GPUs, and what is written meanwhile is thrown away.
            beforeChange = () -> {
                if (left.decrementAndGet() == 0) {
                    Files.copy(journal, atDeath);
                }
                if (left.get() <= 0) {
                    throw new AdapterException(Reason.DRIVER_UNAVAILABLE, "dead");
                }
            };
            label(REQUEST, "all-7g.80gb");
            eventually(() -> assertThat(left).hasNegativeValue());
            stop();
            Files.move(atDeath, journal, REPLACE_EXISTING);
            beforeChange = () -> {};
            start();
            awaitState("all-7g.80gb", "success");
            assertThat(shapes()).containsExactly("1 x 7g.80gb", "1 x 7g.80gb");
        }
    }

    @Test
    void aGpuThatCannotBePutBackStaysWithdrawnUntilItCan() throws IOException {
        build("--gpus", "a100-80:1");
        start();
        request("all-3g.40gb", "success");
        machine.gpusim("fail", "DeviceCreateGpuInstance", "UNKNOWN");
        label(REQUEST, "all-7g.80gb");
        awaitFailure("all-7g.80gb", "the earlier layout is not back");
        cluster.awaitCondition(GPU, "DriverReady", "False", "changing");

        machine.gpusim("clear");
        awaitFailure("all-7g.80gb", "the earlier layout is back");
        cluster.awaitCondition(GPU, "DriverReady", "True", "");
        assertThat(shapes()).containsExactly(HALVES);
    }

    @Test
    void aModeThatNeedsARebootWaitsForLeaveAndIsFinishedAfterTheBoot() throws IOException {
        build("--gpus", "a100-80:1", "--vm");
        start();
        label(REQUEST, "all-balanced");
        awaitFailure("all-balanced", "layouts.reboot.enabled");
        assertThat(modeIsPending()).isFalse();

        stop();
        reboot = reboots::incrementAndGet;
        start();
        awaitState("all-balanced", "rebooting");
        eventually(() -> assertThat(reboots).hasValue(1));
        rebootMachine();
        awaitState("all-balanced", "success");
        assertThat(shapes()).containsExactly(BALANCED);
        assertThat(reboots).hasValue(1);

        request("all-disabled", "rebooting");
        eventually(() -> assertThat(reboots).hasValue(2));
        request("all-balanced", "success");
        assertThat(shapes()).containsExactly(BALANCED);
        assertThat(modeIsPending()).isFalse();
    }

    @Test
    void aModeThatAKernelModuleLocksIsChangedByARebootToo() throws IOException {
        build("--gpus", "a100-80:1");
        machine.gpusim("module", "load", "nvidia-drm");
        reboot = reboots::incrementAndGet;
        start();

        request("all-balanced", "rebooting");
        eventually(() -> assertThat(reboots).hasValue(1));
        rebootMachine();

        awaitState("all-balanced", "success");
        assertThat(shapes()).containsExactly(BALANCED);
    }

    @Test
    void aRebootThatFailsOrDoesNotHelpIsNotRepeated() throws IOException {
        build("--gpus", "a100-80:1", "--vm");
        reboot = () -> {
            if (reboots.incrementAndGet() == 1) {
                throw new IOException("no systemd");
            }
        };
        start();
        label(REQUEST, "all-balanced");
        awaitFailure("all-balanced", "cannot reboot the node: no systemd");
        assertThat(modeIsPending()).isFalse();

        label(STATE, null);
        eventually(() -> assertThat(reboots).hasValue(2));
        machine.smi("-mig", "0");
        rebootMachine();
        awaitFailure("all-balanced", "even after a reboot");
        assertThat(reboots).hasValue(2);
        cluster.awaitCondition(GPU, "DriverReady", "True", "");
    }

    private boolean modeIsPending() {
        return machine.firstGpu().path("migPending").booleanValue() != machine.migMode();
    }
}

package io.kerf.adapter.nvidia.mps;

import static java.lang.System.Logger.Level.WARNING;

import io.kerf.adapter.nvidia.process.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds out whether a control program works, by running it for a moment with no device. */
public final class ControlProbe {
    private static final System.Logger LOG = System.getLogger(ControlProbe.class.getName());

    /** A trial can also fail for a passing cause, such as a starved machine. */
    private static final Duration RETRY = Duration.ofMinutes(1);

    private record Subject(Path file, FileTime modified, String driverVersion) {}

    private @Nullable Subject tried;
    private boolean passed;
    private long triedAtNanos;

    /** Tries each program once. Other callers wait meanwhile, but for no GPU, and no longer than the trial's timeouts. */
    public synchronized boolean passes(Program control, String driverVersion) throws IOException {
        Subject subject = new Subject(control.file(), Files.getLastModifiedTime(control.file()), driverVersion);
        boolean known = subject.equals(tried);
        if (!known || (!passed && System.nanoTime() - triedAtNanos > RETRY.toNanos())) {
            try {
                run(control);
                passed = true;
            } catch (IOException e) {
                passed = false;
                if (!known) {
                    LOG.log(WARNING, "MPS is not offered: " + MpsException.describe(e));
                }
            }
            tried = subject;
            triedAtNanos = System.nanoTime();
        }
        return passed;
    }

    private static void run(Program control) throws IOException {
        Path scratch = Files.createTempDirectory("mps");
        try {
            DaemonFolder folder = new DaemonFolder(scratch.resolve("trial"));
            for (Path part : List.of(folder.pipes(), folder.logs(), folder.libraries())) {
                Files.createDirectories(part);
            }
            Daemon.start(control.with("CUDA_VISIBLE_DEVICES", ""), folder).close();
        } finally {
            DaemonFolder.deleteTree(scratch);
        }
    }
}

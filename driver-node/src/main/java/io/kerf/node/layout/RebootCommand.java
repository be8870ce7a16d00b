package io.kerf.node.layout;

import io.kerf.api.host.HostCommand;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Reboots by a program of the host's. */
public final class RebootCommand implements LayoutSettings.Reboot {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final int ATTEMPTS = 3;

    private final HostCommand command;
    private final Duration timeout;
    private final Duration shutdownTime;

    public RebootCommand(Path hostRoot, List<String> words) {
        this(hostRoot, words, TIMEOUT, TIMEOUT);
    }

    RebootCommand(Path hostRoot, List<String> words, Duration timeout, Duration shutdownTime) {
        this.command = new HostCommand(hostRoot, words);
        this.timeout = timeout;
        this.shutdownTime = shutdownTime;
    }

    @Override
    public void request() throws IOException {
        try {
            for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
                if (run()) {
                    return;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for the reboot command");
        }
        throw new IOException(
                "the command hung or was killed in each of %d attempts, and the node is still up".formatted(ATTEMPTS));
    }

    /** False if the command hung or was killed, and the machine is still up. */
    private boolean run() throws IOException, InterruptedException {
        Process process = command.start();
        try {
            if (!process.waitFor(timeout)) {
                return false;
            }
            if (process.exitValue() > HostCommand.NOT_STARTED) {
                // The signal may be the shutdown's, which a failure now would meet halfway through a rollback.
                Thread.sleep(shutdownTime);
                return false;
            }
            if (process.exitValue() != 0) {
                throw command.failure(process);
            }
            return true;
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }
}

package io.kerf.adapter.nvidia;

import io.kerf.api.host.HostCommand;
import io.kerf.api.host.Root;
import io.kerf.api.host.Root.Entry;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The kernel module nvidia-uvm, without which CUDA does not start. Debian does not load it at boot. On a host the first
 * CUDA program does, which one in a container cannot.
 */
final class UvmModule {
    private static final System.Logger LOG = System.getLogger(UvmModule.class.getName());

    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final Duration PAUSE = Duration.ofSeconds(30);

    private static final List<Path> PROGRAM_FOLDERS =
            Stream.of("/usr/sbin", "/sbin", "/usr/bin", "/bin").map(Path::of).toList();

    private final HostPaths paths;
    private final DeviceNodes nodes;
    private final @Nullable Modprobe modprobe;
    private final InstantSource clock;

    private Instant nextTry = Instant.MIN;
    private String failure = "";

    /** Loads the module from the files under a root, which is given as this process sees it. */
    interface Modprobe {
        void run(Path root) throws IOException;
    }

    /** Without a modprobe it only looks. */
    UvmModule(HostPaths paths, @Nullable Modprobe modprobe, InstantSource clock) {
        this.paths = paths;
        this.nodes = new DeviceNodes(paths);
        this.modprobe = modprobe;
        this.clock = clock;
    }

    /** Why the module is still not loaded. Call it only with NVML open, or modprobe would load nvidia too. */
    Optional<String> load() throws IOException {
        if (nodes.hasUvm()) {
            return Optional.empty();
        }
        return modprobe == null ? Optional.of(DeviceNodes.NO_UVM) : load(modprobe);
    }

    /** The other GPUs wait for the first one's attempt, or each boot would withdraw them for a moment. */
    private synchronized Optional<String> load(Modprobe program) throws IOException {
        if (!nodes.hasUvm() && !clock.instant().isBefore(nextTry)) {
            Entry root = rootWithModules();
            try {
                program.run(root.local());
                failure = "modprobe under %s succeeded to no effect".formatted(root.onHost());
            } catch (IOException e) {
                failure = "under %s, %s".formatted(root.onHost(), e.getMessage());
            }
            if (nodes.hasUvm()) {
                LOG.log(Level.INFO, "loaded the kernel module nvidia-uvm");
            } else {
                nextTry = clock.instant().plus(PAUSE);
            }
        }
        return nodes.hasUvm()
                ? Optional.empty()
                : Optional.of("the nvidia-uvm kernel module, which CUDA needs, does not load: " + failure);
    }

    /** A driver container has its own modules and modprobe. A folder of libraries, such as GKE's, has no modprobe. */
    private Entry rootWithModules() throws IOException {
        Optional<Entry> driver = paths.host().folder(paths.driverRoot());
        return driver.isPresent()
                        && new Root(driver.get())
                                .firstFile(PROGRAM_FOLDERS, "modprobe")
                                .isPresent()
                ? driver.get()
                : paths.host().top();
    }

    /** By the name that the root's own configuration knows: Debian's file is called nvidia-current-uvm. */
    static void modprobe(Path root) throws IOException {
        HostCommand command = new HostCommand(root, List.of("modprobe", "nvidia-uvm"));
        Process process = command.start();
        try {
            if (!process.waitFor(TIMEOUT)) {
                throw new IOException("modprobe did not end within %d s".formatted(TIMEOUT.toSeconds()));
            }
            if (process.exitValue() != 0) {
                throw command.failure(process);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for modprobe");
        } finally {
            process.destroyForcibly();
        }
    }
}

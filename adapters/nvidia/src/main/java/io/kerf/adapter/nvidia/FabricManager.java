package io.kerf.adapter.nvidia;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.kerf.api.host.Root;
import io.kerf.api.host.Root.Entry;
import io.kerf.nvml.NvmlDevice;
import io.kerf.nvml.NvmlDevice.Fabric;
import io.kerf.nvml.NvmlException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Pattern;

/** The daemon with which a GPU behind NVSwitches has to register before CUDA starts on it. */
final class FabricManager {
    private static final Path CONFIG = Path.of("/usr/share/nvidia/nvswitch/fabricmanager.cfg");

    /** Shared NVSwitch, and vGPU. */
    private static final Pattern FOR_GUESTS = Pattern.compile("(?m)^\\h*FABRIC_MODE\\h*=\\h*[12]\\b");

    private static final Duration POLL = Duration.ofMillis(250);
    private static final int POLLS = 40;

    private final HostPaths paths;

    FabricManager(HostPaths paths) {
        this.paths = paths;
    }

    /** Whether it admits a GPU only once someone has activated a fabric partition with it, as for a virtual machine. */
    boolean servesGuests() throws IOException {
        Root host = paths.host();
        Optional<Entry> own = new Root(host.folder(paths.driverRoot()).orElse(host.top())).file(CONFIG);
        Optional<Entry> config = own.isPresent() ? own : host.file(CONFIG);
        return config.isPresent()
                && FOR_GUESTS
                        .matcher(Files.readString(config.get().local(), ISO_8859_1))
                        .find();
    }

    /** Gives a GPU that has just left MIG mode, which suspends its registration, some seconds to finish that. */
    void awaitAnswer(NvmlDevice gpu) throws NvmlException, IOException {
        try {
            for (int i = 0; i < POLLS && isPending(gpu) && !servesGuests(); i++) {
                Thread.sleep(POLL);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for Fabric Manager");
        }
    }

    private static boolean isPending(NvmlDevice gpu) throws NvmlException {
        return gpu.optional().ask("the state of its fabric", gpu::fabric).equals(Optional.of(Fabric.PENDING));
    }
}

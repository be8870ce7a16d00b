package io.kerf.adapter.nvidia;

import io.kerf.adapter.nvidia.mps.ControlProbe;
import io.kerf.adapter.nvidia.mps.MpsDaemons;
import io.kerf.adapter.nvidia.process.Program;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.ShareLimits;
import io.kerf.api.adapter.WaitingClient;
import io.kerf.api.device.DeviceId;
import io.kerf.api.host.FileBackedCache;
import io.kerf.cdi.ContainerEdits;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** MPS as the installed driver has it. */
final class Mps {
    /** What every driver serves on a GPU since Volta. The newest serve 60. */
    static final int CLIENTS = 48;

    private final FileBackedCache<Optional<Program>> installed = new FileBackedCache<>();
    private final HostPaths paths;
    private final @Nullable MpsDaemons daemons;
    private final Trial trial;

    /** Tells whether a control program runs here. */
    interface Trial {
        boolean passes(Program control, String driverVersion) throws IOException;
    }

    Mps(HostPaths paths, @Nullable MpsDaemons daemons) {
        this(paths, daemons, new ControlProbe()::passes);
    }

    Mps(HostPaths paths, @Nullable MpsDaemons daemons, Trial trial) {
        this.trial = trial;
        this.paths = paths;
        this.daemons = daemons;
    }

    /** Not before Volta, where MPS has no limits to set. */
    boolean serves(GpuProperties facts, String driverVersion) throws IOException {
        if (!facts.isVoltaOrLater()) {
            return false;
        }
        Optional<Program> control = installed.get(paths, consulted -> control(DriverFiles.under(paths, consulted)));
        return control.isPresent() && trial.passes(control.get(), driverVersion);
    }

    void start(DeviceId device, String uuid, String driverVersion) throws IOException, AdapterException {
        DriverFiles files = DriverFiles.under(paths);
        Program control = control(files)
                .orElseThrow(() -> new AdapterException(
                        Reason.UNSUPPORTED, "the driver root lacks nvidia-cuda-mps-control or nvidia-cuda-mps-server"));
        Map<String, Path> libraries = new HashMap<>();
        files.libraries(driverVersion)
                .forEach(library ->
                        libraries.put(library.soname(), library.file().local()));
        daemons().start(device, uuid, control, libraries);
    }

    void stop(DeviceId device) throws IOException {
        if (daemons != null) {
            daemons.stop(device);
        }
    }

    List<WaitingClient> waitingClients() throws IOException {
        return daemons == null ? List.of() : daemons.waitingClients();
    }

    ContainerEdits clientEdits(DeviceId device, ShareLimits limits) throws AdapterException {
        return daemons().clientEdits(device, limits);
    }

    private MpsDaemons daemons() throws AdapterException {
        if (daemons == null) {
            throw new AdapterException(
                    Reason.UNSUPPORTED, "MPS is turned off; install Kerf's chart with mps.enabled=true");
        }
        return daemons;
    }

    /** The daemon finds its server on the PATH. */
    private static Optional<Program> control(DriverFiles files) throws IOException {
        Optional<Program> server = files.program("nvidia-cuda-mps-server");
        return files.program("nvidia-cuda-mps-control")
                .flatMap(control ->
                        server.map(found -> control.with("PATH", found.file().resolveSibling(""))));
    }
}

package io.kerf.adapter.nvidia;

import io.kerf.adapter.nvidia.process.Program;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import java.io.IOException;
import java.time.Duration;

/** Runs nvidia-smi, for the few things that NVML has no public call for. */
final class Smi {
    private static final Duration TIMEOUT = Duration.ofSeconds(9);

    private Smi() {}

    /** The purpose is what a refusal names if there is no such program. */
    static Program.Result run(HostPaths paths, String purpose, String... arguments)
            throws IOException, AdapterException {
        DriverFiles files = DriverFiles.under(paths);
        return files.program("nvidia-smi")
                .orElseThrow(() -> new AdapterException(
                        Reason.UNSUPPORTED, purpose + " needs nvidia-smi, which the driver root lacks"))
                .with("LD_PRELOAD", files.nvml().local())
                .run(TIMEOUT, "", arguments);
    }

    static String said(Program.Result result) {
        return "nvidia-smi says " + Program.quote(result.output());
    }

    static String outputOf(Program.Result result) throws AdapterException {
        if (result.status() != 0) {
            throw new AdapterException(Reason.FAILED, said(result) + ", and exits with " + result.status());
        }
        return result.output();
    }
}

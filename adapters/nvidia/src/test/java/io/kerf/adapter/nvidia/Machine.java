package io.kerf.adapter.nvidia;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.nvml.Nvml;
import io.kerf.nvml.NvmlDevice;
import io.kerf.nvml.NvmlSession;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.assertj.core.api.ThrowableAssertAlternative;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A simulated host, with its driver under {@value #DRIVER_ROOT}, and an adapter for it. */
final class Machine implements AutoCloseable {
    static final String DRIVER_ROOT = "/run/nvidia/driver";
    static final PciAddress FIRST = PciAddress.parse("0000:18:00.0");
    static final PciAddress SECOND = PciAddress.parse("0000:2a:00.0");
    static final PciAddress THIRD = PciAddress.parse("0000:3a:00.0");
    static final PciAddress FOURTH = PciAddress.parse("0000:5d:00.0");

    private static final Path GPUSIM = Path.of(System.getProperty("gpusim.home"), "bin/gpusim");

    final HostPaths paths;
    final Path root;
    final NvidiaAdapter adapter;

    /** The options are those of {@code gpusim init}. */
    Machine(Path host, String options) throws IOException {
        paths = new HostPaths(host, Path.of(DRIVER_ROOT), Path.of(DRIVER_ROOT, "proc"), Path.of(DRIVER_ROOT, "sys"));
        root = Path.of(host + DRIVER_ROOT);
        adapter = new NvidiaAdapter(paths);
        run(List.of(GPUSIM.toString(), "init", root.toString()), options);
    }

    static Slot slot(String profile, int start) {
        return new Slot(ProfileName.of(profile), start);
    }

    static ThrowableAssertAlternative<AdapterException> assertFails(Reason reason, ThrowingCallable call) {
        return assertThatExceptionOfType(AdapterException.class)
                .isThrownBy(call)
                .satisfies(e -> assertThat(e.reason()).as(e.getMessage()).isEqualTo(reason));
    }

    String gpusim(String words) throws IOException {
        return run(List.of(GPUSIM.toString(), "--root", root.toString()), words);
    }

    String nvidiaSmi(String words) throws IOException {
        return run(List.of(root.resolve("usr/bin/nvidia-smi").toString()), words);
    }

    /** The simulator's own account of a GPU. */
    JsonNode status(int gpu) throws IOException {
        return JsonMapper.shared().readTree(gpusim("status")).get("gpus").get(gpu);
    }

    List<Slot> slots(int gpu) throws IOException {
        return status(gpu)
                .get("instances")
                .valueStream()
                .map(instance -> slot(
                        instance.get("profile").asString(),
                        instance.get("start").asInt()))
                .toList();
    }

    /** How often each NVML call was made since the last reset, for those that were. */
    Map<String, Integer> calls() throws IOException {
        Map<String, Integer> calls = new TreeMap<>();
        JsonMapper.shared().readTree(gpusim("calls")).forEachEntry((name, count) -> calls.put(name, count.asInt()));
        calls.values().removeIf(count -> count == 0);
        return calls;
    }

    interface GpuAction {
        void run(NvmlDevice gpu) throws Exception;
    }

    /** Acts on the first GPU as another program would, past the adapter. */
    void withFirstGpu(GpuAction action) throws Exception {
        NvmlSession session =
                new NvmlSession(() -> DriverFiles.under(paths).nvml().local());
        try (Nvml nvml = session.lease()) {
            action.run(nvml.gpu(FIRST.toString()).orElseThrow());
        } finally {
            session.shutdown();
        }
    }

    private static String run(List<String> start, String words) throws IOException {
        List<String> command = new ArrayList<>(start);
        command.addAll(List.of(words.split(" ", -1)));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.onExit().join().exitValue())
                .as("%s printed %s", command, output)
                .isZero();
        return output;
    }

    @Override
    public void close() {
        adapter.disconnect();
    }
}

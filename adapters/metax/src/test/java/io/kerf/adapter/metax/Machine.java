package io.kerf.adapter.metax;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.PciAddress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.assertj.core.api.ThrowableAssertAlternative;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A simulated host, and an adapter for it. */
abstract class Machine {
    static final PciAddress FIRST = PciAddress.parse("0000:40:00.0");
    static final PciAddress SECOND = PciAddress.parse("0000:42:00.0");

    private static final Path GPUSIM = Path.of(System.getProperty("gpusim.home"), "bin/gpusim");

    @TempDir
    Path host;

    MetaxAdapter adapter;

    void boot(String gpus) throws IOException {
        run(List.of(GPUSIM.toString(), "init", host.toString(), "--gpus"), gpus);
        restartAdapter();
    }

    void restartAdapter() {
        if (adapter != null) {
            adapter.disconnect();
        }
        adapter = new MetaxAdapter(host, Path.of("/"), Path.of("/sys"));
    }

    @AfterEach
    void halt() throws IOException {
        gpusim("clear");
        adapter.disconnect();
    }

    void assumeDeviceNodes() {
        assumeTrue(Files.exists(host.resolve("dev/mxcd")), "the simulator may not make device nodes");
    }

    String gpusim(String words) throws IOException {
        return run(List.of(GPUSIM.toString(), "--root", host.toString()), words);
    }

    /** The simulator's own account of a GPU. */
    JsonNode status(int card) throws IOException {
        return JsonMapper.shared().readTree(gpusim("status")).get("metax").get(card);
    }

    int calls(String name) throws IOException {
        return JsonMapper.shared().readTree(gpusim("calls")).required(name).intValue();
    }

    static ThrowableAssertAlternative<AdapterException> assertFails(Reason reason, ThrowingCallable call) {
        return assertThatExceptionOfType(AdapterException.class)
                .isThrownBy(call)
                .satisfies(e -> assertThat(e.reason()).as(e.getMessage()).isEqualTo(reason));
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
}

package io.kerf.adapter.amd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.assertj.core.api.ThrowableAssertAlternative;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** A simulated host, and an adapter for it. */
abstract class AmdMachine {
    static final PciAddress FIRST = PciAddress.parse("0000:40:00.0");
    static final PciAddress SECOND = PciAddress.parse("0000:42:00.0");
    static final ProfileName CPX = ProfileName.of("1g.24gb");

    private static final Path GPUSIM = Path.of(System.getProperty("gpusim.home"), "bin/gpusim");

    @TempDir
    Path host;

    AmdAdapter adapter;
    private boolean mounted;

    void boot(String gpus) throws IOException {
        gpusim("init %s --gpus %s".formatted(host, gpus));
        restartAdapter();
    }

    void restartAdapter() {
        adapter = new AmdAdapter(host, Path.of("/sys"));
    }

    /** Makes the file of the mode act as the kernel's does. */
    void mountKernel() throws IOException {
        mounted = start("kernel mount").onExit().join().exitValue() == 0;
        assumeTrue(mounted, "the simulator's kernel needs root and /dev/fuse");
    }

    @AfterEach
    void halt() throws IOException {
        if (mounted) {
            gpusim("kernel unmount");
        }
    }

    String gpusim(String words) throws IOException {
        Process process = start(words);
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.onExit().join().exitValue())
                .as("%s printed %s", words, output)
                .isZero();
        return output;
    }

    Path file(PciAddress gpu, String name) {
        return host.resolve("sys/bus/pci/devices/%s/%s".formatted(gpu, name));
    }

    Path kfd(String name) {
        return host.resolve("sys/class/kfd/kfd/" + name);
    }

    void delete(PciAddress gpu, String... names) throws IOException {
        for (String name : names) {
            Files.delete(file(gpu, name));
        }
    }

    /** Sets a key in a file of properties of KFD's topology. */
    void setProperty(String file, String key, long value) throws IOException {
        Path path = kfd("topology/nodes/" + file);
        Files.writeString(path, Files.readString(path).replaceAll("(?m)^" + key + " \\d+", key + " " + value));
    }

    static ThrowableAssertAlternative<AdapterException> assertFails(Reason reason, ThrowingCallable call) {
        return assertThatExceptionOfType(AdapterException.class)
                .isThrownBy(call)
                .satisfies(e -> assertThat(e.reason()).as(e.getMessage()).isEqualTo(reason));
    }

    private Process start(String words) throws IOException {
        List<String> command = new ArrayList<>(List.of(GPUSIM.toString(), "--root", host.toString()));
        command.addAll(List.of(words.split(" ", -1)));
        return new ProcessBuilder(command).redirectErrorStream(true).start();
    }
}

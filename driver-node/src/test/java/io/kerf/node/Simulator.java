package io.kerf.node;

import static java.lang.ProcessBuilder.Redirect.INHERIT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** One simulated machine, seen from outside the driver. */
record Simulator(Path root) {
    static Simulator init(Path root, String... options) {
        run(Stream.concat(Stream.of(program(), "init", root.toString()), Stream.of(options)));
        return new Simulator(root);
    }

    String gpusim(String... arguments) {
        return run(Stream.concat(Stream.of(program(), "--root", root.toString()), Stream.of(arguments)));
    }

    /** Has sysfs act on writes. Mounting needs root. */
    void mountKernel() {
        kernel("mount");
    }

    void unmountKernel() {
        kernel("unmount");
    }

    private void kernel(String verb) {
        Stream<String> sudo = new UnixSystem().getUid() == 0 ? Stream.of() : Stream.of("sudo", "-n");
        run(Stream.concat(sudo, Stream.of(program(), "--root", root.toString(), "kernel", verb)));
    }

    String smi(String... arguments) {
        return run(Stream.concat(Stream.of(root.resolve("usr/bin/nvidia-smi").toString()), Stream.of(arguments)));
    }

    JsonNode status() {
        return JsonMapper.shared().readTree(gpusim("status"));
    }

    JsonNode firstGpu() {
        return status().path("gpus").path(0);
    }

    boolean migMode() {
        return firstGpu().path("migCurrent").booleanValue();
    }

    /** The first GPU's instances, such as {@code 1g.10gb at 6}. */
    List<String> instances() {
        return firstGpu()
                .path("instances")
                .valueStream()
                .map(each -> each.path("profile").stringValue() + " at " + each.path("start")
                        + (each.path("computeInstances").isEmpty() ? " (half made)" : ""))
                .toList();
    }

    int calls(String name) {
        return JsonMapper.shared().readTree(gpusim("calls")).required(name).intValue();
    }

    private static String program() {
        return Path.of(requireNonNull(System.getProperty("gpusim.home"), "pass -Dgpusim.home"), "bin/gpusim")
                .toString();
    }

    private static String run(Stream<String> words) {
        List<String> command = words.toList();
        try {
            Process process = new ProcessBuilder(command).redirectError(INHERIT).start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            assertThat(process.onExit().join().exitValue())
                    .as("%s printed %s", command, output)
                    .isZero();
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

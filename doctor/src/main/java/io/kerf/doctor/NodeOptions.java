package io.kerf.doctor;

import io.kerf.api.host.VendorRuntime;
import io.kerf.node.gpu.GpuSelector;
import io.kerf.node.host.GuardSettings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The flags that describe the node. In kerf-node's container, the chart has put their values in the environment. */
final class NodeOptions {
    /** Where both the chart and kubectl debug mount the host. */
    private static final Path IN_A_POD = Path.of("/host");

    @Spec(Spec.Target.MIXEE)
    private CommandSpec command = CommandSpec.create();

    @Option(names = "--host-root", paramLabel = "PATH", description = "Where this process sees the host's root.")
    private Path hostRoot = Files.isDirectory(IN_A_POD.resolve("proc")) ? IN_A_POD : Path.of("/");

    @Option(names = "--driver-root", paramLabel = "PATH", description = "The chart's node.driverRoot.")
    private Path driverRoot = Path.of(variable("KERF_DRIVER_ROOT", "/"));

    @Option(names = "--proc-root", paramLabel = "PATH", description = "The chart's node.procRoot.")
    private Path procRoot = Path.of(variable("KERF_PROC_ROOT", "/proc"));

    @Option(names = "--sys-root", paramLabel = "PATH", description = "The chart's node.sysRoot.")
    private Path sysRoot = Path.of(variable("KERF_SYS_ROOT", "/sys"));

    @Option(names = "--kubelet-dir", paramLabel = "PATH", description = "The chart's node.kubeletDir.")
    private Path kubeletDirectory = Path.of(variable("KERF_KUBELET_DIR", "/var/lib/kubelet"));

    @Option(names = "--cdi-dir", paramLabel = "PATH", description = "The chart's node.cdiDir.")
    private Path cdiDirectory = Path.of(variable("KERF_CDI_DIR", "/var/run/cdi"));

    @Option(names = "--exclude-cards", paramLabel = "CARD,...", description = "The chart's node.excludeCards.")
    private String excluded = variable("KERF_EXCLUDE_CARDS", "");

    @Option(names = "--expect-passthrough", description = "Report a missing IOMMU or vfio-pci module as a problem.")
    private boolean passthrough;

    @Option(names = "--cuda", description = "Also run a small kernel on each GPU and MIG device that no pod has.")
    private boolean cuda;

    @Option(
            names = "--guard-visible-devices",
            arity = "1",
            paramLabel = "BOOLEAN",
            description = "The chart's visibleDevices.guard.")
    private boolean guard = variable("KERF_GUARD_VISIBLE_DEVICES", "true").equals("true");

    @Option(names = "--nri-socket", paramLabel = "PATH", description = "The chart's visibleDevices.nriSocket.")
    private Path nriSocket = Path.of(variable("KERF_NRI_SOCKET", GuardSettings.DEFAULT_NRI_SOCKET.toString()));

    @Option(names = "--timeout", paramLabel = "SECONDS", description = "How long to wait for one call to a driver.")
    private int timeoutSeconds = 20;

    NodeFiles site() {
        if (!Files.isDirectory(hostRoot)) {
            throw refusal("--host-root: %s is not a folder".formatted(hostRoot));
        }
        if (timeoutSeconds < 1) {
            throw refusal("--timeout must be at least 1 second");
        }
        String podUid = variable("POD_UID", "");
        if (cuda && !podUid.isEmpty() && !variable("KERF_DRIVER_ROOT", "").isEmpty()) {
            throw refusal("--cuda could take kerf-node past its memory limit; run helm test, which uses pods");
        }
        return new NodeFiles(
                hostRoot.toAbsolutePath().normalize(),
                driverRoot,
                procRoot,
                sysRoot,
                kubeletDirectory,
                cdiDirectory,
                exclusions(),
                passthrough || variable("KERF_EXPECT_PASSTHROUGH", "").equals("true"),
                podUid,
                cuda,
                Duration.ofSeconds(timeoutSeconds));
    }

    Optional<GuardSettings> guard(VendorRuntime runtime) {
        return guard ? Optional.of(new GuardSettings(runtime, nriSocket, Set.of())) : Optional.empty();
    }

    private List<GpuSelector> exclusions() {
        try {
            return Stream.of(excluded.split(",", -1))
                    .map(String::strip)
                    .filter(entry -> !entry.isEmpty())
                    .map(GpuSelector::parse)
                    .toList();
        } catch (IllegalArgumentException e) {
            throw refusal("--exclude-cards: " + e.getMessage());
        }
    }

    private ParameterException refusal(String message) {
        return new ParameterException(command.commandLine(), message);
    }

    private static String variable(String name, String fallback) {
        return System.getenv().getOrDefault(name, fallback);
    }
}

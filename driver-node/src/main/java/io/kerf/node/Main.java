package io.kerf.node;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.adapter.nvidia.HostPaths;
import io.kerf.adapter.nvidia.NvidiaAdapter;
import io.kerf.adapter.nvidia.mps.KernelMounts;
import io.kerf.adapter.nvidia.mps.MpsDaemons;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.jvm.HeapTrimmer;
import io.kerf.node.adapters.AdapterFeatures;
import io.kerf.node.adapters.SupportedVendors;
import io.kerf.node.gpu.GpuSelector;
import io.kerf.node.host.BootId;
import io.kerf.node.mps.MpsSettings;
import io.kerf.node.state.NodeSettings;
import io.kerf.node.time.Clock;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command line of kerf-node, and the only class that names a vendor. */
@Command(
        name = "kerf-node",
        description = "Reports this node's GPUs and prepares them for claims.",
        showDefaultValues = true,
        sortOptions = false)
public final class Main implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(Main.class);
    private static final Duration PERIOD = Duration.ofSeconds(5);

    /** A driver under load can take 10 s over one call. */
    private static final Duration CALL_TIMEOUT = Duration.ofSeconds(20);

    /** The kubelet gives up after 45 s. */
    private static final Duration CLAIM_TIMEOUT = Duration.ofSeconds(40);

    /** A slow disk must not hold up the start. */
    private static final Duration REHEARSAL_TIMEOUT = Duration.ofSeconds(2);

    @Option(
            names = "--node-name",
            required = true,
            showDefaultValue = CommandLine.Help.Visibility.NEVER,
            description = "The name of this Node.")
    private String node = "";

    @Option(names = "--pod-uid", description = "This pod's UID, so that two instances can overlap in an upgrade.")
    private String podUid = "";

    @Option(names = "--host-root", description = "Where this process sees the host's root.")
    private Path hostRoot = Path.of("/host");

    @Option(names = "--driver-root", description = "The host's path of the GPU driver's files.")
    private Path driverRoot = Path.of("/");

    @Option(names = "--proc-root", description = "The host's path of procfs.")
    private Path procRoot = Path.of("/proc");

    @Option(names = "--sys-root", description = "The host's path of sysfs.")
    private Path sysRoot = Path.of("/sys");

    @Option(names = "--kubelet-dir", description = "The kubelet's folder, at the same path here and on the host.")
    private Path kubeletDirectory = Path.of("/var/lib/kubelet");

    @Option(names = "--cdi-dir", description = "The folder in which the container runtime finds CDI specs.")
    private Path cdiDirectory = Path.of("/var/run/cdi");

    @Option(
            names = "--mps-dir",
            showDefaultValue = CommandLine.Help.Visibility.NEVER,
            description =
                    "The folder shared with kerf-mps, at the same path here and on the host. Without it, MPS is off.")
    private @Nullable Path mpsDirectory;

    @Option(
            names = "--vendors-dir",
            showDefaultValue = CommandLine.Help.Visibility.NEVER,
            description = "Where the ConfigMap gpu-supported-vendors is mounted. Without it, only NVIDIA is served.")
    private @Nullable Path vendorsDirectory;

    @Option(names = "--adapters-dir", description = "The folder in which each adapter serves NAME/adapter.sock.")
    private Path adaptersDirectory = Path.of("/run/kerf/adapters");

    @Option(
            names = "--exclude-card",
            paramLabel = "CARD",
            showDefaultValue = CommandLine.Help.Visibility.NEVER,
            description = "The UUID or PCI address of a GPU to leave alone. May be repeated.")
    private List<String> excluded = new ArrayList<>();

    @Option(names = "--health-port", description = "The port of /healthz and /readyz.")
    private int healthPort = 8081;

    @Option(
            names = "--metrics-port",
            showDefaultValue = CommandLine.Help.Visibility.NEVER,
            description = "The port of /metrics. Without it, no sensor is read.")
    private @Nullable Integer metricsPort;

    @Mixin
    private HostOptions host = new HostOptions();

    @Mixin
    private LayoutOptions layouts = new LayoutOptions();

    @Mixin
    private DevicePluginOptions devicePlugin = new DevicePluginOptions();

    @Option(names = "--help", usageHelp = true, description = "Show this text.")
    boolean help;

    /** It needs no flag, so it runs while they are read. */
    private final Thread rehearsal = WarmUp.rehearse();

    public static void main(String[] args) throws InterruptedException {
        Main main = new Main();
        HeapTrimmer.start();
        int status = new CommandLine(main)
                .setExecutionExceptionHandler((failure, _, _) -> {
                    LOG.error("cannot start: {}", failure.toString());
                    LOG.debug("cannot start", failure);
                    return CommandLine.ExitCode.SOFTWARE;
                })
                .execute(args);
        // Or it would leave its scratch folder behind.
        main.rehearsal.join(REHEARSAL_TIMEOUT);
        System.exit(status);
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        Path sys = Path.of(hostRoot.toString(), sysRoot.toString());
        NodeSettings settings = new NodeSettings(
                node,
                podUid,
                sys,
                Path.of(hostRoot.toString(), procRoot.toString()),
                hostRoot.resolve("dev"),
                Path.of(hostRoot.toString(), procRoot.toString(), BootId.PATH),
                Path.of(hostRoot.toString(), kubeletDirectory.toAbsolutePath().toString(), "pods"),
                kubeletDirectory.toAbsolutePath(),
                cdiDirectory,
                PERIOD,
                CALL_TIMEOUT,
                CLAIM_TIMEOUT,
                Clock.SYSTEM,
                excluded.stream().map(GpuSelector::parse).toList());
        KubernetesClient client = ApiClient.create();
        NodeAgent agent = agent(settings, client);
        ProbeServer probes =
                new ProbeServer(new InetSocketAddress(healthPort), agent.plugin()::whyNotLive, agent::whyNotReady);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            agent.close();
            probes.close();
            client.close();
        }));
        if (metricsPort != null) {
            agent.exporter().serve(new InetSocketAddress(metricsPort));
        }
        rehearsal.join(REHEARSAL_TIMEOUT);
        agent.start();
        agent.warmUp();
        Thread.currentThread().join();
        return CommandLine.ExitCode.OK;
    }

    private NodeAgent agent(NodeSettings settings, KubernetesClient client) throws IOException {
        MpsDaemons mps =
                mpsDirectory == null ? null : new MpsDaemons(mpsDirectory.toAbsolutePath(), new KernelMounts());
        HostPaths paths = new HostPaths(hostRoot, driverRoot, procRoot, sysRoot);
        NvidiaAdapter builtIn = NvidiaAdapter.onNode(paths, mps);
        WarmUp.inBackground(builtIn::findDriverFiles);
        List<Adapter> adapters = vendorsDirectory == null
                ? List.of(builtIn)
                : new SupportedVendors(builtIn, adaptersDirectory, CALL_TIMEOUT).read(vendorsDirectory);
        AdapterFeatures features = new AdapterFeatures(adapters);
        return new NodeAgent(
                settings,
                host.settings(hostRoot, procRoot, features),
                client,
                adapters,
                features.withLayouts().stream()
                        .flatMap(adapter -> layouts.settings(adapter, hostRoot).stream())
                        .toList(),
                devicePlugin.settings(features.withDevicePlugin()),
                Optional.ofNullable(mps)
                        .map(daemons -> new MpsSettings(
                                builtIn.vendor().name(),
                                Objects.requireNonNullElse(client.getNamespace(), "default"),
                                daemons.directory(),
                                () -> features.waitingClients(builtIn.vendor().name()))));
    }
}

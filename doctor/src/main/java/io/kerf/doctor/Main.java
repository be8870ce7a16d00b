package io.kerf.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.kerf.adapter.amd.AmdAdapter;
import io.kerf.adapter.metax.MetaxAdapter;
import io.kerf.adapter.nvidia.HostPaths;
import io.kerf.adapter.nvidia.NvidiaAdapter;
import io.kerf.adapter.nvidia.NvidiaHost;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.Vendor;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.node.host.HostSettings;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command line of the doctor, and its only class that names a vendor. */
@Command(
        name = "doctor",
        description =
                "Checks this host, and prints what Kerf would discover, publish and inject on it. Changes nothing.",
        showDefaultValues = true,
        sortOptions = false,
        exitCodeOnExecutionException = 3,
        exitCodeListHeading = "%nExit status:%n",
        exitCodeList = {"0:No problem was found", "1:A problem was found", "2:Bad usage", "3:The doctor itself failed"})
public final class Main implements Callable<Integer> {
    @Mixin
    private NodeOptions node = new NodeOptions();

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(names = "--help", usageHelp = true, description = "Show this text.")
    boolean help;

    private final PrintWriter out;

    private Main(PrintWriter out) {
        this.out = out;
    }

    public static void main(String[] args) {
        System.setProperty("logback.configurationFile", "io/kerf/doctor/logback.xml");
        // Or JNA would make a folder in the user's home, to unpack its library in.
        System.setProperty("jna.tmpdir", System.getProperty("java.io.tmpdir"));
        var out = new PrintWriter(System.out, true, UTF_8);
        System.exit(new CommandLine(new Main(out)).setExpandAtFiles(false).execute(args));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        Assumptions assumptions = cluster.assumptions(
                new VendorNames(Assumptions.CLASS_NAME, "nvidia", "nvidia.com/gpu", "nvidia.com/mig-", 1));
        NodeFiles site = node.site();
        var paths = new HostPaths(site.hostRoot(), site.driverRoot(), site.procRoot(), site.sysRoot());
        Adapter nvidia = NvidiaAdapter.withoutTrials(paths);
        Adapter metax = new MetaxAdapter(site.hostRoot(), site.driverRoot(), site.sysRoot());
        Adapter amd = new AmdAdapter(site.hostRoot(), site.sysRoot());
        NvidiaHost nvidiaHost = new NvidiaHost(paths);
        var host = new HostSettings(
                site.hostRoot(),
                site.procRoot(),
                site.cdiDirectory(),
                site.passthrough() || assumptions.offersPassthrough(),
                Map.of(
                        nvidia.vendor().name(),
                        nvidia::checkHost,
                        metax.vendor().name(),
                        metax::checkHost,
                        amd.vendor().name(),
                        amd::checkHost),
                node.guard(nvidia.containerRuntime().orElseThrow()));
        Map<Vendor, String> unopened = nvidiaHost
                .effectOfOpening()
                .map(effect -> Map.of(nvidia.vendor(), effect))
                .orElse(Map.of());

        Report report = new Report(out);
        report.title("doctor");
        new NodeInspection(site, host, List.of(nvidia, metax, amd), unopened, assumptions, report).run();
        return report.conclude() ? 0 : 1;
    }
}

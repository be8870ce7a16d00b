package io.kerf.contract.conformance;

import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.contract.conformance.Conformance.Mode;
import io.kerf.contract.conformance.Outcome.Verdict;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line of kerf-conformance. */
@Command(
        name = "kerf-conformance",
        description =
                "Checks an adapter against the contract. Exits with 1 if it fails, and 2 if it could not be checked.",
        sortOptions = false)
public final class Main implements Callable<Integer> {
    private final PrintWriter out;

    @Parameters(paramLabel = "SOCKET", description = "The adapter's unix socket.")
    private Path socket = Path.of("");

    @Option(
            names = "--card",
            paramLabel = "ADDRESS",
            description = "A GPU to check, such as 0000:8f:00.0. May be repeated. Default: all of the vendor's.")
    private List<String> gpus = new ArrayList<>();

    @Option(names = "--sys-root", description = "The sysfs in which to find the vendor's GPUs. Default: /sys.")
    private Path sys = Path.of("/sys");

    @Option(
            names = "--allow-changes",
            description = "Also cut and share each --card, which must be idle, and then put it back.")
    private boolean allowChanges;

    @Option(names = "--help", usageHelp = true, description = "Show this text.")
    boolean help;

    private Main(PrintWriter out) {
        this.out = out;
    }

    public static void main(String[] args) {
        System.exit(execute(new PrintWriter(System.out, true, System.out.charset()), args));
    }

    static int execute(PrintWriter out, String... args) {
        return new CommandLine(new Main(out))
                .setOut(out)
                .setErr(out)
                .setExecutionExceptionHandler((failure, _, _) -> {
                    out.println("error: " + failure.getMessage());
                    return ExitCode.USAGE;
                })
                .execute(args);
    }

    @Override
    public Integer call() {
        List<PciAddress> named = gpus.stream().map(PciAddress::parse).distinct().toList();
        if (allowChanges && named.isEmpty()) {
            throw new IllegalArgumentException("--allow-changes needs a --card for each GPU that may be changed");
        }
        if (Files.notExists(socket)) {
            throw new IllegalArgumentException(socket + " does not exist; is the adapter running?");
        }
        List<Outcome> outcomes = new ArrayList<>();
        new Conformance(socket, allowChanges ? Mode.ALLOW_CHANGES : Mode.READ_ONLY, Conformance.TIMEOUT)
                .run(vendor -> named.isEmpty() ? gpusOf(vendor) : named, outcome -> {
                    outcomes.add(outcome);
                    out.println(outcome);
                });
        out.printf(
                "%d passed, %d failed, %d skipped%n",
                count(outcomes, Verdict.PASS), count(outcomes, Verdict.FAIL), count(outcomes, Verdict.SKIP));
        return outcomes.stream().anyMatch(Outcome::failed) ? ExitCode.SOFTWARE : ExitCode.OK;
    }

    private static long count(List<Outcome> outcomes, Verdict verdict) {
        return outcomes.stream().filter(each -> each.verdict() == verdict).count();
    }

    /** Those that kerf-node would find: the adapter's GPUs, but not their virtual functions. */
    private List<PciAddress> gpusOf(Vendor vendor) {
        List<PciAddress> found = new ArrayList<>();
        try (Stream<Path> devices = Files.list(sys.resolve("bus/pci/devices"))) {
            for (Path device : devices.sorted().toList()) {
                if (id(device, "vendor").equals(vendor.pciId())
                        && vendor.pciFilter().matches(id(device, "device"), id(device, "class"))
                        && Files.notExists(device.resolve("physfn"))) {
                    found.add(PciAddress.parse(String.valueOf(device.getFileName())));
                }
            }
            return found;
        } catch (IOException e) {
            throw new UncheckedIOException("cannot list the GPUs, so give --card or --sys-root: " + e, e);
        }
    }

    private static String id(Path device, String file) throws IOException {
        return Files.readString(device.resolve(file)).strip().replaceFirst("^0x", "");
    }
}

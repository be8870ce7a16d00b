package io.kerf.controller.fleet;

import static io.kerf.controller.fleet.SampleClaims.JSON;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.Fixtures;
import io.kerf.controller.Snapshots;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.DeviceClasses;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.Features.Gate;
import io.kerf.controller.slices.PlannedFleet;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.AllocatedClaim.Binding;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.PartitionableNodes;
import io.kerf.kube.resource.Claim;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Writes what Kerf would publish for a fleet, so that any allocator can be run on it. */
@Command(
        name = "hack/bench slices",
        showDefaultValues = true,
        sortOptions = false,
        description = {
            "Writes what Kerf would publish for nodes of eight H100s, one JSON file for each object:",
            "  resourceslices/    once nothing changes any more",
            "  deviceclasses/     those of the default GPUClass",
            "  allocated-claims/  the claims on the GPUs that are cut or shared",
            "  pending-claims/    one for each DeviceClass, named after it"
        })
final class FleetExport implements Callable<Integer> {
    private static final int GPUS_PER_NODE = 8;
    private static final int MOST_NODES = 5000;
    private static final int OLDEST_MINOR = 34;
    private static final int TAINTS_BY_DEFAULT = 36;
    private static final Pattern VERSION = Pattern.compile("v?1\\.(\\d{1,3})\\.(\\d{1,3})");
    private static final List<String> OFFERS = List.of("Whole", "MIG", "MPS", "TimeSlicing");

    @Spec
    private CommandSpec command;

    @Parameters(paramLabel = "FOLDER", description = "A new or empty folder.")
    private Path folder;

    @Option(
            names = "--kubernetes",
            required = true,
            paramLabel = "VERSION",
            description = "Such as 1.36.3. It has its default feature gates, and those that Kerf's features need.")
    private String version;

    @Option(names = "--nodes", paramLabel = "COUNT", description = "From 1 to " + MOST_NODES + ".")
    private int nodes = 10;

    @Option(
            names = "--offers",
            split = ",",
            paramLabel = "OFFER",
            defaultValue = "Whole,MIG",
            description = "Any of Whole, MIG, MPS and TimeSlicing.")
    private List<String> offers;

    @Option(names = "--cut", paramLabel = "PERCENT", description = "The GPUs that hold one to three MIG devices.")
    private int cutPercent;

    @Option(names = "--shared", paramLabel = "PERCENT", description = "The GPUs that hold one to three shares.")
    private int sharedPercent;

    @Option(names = "--seed", paramLabel = "NUMBER", description = "Picks those GPUs, and what they hold.")
    private long seed = 1;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Prints this.")
    @SuppressWarnings("UnusedVariable") // Picocli acts on it.
    private boolean help;

    public static void main(String... args) {
        System.exit(commandLine().execute(args));
    }

    static CommandLine commandLine() {
        return new CommandLine(new FleetExport()).setExpandAtFiles(false).setParameterExceptionHandler((e, _) -> {
            e.getCommandLine().getErr().println("error: " + e.getMessage());
            return CommandLine.ExitCode.USAGE;
        });
    }

    @Override
    public Integer call() {
        Features features = features();
        checkSizesAndOffers();
        List<Gpu> gpus = IntStream.range(0, nodes * GPUS_PER_NODE)
                .mapToObj(each -> new Fixtures.Card(Fixtures.H100, each % GPUS_PER_NODE)
                        .on("node-%04d".formatted(each / GPUS_PER_NODE + 1))
                        .build())
                .toList();
        Catalog catalog = Fixtures.catalog(features, gpus, Fixtures.gpuClass("gpu", "{offers: %s}".formatted(offers)));
        try {
            createFolders();
            export(gpus, catalog);
        } catch (IOException e) {
            throw cannotWrite(e);
        } catch (UncheckedIOException e) {
            throw cannotWrite(e.getCause());
        }
        return CommandLine.ExitCode.OK;
    }

    private Features features() {
        Matcher parts = VERSION.matcher(version);
        require(parts.matches(), "--kubernetes must be a version such as 1.36.3, not \"%s\"".formatted(version));
        int minor = Integer.parseInt(parts.group(1));
        require(minor >= OLDEST_MINOR, "Kerf needs Kubernetes 1.%d or later, not %s".formatted(OLDEST_MINOR, version));
        Set<Gate> gates = EnumSet.allOf(Gate.class);
        if (minor < TAINTS_BY_DEFAULT) {
            gates.remove(Gate.DEVICE_TAINTS);
        }
        return new Features(minor, Integer.parseInt(parts.group(2)), gates);
    }

    private void checkSizesAndOffers() {
        require(1 <= nodes && nodes <= MOST_NODES, "--nodes must be from 1 to %d, not %d".formatted(MOST_NODES, nodes));
        require(
                !offers.isEmpty() && OFFERS.containsAll(offers),
                "--offers must be some of %s, not %s".formatted(OFFERS, offers));
        require(0 <= cutPercent && cutPercent <= 100, "--cut must be from 0 to 100, not " + cutPercent);
        require(0 <= sharedPercent && sharedPercent <= 100, "--shared must be from 0 to 100, not " + sharedPercent);
        require(cutPercent + sharedPercent <= 100, "--cut and --shared must not add up to more than 100");
        require(cutPercent == 0 || offers.contains("MIG"), "--cut needs MIG in --offers");
        require(
                sharedPercent == 0 || offers.contains("MPS") || offers.contains("TimeSlicing"),
                "--shared needs MPS or TimeSlicing in --offers");
    }

    private void createFolders() throws IOException {
        if (Files.exists(folder)) {
            try (Stream<Path> files = Files.list(folder)) {
                require(files.findAny().isEmpty(), folder + " is not empty");
            }
        }
        for (String kind : List.of("resourceslices", "deviceclasses", "allocated-claims", "pending-claims")) {
            Files.createDirectories(folder.resolve(kind));
        }
    }

    private void export(List<Gpu> gpus, Catalog catalog) {
        var claims = new SampleClaims(catalog, Snapshots.NAMESPACE);
        for (GpuResource resource : catalog.offers()) {
            write("deviceclasses", DeviceClasses.of(resource, catalog.features()));
            write("pending-claims", claims.pending(resource.name(), resource));
        }

        var fleet = new PlannedFleet(gpus, catalog, new SliceFiles());
        var random = new Random(seed);
        List<Gpu> scattered = new ArrayList<>(gpus);
        Collections.shuffle(scattered, random);
        int cut = Math.ceilDiv(gpus.size() * cutPercent, 100);
        int used = Math.min(gpus.size(), cut + Math.ceilDiv(gpus.size() * sharedPercent, 100));
        for (int i = 0; i < used; i++) {
            Predicate<GpuResource> kind = i < cut
                    ? resource -> resource.shape().isPartition() && resource.share() == null
                    : resource -> !resource.shape().isPartition() && resource.share() != null;
            for (int left = 1 + random.nextInt(3); left > 0; left--) {
                allocateOne(fleet, scattered.get(i), kind, claims, random);
            }
        }
        // A GPU is cut while its node has counters, and that decides what it shows once they are gone.
        fleet.force(PartitionableNodes.of(
                scattered.stream().limit(cut).map(Gpu::node).collect(Collectors.toSet())));
        fleet.settle();
        fleet.stopForcing();
        fleet.settle();
    }

    /** Gives a claim a device of the GPU, if any of that kind still fits. */
    private void allocateOne(
            PlannedFleet fleet, Gpu gpu, Predicate<GpuResource> kind, SampleClaims claims, Random random) {
        record Choice(GpuResource resource, DeviceName device) {}
        Catalog catalog = claims.catalog();
        List<Choice> choices = catalog.offers().stream()
                .filter(kind)
                .sorted(Comparator.comparing(GpuResource::name))
                .flatMap(resource -> gpu.potentialDevices(catalog.features()).stream()
                        .filter(device -> resource.shape().matches(gpu, device))
                        .map(device -> new Choice(resource, new DeviceName(device, resource.strategy()))))
                .filter(choice -> fleet.node(gpu.node())
                        .fits(Snapshots.allocated("", Binding.READY, SampleClaims.SHARE_PERCENT, choice.device())
                                .usages()))
                .toList();
        if (!choices.isEmpty()) {
            Choice choice = choices.get(random.nextInt(choices.size()));
            String name = gpu.node() + "-" + fleet.node(gpu.node()).claims().size();
            ResourceClaim claim = claims.allocated(name, choice.resource(), gpu.node(), choice.device());
            write("allocated-claims", claim);
            fleet.allocate(gpu.node(), AllocatedClaim.of(Claim.parse(JSON.asJson(claim))));
        }
    }

    private final class SliceFiles implements PlannedFleet.Listener {
        @Override
        public void written(ResourceSlice slice) {
            write("resourceslices", slice);
        }

        @Override
        public void deleted(String slice) {
            try {
                Files.delete(file("resourceslices", slice));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private void write(String kind, HasMetadata object) {
        try {
            Files.writeString(file(kind, object.getMetadata().getName()), JSON.asJson(object) + "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Path file(String kind, String name) {
        return folder.resolve(kind).resolve(name + ".json");
    }

    private ParameterException cannotWrite(IOException cause) {
        return new ParameterException(command.commandLine(), "cannot write to %s: %s".formatted(folder, cause), cause);
    }

    private void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new ParameterException(command.commandLine(), otherwise);
        }
    }
}

package io.kerf.node.metrics;

import io.kerf.api.adapter.Telemetry;
import io.kerf.api.device.PciAddress;
import io.kerf.api.usage.NodeUsage;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import io.kerf.node.gpu.TelemetrySampler;
import io.kerf.node.kubelet.Assignment;
import io.kerf.node.kubelet.AssignmentLister;
import io.kerf.node.state.GpuReport;
import io.kerf.node.time.Clock;
import io.kerf.node.time.Deadline;
import io.kerf.node.time.Loop;
import io.prometheus.metrics.exporter.httpserver.HTTPServer;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Serves {@code /metrics} and {@code /usage} from what was last heard of the GPUs and from the kubelet. */
public final class Exporter implements AutoCloseable {
    /** Long enough for the kubelet to restart, since every series of a pod would break if it lost its labels. */
    private static final int PERIODS_UNTIL_PODS_ARE_STALE = 18;
    /** The node hears nothing of a pod that joins or leaves a claim which others have too. */
    private static final int PERIODS_BETWEEN_LISTINGS = 6;

    private final String node;
    private final Supplier<List<GpuReport>> gpus;
    private final TelemetrySampler sampler;
    private final AssignmentLister kubelet;
    private final Duration period;
    private final PrometheusRegistry registry = new PrometheusRegistry();
    private final UsageMeter meter;
    private final Timings timings;
    private final Loop listings;
    private volatile Listing listing = new Listing(List.of(), Deadline.after(Duration.ZERO));
    private volatile @Nullable HTTPServer server;

    private List<List<Holder>> listedHolders = List.of();
    private Deadline nextListing = Deadline.after(Duration.ZERO);

    private final Map<PciAddress, Uses> lastUses = new ConcurrentHashMap<>();

    private record Uses(GpuReport gpu, List<Assignment> assignments, List<Use> all) {}

    private record Listing(List<Assignment> assignments, Deadline expiry) {}

    public Exporter(
            String node,
            Supplier<List<GpuReport>> gpus,
            TelemetrySampler sampler,
            AssignmentLister kubelet,
            ContainerLister runtime,
            Path hostProc,
            Duration period) {
        this.node = node;
        this.gpus = gpus;
        this.sampler = sampler;
        this.kubelet = kubelet;
        this.period = period;
        this.meter = new UsageMeter(new ContainerIndex(hostProc, runtime, period, Clock.SYSTEM), period, Clock.SYSTEM);
        this.timings = new Timings(node, registry);
        this.listings = new Loop("tell which pod uses which GPU", period, this::listPods);
        registry.register((MultiCollector) this::collect);
    }

    public Timings timings() {
        return timings;
    }

    /** Starts to read the GPUs and to ask the kubelet. Returns the port. */
    public int serve(InetSocketAddress address) throws IOException {
        HTTPServer started;
        try {
            started = HTTPServer.builder()
                    .inetAddress(address.getAddress())
                    .port(address.getPort())
                    .executorService(Executors.newVirtualThreadPerTaskExecutor())
                    .registry(registry)
                    .defaultHandler(new UsageHandler(this::usage))
                    .buildAndStart();
        } catch (IOException e) {
            throw new IOException(
                    "cannot serve metrics on port %d: %s".formatted(address.getPort(), e.getMessage()), e);
        }
        server = started;
        sampler.turnOn(new SampleListener());
        listings.start();
        return started.getPort();
    }

    /** Asks the kubelet when the holders change, then until it has named a pod for each, and otherwise only now and then. */
    private void listPods() throws IOException {
        List<GpuReport> reports = gpus.get();
        List<List<Holder>> holders =
                reports.stream().map(gpu -> gpu.status().holders()).toList();
        if (holders.equals(listedHolders) && !nextListing.hasPassed()) {
            return;
        }
        List<Assignment> found = holders.stream().allMatch(List::isEmpty) ? List.of() : kubelet.list();
        // An equal list is kept, since the same object is cheaper to compare.
        List<Assignment> before = listing.assignments();
        listing = new Listing(
                found.equals(before) ? before : found,
                Deadline.after(period.multipliedBy(PERIODS_UNTIL_PODS_ARE_STALE)));
        boolean settled = holders.equals(listedHolders)
                && reports.stream()
                        .flatMap(gpu -> uses(gpu).stream())
                        .noneMatch(use -> use.pod().isEmpty());
        nextListing = Deadline.after(settled ? period.multipliedBy(PERIODS_BETWEEN_LISTINGS) : Duration.ZERO);
        listedHolders = holders;
    }

    private List<Assignment> assignments() {
        Listing last = listing;
        return last.expiry().hasPassed() ? List.of() : last.assignments();
    }

    /** Worked out again only when the report or the kubelet's list has changed. */
    private List<Use> uses(GpuReport gpu) {
        List<Assignment> assignments = assignments();
        Uses last = lastUses.get(gpu.address());
        if (last == null || !last.gpu().equals(gpu) || !last.assignments().equals(assignments)) {
            last = new Uses(gpu, assignments, Use.all(gpu, assignments));
            lastUses.put(gpu.address(), last);
        }
        return last.all();
    }

    private final class SampleListener implements TelemetrySampler.Listener {
        /** A driver remembers a whole GPU's work for a few seconds only. A partition's counters span any pause. */
        @Override
        public boolean wantsEveryInspection(PciAddress gpu) {
            return report(gpu)
                    .filter(report -> !report.status().holders().isEmpty())
                    .map(GpuReport::gpu)
                    .filter(answered -> !answered.partitioned())
                    .isPresent();
        }

        @Override
        public void sampled(PciAddress gpu, Optional<TelemetrySampler.Sample> sample) {
            Optional<GpuReport> report = report(gpu);
            if (sample.isPresent() && report.isPresent()) {
                meter.add(report.get(), uses(report.get()), sample.get());
            } else {
                meter.forget(gpu);
            }
        }

        private Optional<GpuReport> report(PciAddress gpu) {
            return gpus.get().stream()
                    .filter(report -> report.address().equals(gpu))
                    .findFirst();
        }
    }

    /** Empty while this instance reports no GPU, as on standby, so that the caller asks the other. */
    private Optional<NodeUsage> usage() {
        sampler.askedForUsage();
        return Optional.of(gpus.get())
                .filter(reports -> !reports.isEmpty())
                .map(reports -> UsageHandler.usage(node, reports, sampler::latest, assignments(), meter::of));
    }

    private MetricSnapshots collect() {
        sampler.scraped();
        return series(node, gpus.get(), sampler::latest, this::uses, meter::of);
    }

    static MetricSnapshots series(
            String node,
            List<GpuReport> gpus,
            Function<PciAddress, Optional<Telemetry>> readings,
            Function<GpuReport, List<Use>> usesOf,
            Function<Use, Measurement> measurements) {
        Families families = new Families();
        for (GpuReport gpu : gpus) {
            List<Use> uses = usesOf.apply(gpu);
            Optional<Telemetry> telemetry = readings.apply(gpu.address());
            boolean fresh = telemetry.isPresent() && gpu.gpu() != null;
            new KerfSeries(node, gpu, families).add(uses, fresh, fresh ? measurements : _ -> Measurement.NONE);
            telemetry.ifPresent(new DcgmSeries(node, gpu, uses, families)::add);
        }
        return families.snapshots();
    }

    @Override
    public void close() {
        listings.close();
        HTTPServer started = server;
        if (started != null) {
            started.close();
        }
    }
}

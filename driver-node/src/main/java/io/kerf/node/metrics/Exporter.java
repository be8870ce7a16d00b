package io.kerf.node.metrics;

import io.kerf.api.adapter.Telemetry;
import io.kerf.api.device.PciAddress;
import io.kerf.node.gpu.TelemetrySampler;
import io.kerf.node.kubelet.Assignment;
import io.kerf.node.kubelet.AssignmentLister;
import io.kerf.node.state.GpuReport;
import io.kerf.node.time.Deadline;
import io.kerf.node.time.Loop;
import io.prometheus.metrics.exporter.httpserver.HTTPServer;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Serves {@code /metrics} from what was last heard of the GPUs and from the kubelet. */
public final class Exporter implements AutoCloseable {
    /** Long enough for the kubelet to restart, since every series of a pod would break if it lost its labels. */
    private static final int PERIODS_UNTIL_PODS_ARE_STALE = 12;

    private final String node;
    private final Supplier<List<GpuReport>> gpus;
    private final TelemetrySampler sampler;
    private final AssignmentLister kubelet;
    private final Duration period;
    private final PrometheusRegistry registry = new PrometheusRegistry();
    private final Timings timings;
    private final Loop listings;
    private volatile Listing listing = new Listing(List.of(), Deadline.after(Duration.ZERO));
    private volatile @Nullable HTTPServer server;

    private record Listing(List<Assignment> assignments, Deadline expiry) {}

    public Exporter(
            String node,
            Supplier<List<GpuReport>> gpus,
            TelemetrySampler sampler,
            AssignmentLister kubelet,
            Duration period) {
        this.node = node;
        this.gpus = gpus;
        this.sampler = sampler;
        this.kubelet = kubelet;
        this.period = period;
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
                    .registry(registry)
                    .buildAndStart();
        } catch (IOException e) {
            throw new IOException(
                    "cannot serve metrics on port %d: %s".formatted(address.getPort(), e.getMessage()), e);
        }
        server = started;
        sampler.turnOn();
        listings.start();
        return started.getPort();
    }

    private void listPods() throws IOException {
        boolean held =
                gpus.get().stream().anyMatch(gpu -> !gpu.status().holders().isEmpty());
        listing = new Listing(
                held ? kubelet.list() : List.of(), Deadline.after(period.multipliedBy(PERIODS_UNTIL_PODS_ARE_STALE)));
    }

    private MetricSnapshots collect() {
        sampler.scraped();
        Listing last = listing;
        List<Assignment> assignments = last.expiry().hasPassed() ? List.of() : last.assignments();
        return series(node, gpus.get(), sampler::latest, assignments);
    }

    static MetricSnapshots series(
            String node,
            List<GpuReport> gpus,
            Function<PciAddress, Optional<Telemetry>> readings,
            List<Assignment> assignments) {
        Families families = new Families();
        for (GpuReport gpu : gpus) {
            List<Use> uses = Use.all(gpu, assignments);
            Optional<Telemetry> telemetry = readings.apply(gpu.address());
            new KerfSeries(node, gpu, families).add(uses, telemetry.isPresent());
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

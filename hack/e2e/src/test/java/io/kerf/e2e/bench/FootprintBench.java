package io.kerf.e2e.bench;

import static io.kerf.e2e.bench.Scorecard.amount;
import static io.kerf.e2e.harness.Waiting.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Hardware;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Manifests;
import io.kerf.e2e.harness.Namespace;
import io.kerf.e2e.harness.OnCluster;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What kerf-node costs with eight GPUs and 56 running pods, each on a partition. */
@OnCluster("--gpus h100:8 --untuned")
class FootprintBench {
    private static final int PODS = Integer.getInteger("footprint.pods", 56);
    private static final int SETTLE_SECONDS = Integer.getInteger("footprint.settle", 60);
    /** Long enough for each claim to be audited once. */
    private static final int IDLE_SECONDS = Integer.getInteger("footprint.idle", 310);

    private static final int RESTARTS = Integer.getInteger("footprint.restarts", 5);
    private static final int SCRAPE_SECONDS = 30;

    private final Scorecard card = new Scorecard("kerf-node with 8 GPUs and %d claims".formatted(PODS));
    private Cluster cluster;

    @Test
    void aFullNode(Cluster cluster, Namespace namespace, Hardware hardware) throws InterruptedException {
        this.cluster = cluster;
        cluster.awaitDeviceClass("gpu-1g10gb");
        namespace.apply(IntStream.range(0, PODS)
                .mapToObj(i -> Manifests.pod("pod-" + i, "gpu-1g10gb", 1))
                .collect(joining("---\n")));
        IntStream.range(0, PODS).forEach(i -> namespace.awaitRunning("pod-" + i));
        assertThat(hardware.partitions()).hasSize(PODS);

        rest();
        restart();
        assertThat(hardware.partitions()).hasSize(PODS);
        card.print();
    }

    private void rest() throws InterruptedException {
        Footprint process = Footprint.ofKerfNode(cluster);
        idle(SETTLE_SECONDS);
        CpuShares threads = CpuShares.ofThreads(process);
        double before = process.cpuSeconds();
        long start = System.nanoTime();
        idle(IDLE_SECONDS);
        double percent = 100 * (process.cpuSeconds() - before) / ((System.nanoTime() - start) / 1e9);
        double resident = process.mebibytes("VmRSS");
        System.out.println("CPU while idle: " + CpuShares.ofThreads(process).since(threads));

        card.judge("Resident", amount(resident, "MiB"), "", "120 MiB", resident <= 120);
        card.note("Of that, anonymous", amount(process.mebibytes("RssAnon"), "MiB"), "");
        card.note("Of that, backed by files", amount(process.mebibytes("RssFile"), "MiB"), "");
        card.note("The AOT cache", amount(process.mappedMiB(".*/node\\.aot"), "MiB"), "");
        // Nothing else lies in the first 4 GiB.
        card.note("The heap", amount(process.mappedMiB("\\p{XDigit}{8}-.*"), "MiB"), "");
        card.note("The JVM's library", amount(process.mappedMiB(".*/libjvm\\.so"), "MiB"), "");
        card.note("Compiled code", amount(process.mappedMiB("\\S+ rwxp .*"), "MiB"), "");
        card.note("Most resident so far", amount(process.peakMiB(), "MiB"), "");
        card.judge("Idle, of one core", amount(percent, "%"), "", "0.7 %", percent <= 0.7);
    }

    /** With the kubelet's probes, and scrapes at Prometheus's usual pace. */
    private void idle(int seconds) throws InterruptedException {
        String metrics = "/api/v1/namespaces/kerf/pods/%s:9400/proxy/metrics".formatted(pod());
        for (int left = seconds; left > 0; left -= SCRAPE_SECONDS) {
            assertThat(cluster.rest().text(metrics)).contains("DCGM_FI_DEV_GPU_TEMP");
            Thread.sleep(Duration.ofSeconds(Math.min(left, SCRAPE_SECONDS)));
        }
    }

    private void restart() throws InterruptedException {
        List<Double> offered = new ArrayList<>();
        List<Double> registered = new ArrayList<>();
        for (int i = 0; i < RESTARTS; i++) {
            cluster.kerf().kubectl("delete", "pod", pod());
            // Looking for the new one would take a core from it.
            Thread.sleep(Duration.ofSeconds(4));
            eventually(() -> assertThat(cluster.kerf().logs(pod(), "node")).contains("registered with the kubelet"));
            Instant started = Footprint.ofKerfNode(cluster).started();
            offered.add(seconds(started, socketMade()));
            registered.add(seconds(started, logged("registered with the kubelet")));
        }
        double median = Samples.of(registered).median();
        card.note("From its start to its socket", amount(Samples.of(offered).median(), "s"), "");
        card.judge("From its start to registered", amount(median, "s"), "", "1.5 s", median <= 1.5);
    }

    private Instant socketMade() {
        String time = cluster.exec("find", "/var/lib/kubelet/plugins_registry", "-type", "s", "-printf", "%T@")
                .out();
        return Instant.ofEpochMilli((long) (Double.parseDouble(time) * 1000));
    }

    private Instant logged(String text) {
        return cluster.kerf()
                .logs(pod(), "node")
                .lines()
                .filter(line -> line.contains(text))
                .map(line -> Instant.parse(line.substring(0, line.indexOf(' '))))
                .findFirst()
                .orElseThrow();
    }

    private String pod() {
        var pods = cluster.kerf().list("pods", "-l", "app.kubernetes.io/name=kerf-node");
        assertThat(pods).hasSize(1);
        return Kubectl.nameOf(pods.getFirst());
    }

    private static double seconds(Instant from, Instant to) {
        return Duration.between(from, to).toMillis() / 1000.0;
    }
}

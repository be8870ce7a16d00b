package io.kerf.node.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.kerf.api.Names;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Measure;
import io.kerf.api.adapter.Readings;
import io.kerf.api.adapter.Telemetry;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.api.state.Owner;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.NodeInfo;
import io.kerf.node.FakeAdapter;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.checkpoint.CheckpointSnapshot;
import io.kerf.node.checkpoint.PreparedDevice;
import io.kerf.node.kubelet.Assignment;
import io.kerf.node.state.GpuReport;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SeriesTest {
    private static final PciAddress GPU = PciAddress.parse("0000:8f:00.0");
    private static final String WHOLE = "gpu-0000-8f-00-0";
    private static final String LARGE = "mig-0000-8f-00-0-3g40gb-at4";
    private static final String SMALL = "mig-0000-8f-00-0-1g10gb-at0";
    private static final double MIB = 1 << 20;

    private final List<Checkpoint> records = new ArrayList<>();
    private final List<Assignment> assignments = new ArrayList<>();
    private final List<Partition> partitions = new ArrayList<>();
    private final Map<String, Readings> ofPartitions = new HashMap<>();
    private final Map<Measure, Double> ofCard =
            new EnumMap<>(Map.of(Measure.POWER_WATTS, 400.0, Measure.MEMORY_USED_BYTES, 3000 * MIB));

    @Test
    void aPartitionHasDcgmExportersLabels() throws IOException {
        cut(LARGE, 3000);
        claim("team", "train-gpu", LARGE, 100, "train/main");

        assertThat(scrape().series("DCGM_FI_DEV_FB_USED"))
                .singleElement()
                .satisfies(series -> assertThat(series.labels())
                        .containsOnly(
                                entry("Hostname", "node-1"),
                                entry("hostname", "node-1"),
                                entry("gpu", "3"),
                                entry("UUID", "GPU-1"),
                                entry("pci_bus_id", "00000000:8F:00.0"),
                                entry("device", "acme5"),
                                entry("modelName", "ACME Big 80GB"),
                                entry("DCGM_FI_DRIVER_VERSION", "1.0"),
                                entry("GPU_I_PROFILE", "3g.40gb"),
                                entry("GPU_I_ID", "1"),
                                entry("partition", "3g.40gb at 4"),
                                entry("namespace", "team"),
                                entry("pod", "train"),
                                entry("container", "main"),
                                entry("dra_claim_name", "train-gpu"),
                                entry("dra_claim_namespace", "team"),
                                entry("dra_driver_name", "gpu.deckhouse.io"),
                                entry("dra_pool_name", Names.pool("node-1")),
                                entry("dra_device_name", LARGE),
                                entry("dra_mig_profile", "3g.40gb"),
                                entry("dra_mig_device_uuid", "MIG-" + LARGE)));
    }

    @Test
    void whatACardMeasuresIsServedOnceAndForNoPartitionsPod() throws IOException {
        cut(LARGE, 1000);
        cut(SMALL, 2000);
        claim("team", "a", LARGE, 100, "a/main");

        Scrape scrape = scrape();

        assertThat(scrape.values("DCGM_FI_DEV_FB_USED")).containsExactlyInAnyOrder(1000.0, 2000.0);
        assertThat(scrape.series("DCGM_FI_DEV_POWER_USAGE"))
                .singleElement()
                .satisfies(series -> assertThat(series.labels()).doesNotContainKeys("pod", "partition"));
        assertThat(scrape.values("kerf_workload_gpus")).containsExactly(0.5);
        assertThat(scrape.values("kerf_workload_memory_bytes")).containsExactly(40448 * MIB);
    }

    @Test
    void aSharedDeviceKeepsTheLabelsOnWhichItsUsersAgree() throws IOException {
        claim("team", "a", WHOLE + "-mps", 30, "a/one", "a/two");
        assertThat(labelsOfPower())
                .containsEntry("pod", "a")
                .containsEntry("dra_claim_name", "a")
                .doesNotContainKey("container");
        assertThat(scrape().values("kerf_workload_gpus", "sharing=\"MPS\"")).containsExactly(0.15, 0.15);

        claim("team", "b", WHOLE + "-mps", 20, "b/one");
        assertThat(labelsOfPower()).containsEntry("namespace", "team").doesNotContainKeys("pod", "dra_claim_name");
    }

    @Test
    void namesakesInTwoNamespacesAreNotTakenForOnePod() throws IOException {
        claim("team", "a", WHOLE + "-ts", 30, "a/main");
        claim("other", "a", WHOLE + "-ts", 20, "a/main");

        assertThat(labelsOfPower()).doesNotContainKeys("namespace", "pod", "container", "dra_claim_name");
        assertThat(scrape().values("kerf_workload_gpus", "namespace=\"other\"")).containsExactly(0.2);
    }

    @Test
    void theDevicePluginsDevicesAreMatchedByPodAndId() throws IOException {
        cut(LARGE, 1000);
        cut(SMALL, 2000);
        lease("web", "large", LARGE, 100, "MIG-" + LARGE);
        lease("web", "small", SMALL + "-ts", 0, "MIG-" + SMALL + "::0");
        lease("batch", "main", SMALL + "-ts", 0, "MIG-" + SMALL + "::3");

        Scrape scrape = scrape();

        assertThat(scrape.values("DCGM_FI_DEV_FB_USED", "pod=\"web\"", "container=\"large\""))
                .containsExactly(1000.0);
        assertThat(scrape.values("kerf_workload_gpus", "container=\"small\"")).containsExactly(1.0 / 16);
        assertThat(scrape.values("kerf_workload_gpus", "pod=\"batch\"", "claim=\"\""))
                .containsExactly(1.0 / 16);
        assertThat(scrape.text()).doesNotContain("dra_");
    }

    @Test
    void noMixOfSharesPartitionsAndContainersCountsACardTwice() throws IOException {
        Random random = new Random(7);
        for (int round = 0; round < 100; round++) {
            List.of(records, assignments, partitions).forEach(List::clear);
            ofPartitions.clear();
            double held;
            if (random.nextBoolean()) {
                held = shareOut(WHOLE, random);
            } else {
                cut(LARGE, 1000);
                cut(SMALL, 2000);
                held = shareOut(LARGE, random) / 2 + shareOut(SMALL, random) / 8;
            }

            Scrape scrape = scrape();

            assertThat(scrape.sum("DCGM_FI_DEV_FB_USED")).as(scrape.text()).isEqualTo(3000);
            assertThat(scrape.sum("DCGM_FI_DEV_POWER_USAGE")).as(scrape.text()).isEqualTo(400);
            assertThat(scrape.sum("kerf_workload_gpus")).as(scrape.text()).isCloseTo(held, within(1e-9));
        }
    }

    /** Claims may be namesakes, and have any number of containers. Returns the part of the device that they hold. */
    private double shareOut(String device, Random random) {
        int left = 100;
        while (left > 0 && random.nextInt(5) > 0) {
            int percent = 1 + random.nextInt(left);
            String[] containers = random.ints(random.nextInt(4), 0, 6)
                    .mapToObj(n -> "pod-%d/c%d".formatted(n / 2, n % 2))
                    .toArray(String[]::new);
            claim("team", "claim-" + random.nextInt(3), device + "-mps", percent, containers);
            left -= percent;
        }
        return (100 - left) / 100.0;
    }

    @Test
    void aReadingThatIsNoNumberIsAbsent() throws IOException {
        ofCard.put(Measure.POWER_WATTS, Double.NaN);

        assertThat(scrape().text()).contains("FB_USED").doesNotContain("POWER_USAGE", "GPU_UTIL");
    }

    @Test
    void everyMeasureIsServedUnderAnUnchangedNameThatTheManualLists() throws IOException {
        for (Measure measure : Measure.values()) {
            ofCard.put(measure, 50.0);
        }
        cut(LARGE, 1000);
        claim("team", "a", LARGE, 100, "a/main");
        Scrape scrape = scrape();

        assertThat(Measure.values())
                .allSatisfy(measure -> assertThat(
                                scrape.series(DcgmField.of(measure).family().name()))
                        .hasSize(1));
        assertThat(scrape.values("DCGM_FI_PROF_GR_ENGINE_ACTIVE")).containsExactly(0.5);
        assertThat(Files.readString(Path.of("../docs/operate/metrics.md")))
                .contains(scrape.text()
                        .lines()
                        .filter(line -> !line.startsWith("#"))
                        .map(line -> "`" + line.substring(0, line.indexOf('{')) + "`")
                        .toList());
    }

    @Test
    void twoReplicasInOneContainerAreMeasuredOnce() throws IOException {
        lease("a", "main", WHOLE + "-ts", 0, "GPU-1::0");
        lease("a", "main", WHOLE + "-ts", 0, "GPU-1::1");

        assertThat(scrape().values("kerf_workload_gpus")).containsExactly(1.0);
        assertThat(scrape().values("kerf_workload_utilization_ratio")).containsExactly(0.5);
    }

    private Map<String, String> labelsOfPower() throws IOException {
        List<Scrape.Series> series = scrape().series("DCGM_FI_DEV_POWER_USAGE");
        assertThat(series).hasSize(1);
        return series.getFirst().labels();
    }

    /** The partition also repeats the GPU's power, as a careless adapter might. */
    private void cut(String device, int usedMiB) {
        partitions.add(new Partition(DeviceId.of(device).slot(), "MIG-" + device));
        ofPartitions.put(
                "MIG-" + device,
                new Readings(
                        partitions.size(),
                        Map.of(Measure.MEMORY_USED_BYTES, usedMiB * MIB, Measure.POWER_WATTS, 400.0)));
    }

    /** Each container is written {@code pod/container}. */
    private void claim(String namespace, String name, String device, int percent, String... containers) {
        prepared(new Owner.Claim(namespace, name, "uid-" + records.size()), device, percent);
        for (String container : containers) {
            String[] parts = container.split("/", 2);
            assignments.add(new Assignment(namespace, parts[0], parts[1], new Assignment.FromClaim(name, device)));
        }
    }

    private void lease(String pod, String container, String device, int percent, String id) {
        prepared(new Owner.PluginDevice("team", pod, "plugin-" + records.size()), device, percent);
        assignments.add(new Assignment("team", pod, container, new Assignment.FromPlugin("acme.com/gpu", id)));
    }

    private void prepared(Owner claim, String device, int percent) {
        PreparedDevice prepared =
                PreparedDevice.of(DeviceName.of(device), false, false, percent, PreparedDevice.Mps.NONE);
        records.add(new Checkpoint(claim, List.of(), List.of(prepared), Checkpoint.Phase.PREPARED));
    }

    private Scrape scrape() throws IOException {
        Card gpu = new Card("GPU-1", "1.0", FakeAdapter.CAPABILITIES, "0", !partitions.isEmpty(), null, partitions);
        PciInfo pci = new PciInfo(GPU, "0302", "1234", "0001", 0, "");
        var status = new PhysicalGPUStatus(new NodeInfo("node-1"), pci, gpu.capabilities(), null, List.of(), List.of());
        Telemetry telemetry = new Telemetry("acme5", new Readings(3, ofCard), ofPartitions);
        List<GpuReport> reports = List.of(new GpuReport("acme", status, gpu, null, new CheckpointSnapshot(records)));
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        PrometheusTextFormatWriter.create()
                .write(
                        text,
                        Exporter.series(
                                "node-1",
                                reports,
                                _ -> Optional.of(telemetry),
                                each -> Use.all(each, assignments),
                                _ -> new Measurement("uid", 1L, 0.5, null)));
        return new Scrape(text.toString(UTF_8));
    }
}

package io.kerf.node.metrics;

import static java.util.Objects.requireNonNullElse;

import io.kerf.api.Names;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Measure;
import io.kerf.api.adapter.Readings;
import io.kerf.api.adapter.Telemetry;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.node.state.GpuReport;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One GPU's telemetry, with dcgm-exporter's labels.
 *
 * <p>Each reading is one series, so that sums are right. What partitions measure for themselves is not served for their
 * GPU as well, and what the GPU measures is not repeated for each partition or each share.
 */
final class DcgmSeries {
    private final String node;
    private final GpuReport report;
    private final List<Use> uses;
    private final Families families;

    DcgmSeries(String node, GpuReport report, List<Use> uses, Families families) {
        this.node = node;
        this.report = report;
        this.uses = uses;
        this.families = families;
    }

    void add(Telemetry telemetry) {
        Card gpu = report.gpu();
        if (gpu == null) {
            return;
        }
        Labels ofCard = gpuLabels(gpu, telemetry);
        Set<Measure> divided = EnumSet.noneOf(Measure.class);
        for (Partition partition : gpu.partitions()) {
            Readings readings =
                    partition.uuid() == null ? null : telemetry.partitions().get(partition.uuid());
            if (readings != null) {
                add(ofCard.merge(partitionLabels(partition, readings)), readings, DcgmSeries::isDivisible);
                readings.values().keySet().stream()
                        .filter(DcgmSeries::isDivisible)
                        .forEach(divided::add);
            }
        }
        add(ofCard.merge(userLabels(null)), telemetry.card(), measure -> !divided.contains(measure));
    }

    private static boolean isDivisible(Measure measure) {
        return DcgmField.of(measure).divisible();
    }

    private void add(Labels labels, Readings readings, Predicate<Measure> wanted) {
        readings.values().forEach((measure, value) -> {
            if (wanted.test(measure) && Double.isFinite(value)) {
                DcgmField field = DcgmField.of(measure);
                families.add(field.family(), labels, value / field.divisor());
            }
        });
    }

    /** Later releases of dcgm-exporter spell the host's label in lower case. */
    private Labels gpuLabels(Card gpu, Telemetry telemetry) {
        return Labels.builder()
                .label("Hostname", node)
                .label("hostname", node)
                .label("gpu", Objects.toString(telemetry.card().index(), ""))
                .label("UUID", gpu.uuid())
                .label("pci_bus_id", busId(report.address()))
                .label("device", requireNonNullElse(telemetry.deviceFile(), ""))
                .label("modelName", gpu.capabilities().productName())
                .label("DCGM_FI_DRIVER_VERSION", gpu.driverVersion())
                .build();
    }

    static String busId(PciAddress gpu) {
        return "%08X:%02X:%02X.%X".formatted(gpu.domain(), gpu.bus(), gpu.device(), gpu.function());
    }

    private Labels partitionLabels(Partition partition, Readings readings) {
        Slot slot = partition.slot();
        Labels labels = userLabels(slot)
                .add("GPU_I_PROFILE", slot.profile().toString())
                .add("GPU_I_ID", Objects.toString(readings.index(), ""))
                .add("partition", slot.toString());
        return labels.contains("dra_driver_name")
                ? labels.add("dra_mig_profile", slot.profile().toString())
                        .add("dra_mig_device_uuid", requireNonNullElse(partition.uuid(), ""))
                : labels;
    }

    /**
     * A label has a value only if all users of the hardware agree on it. The first three are there even when empty, so
     * that a Prometheus which honours labels does not fill them in with kerf-node's own.
     */
    private Labels userLabels(@Nullable Slot slot) {
        List<Use> users = uses.stream()
                .filter(use -> Objects.equals(use.device().hardware().slot(), slot))
                .toList();
        String namespace = common(users, Use::namespace);
        String pod = namespace.isEmpty() ? "" : common(users, Use::pod);
        String container = pod.isEmpty() ? "" : common(users, Use::container);
        Labels labels = Labels.of("namespace", namespace, "pod", pod, "container", container);
        if (users.stream().allMatch(use -> use.claim().isEmpty())) {
            return labels;
        }
        return labels.add("dra_driver_name", Names.DRIVER)
                .add("dra_pool_name", Names.pool(node))
                .add("dra_device_name", common(users, use -> use.device().toString()))
                .add("dra_claim_namespace", namespace)
                .add("dra_claim_name", namespace.isEmpty() ? "" : common(users, Use::claim));
    }

    private static String common(List<Use> users, Function<Use, String> label) {
        List<String> values = users.stream().map(label).distinct().toList();
        return values.size() == 1 ? values.getFirst() : "";
    }
}

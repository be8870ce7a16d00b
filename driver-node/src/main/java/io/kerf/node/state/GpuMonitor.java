package io.kerf.node.state;

import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.api.host.Finding;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.node.cluster.NodeWatch;
import io.kerf.node.cluster.Watch;
import io.kerf.node.host.HostChecks;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Polls one GPU, keeps its report in the node's state true, and logs when its conditions change. */
final class GpuMonitor {
    private static final Logger LOG = LoggerFactory.getLogger(GpuMonitor.class);

    private final PciInfo pci;
    private final Vendor vendor;
    private final NodeWatch node;
    private final GpuObserver observer;
    private final HostChecks host;
    private final NodeState state;
    private final Watch<PhysicalGPU> objects;
    private String logged = "";
    private @Nullable Built last;

    /** A report, and what it was made of. */
    private record Built(GpuObserver.Snapshot snapshot, List<Finding> findings, GpuReport report) {}

    GpuMonitor(
            PciInfo pci,
            Vendor vendor,
            NodeWatch node,
            GpuObserver observer,
            HostChecks host,
            NodeState state,
            Watch<PhysicalGPU> objects) {
        this.pci = pci;
        this.vendor = vendor;
        this.node = node;
        this.observer = observer;
        this.host = host;
        this.state = state;
        this.objects = objects;
    }

    void poll() throws IOException, TimeoutException {
        PciAddress address = pci.address();
        if (!state.isActive()) {
            observer.standBy(address, node.management(vendor));
            return;
        }
        GpuObserver.Snapshot observe =
                observer.observe(address, node.managementOrAssumed(vendor)).orElse(null);
        if (observe == null) {
            state.withdraw(address);
            return;
        }
        GpuObservation seen = observe.observation();
        List<Finding> findings = HostCondition.appliesTo(seen) ? host.of(vendor, address) : List.of();
        if (last != null
                && last.snapshot().equals(observe)
                && last.findings().equals(findings)
                && state.report(address).equals(Optional.of(last.report()))) {
            return;
        }
        PhysicalGPUStatus earlier = earlierStatus().orElse(null);
        Instant now = Instant.now();
        PhysicalGPUStatus status = HostCondition.add(
                GpuStatusBuilder.next(node.name(), pci, seen, observe.checkpoints(), earlier, now),
                findings,
                earlier,
                now);
        Card gpu = seen instanceof GpuObservation.Answered answered ? answered.gpu() : null;
        log(status);
        var report = new GpuReport(vendor.name(), status, gpu, seen.finding().orElse(null), observe.checkpoints());
        state.publish(report);
        last = new Built(observe, findings, report);
    }

    /** What an earlier instance has published stands for a GPU that cannot answer. */
    private Optional<PhysicalGPUStatus> earlierStatus() {
        return state.report(pci.address())
                .map(GpuReport::status)
                .or(() -> objects.get(PhysicalGPU.name(node.name(), pci.address()))
                        .map(PhysicalGPU::getStatus));
    }

    private void log(PhysicalGPUStatus status) {
        String faults = status.conditions().stream()
                .filter(condition -> "False".equals(condition.getStatus()))
                .map(condition -> "not " + condition.getType() + ": " + condition.getMessage())
                .collect(Collectors.joining("; "));
        String summary = faults.isEmpty() ? "ready" : faults;
        if (!summary.equals(logged)) {
            LOG.info("GPU {} is {}", pci.address(), summary);
            logged = summary;
        }
    }
}

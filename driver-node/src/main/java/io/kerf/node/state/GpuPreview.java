package io.kerf.node.state;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.api.host.Finding;
import io.kerf.kube.v1alpha1.ConditionReason;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.node.gpu.ExcludedGpus;
import io.kerf.node.gpu.Passthrough;
import io.kerf.node.gpu.ReadOnlyGpu;
import io.kerf.node.gpu.VfioState;
import io.kerf.node.host.HostChecks;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The status that a GPU would get, worked out with no API server and no write.
 *
 * @param state loaded, and not active
 * @param unopened the vendors whose drivers are not to be opened, each with the reason
 */
public record GpuPreview(
        String node,
        NodeState state,
        ExcludedGpus exclusions,
        Passthrough passthrough,
        HostChecks host,
        Map<Vendor, String> unopened) {

    /** The GPU is absent if it was not asked, or did not answer. */
    public record Result(PhysicalGPUStatus status, @Nullable Card gpu) {}

    public Result of(PciInfo pci, ReadOnlyGpu gpu) {
        GpuObservation seen = observe(pci.address(), gpu);
        List<Finding> findings = HostCondition.appliesTo(seen) ? host.of(gpu.vendor(), pci.address()) : List.of();
        Instant now = Instant.now();
        PhysicalGPUStatus status = HostCondition.add(
                GpuStatusBuilder.next(node, pci, seen, state.checkpoints(), null, now), findings, null, now);
        return new Result(status, seen instanceof GpuObservation.Answered answered ? answered.gpu() : null);
    }

    private GpuObservation observe(PciAddress address, ReadOnlyGpu gpu) {
        try {
            Optional<GpuObservation> unasked = excluded(address);
            if (unasked.isEmpty()) {
                unasked = gpu.read("read its binding", () -> absent(address));
            }
            return unasked.isPresent() ? unasked.get() : ask(address, gpu);
        } catch (AdapterException e) {
            return new GpuObservation.Failed(e.reason(), String.valueOf(e.getMessage()));
        }
    }

    private Optional<GpuObservation> absent(PciAddress address) throws IOException {
        Optional<VfioState> absence = passthrough.absence(address, state.checkpoints());
        return absence.isEmpty()
                ? Optional.empty()
                : Optional.of(GpuObserver.describe(address, absence.get(), passthrough));
    }

    private GpuObservation ask(PciAddress address, ReadOnlyGpu gpu) throws AdapterException {
        String objection = unopened.get(gpu.vendor());
        if (objection != null) {
            return new GpuObservation.Failed(
                    AdapterException.Reason.DRIVER_UNAVAILABLE, "the driver was not asked: " + objection);
        }
        Card answer = gpu.inspect();
        exclusions.identify(address, answer.uuid());
        Optional<GpuObservation> excluded = excluded(address);
        return excluded.isPresent()
                ? excluded.get()
                : new GpuObservation.Answered(
                        answer, state.health().recall(address, answer, gpu.diagnose()), Optional.empty(), false);
    }

    private Optional<GpuObservation> excluded(PciAddress address) {
        return exclusions.whyExcluded(address).map(why -> new GpuObservation.Unmanaged(ConditionReason.EXCLUDED, why));
    }
}

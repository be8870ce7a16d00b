package io.kerf.node.inventory;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.api.host.Finding;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.node.hardware.Exclusions;
import io.kerf.node.hardware.Onlooker;
import io.kerf.node.health.Examiner;
import io.kerf.node.host.HostChecks;
import io.kerf.node.records.Ledger;
import io.kerf.node.vfio.Absence;
import io.kerf.node.vfio.Passthrough;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The PhysicalGPU that a GPU would get, worked out with no API server and no write.
 *
 * @param unopened the vendors whose drivers are not to be opened, each with the reason
 */
public record Preview(
        String node,
        Ledger ledger,
        Exclusions exclusions,
        Examiner examiner,
        Passthrough passthrough,
        HostChecks host,
        Map<Vendor, String> unopened) {

    /** The GPU is absent if it was not asked, or did not answer. */
    public record Result(PhysicalGPU object, @Nullable Card card) {}

    public Result of(PciInfo pci, Onlooker card) {
        Observation seen = observe(pci.address(), card);
        List<Finding> findings = HostCondition.appliesTo(seen) ? host.of(card.vendor(), pci.address()) : List.of();
        Instant now = Instant.now();
        PhysicalGPUStatus status =
                HostCondition.add(Statuses.next(node, pci, seen, ledger, null, now), findings, null, now);
        return new Result(
                CardObject.draft(card.vendor().name(), status),
                seen instanceof Observation.Answered answered ? answered.card() : null);
    }

    private Observation observe(PciAddress address, Onlooker card) {
        try {
            Optional<Observation> unasked = excluded(address);
            if (unasked.isEmpty()) {
                unasked = card.read("read its binding", () -> absent(address));
            }
            return unasked.isPresent() ? unasked.get() : ask(address, card);
        } catch (AdapterException e) {
            return new Observation.Failed(e.reason(), String.valueOf(e.getMessage()));
        }
    }

    private Optional<Observation> absent(PciAddress address) throws IOException {
        Optional<Absence> absence = passthrough.absence(address, ledger);
        return absence.isEmpty()
                ? Optional.empty()
                : Optional.of(Surveyor.describe(address, absence.get(), passthrough));
    }

    private Observation ask(PciAddress address, Onlooker card) throws AdapterException {
        String objection = unopened.get(card.vendor());
        if (objection != null) {
            return new Observation.Failed(
                    AdapterException.Reason.DRIVER_UNAVAILABLE, "the driver was not asked: " + objection);
        }
        Card answer = card.inspect();
        exclusions.identify(address, answer.uuid());
        Optional<Observation> excluded = excluded(address);
        return excluded.isPresent()
                ? excluded.get()
                : new Observation.Answered(
                        answer, examiner.recall(address, answer, card.diagnose()), Optional.empty(), false);
    }

    private Optional<Observation> excluded(PciAddress address) {
        return exclusions.whyExcluded(address).map(why -> new Observation.Ceded("Excluded", why));
    }
}

package io.kerf.node.inventory;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciInfo;
import io.kerf.api.host.Finding;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.node.cluster.ThisNode;
import io.kerf.node.host.HostChecks;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one GPU's PhysicalGPU true, and logs when its conditions change. */
final class CardReporter {
    private static final Logger LOG = LoggerFactory.getLogger(CardReporter.class);

    private final PciInfo pci;
    private final Vendor vendor;
    private final ThisNode node;
    private final Surveyor surveyor;
    private final HostChecks host;
    private final CardObject object;
    private volatile @Nullable CardReport report;
    private String logged = "";

    CardReporter(PciInfo pci, Vendor vendor, ThisNode node, Surveyor surveyor, HostChecks host, CardObject object) {
        this.pci = pci;
        this.vendor = vendor;
        this.node = node;
        this.surveyor = surveyor;
        this.host = host;
        this.object = object;
    }

    void refresh() throws IOException, TimeoutException {
        Optional<Surveyor.Survey> survey = surveyor.survey(pci.address(), node.standing(vendor));
        Optional<OwnerReference> owner = node.asOwner();
        if (survey.isEmpty() || owner.isEmpty()) {
            report = null;
            return;
        }
        List<Finding> findings =
                HostCondition.appliesTo(survey.get().observation()) ? host.of(vendor, pci.address()) : List.of();
        // First without the API server, so that its outage does not freeze the report.
        PhysicalGPUStatus last = report().map(CardReport::status).orElse(null);
        PhysicalGPUStatus next = assess(survey.get(), findings, last);
        report = report(survey.get(), next);
        object.publish(owner.get(), stored -> {
            PhysicalGPUStatus status = Objects.equals(stored, last) ? next : assess(survey.get(), findings, stored);
            report = report(survey.get(), status);
            log(status);
            return status;
        });
    }

    private PhysicalGPUStatus assess(
            Surveyor.Survey survey, List<Finding> findings, @Nullable PhysicalGPUStatus earlier) {
        Instant now = Instant.now();
        PhysicalGPUStatus status = Statuses.next(node.name(), pci, survey.observation(), survey.ledger(), earlier, now);
        return HostCondition.add(status, findings, earlier, now);
    }

    private CardReport report(Surveyor.Survey survey, PhysicalGPUStatus status) {
        Card card = survey.observation() instanceof Observation.Answered answered ? answered.card() : null;
        return new CardReport(vendor.name(), status, card, survey.ledger());
    }

    /** Empty while it is for another instance to report the GPU. */
    Optional<CardReport> report() {
        return Optional.ofNullable(report);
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

package io.kerf.node.host;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.HostCheck;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.api.host.Finding;
import io.kerf.api.host.Root;
import io.kerf.kube.v1alpha1.ConditionReason;
import io.kerf.node.gpu.Passthrough;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** All the checks. They run when asked and never fail: what cannot be read is a finding too. */
public final class HostChecks {
    private static final int PERIODS_AFTER_A_PASS = 12;

    private final HostSettings settings;
    private final RuntimeSearch search;
    private final CdiCheck cdi;
    private final Optional<NriCheck> nri;
    private final PreparationCheck preparation;
    private final Passthrough passthrough;
    private final Duration period;
    private final Map<Object, Recent> recent = new ConcurrentHashMap<>();

    private record Recent(List<Finding> findings, Deadline expiry) {}

    /** For a process that is no NRI plugin, and so goes by whether the socket exists. */
    public HostChecks(
            HostSettings settings, String podUid, Runtimes runtimes, Passthrough passthrough, Duration period) {
        this(settings, podUid, runtimes, passthrough, period, () -> {
            Path socket = settings.guard().orElseThrow().nriSocket();
            return Root.ofHost(settings.root()).find(socket).isPresent()
                    ? Optional.empty()
                    : Optional.of("there is no socket " + socket);
        });
    }

    /**
     * @param podUid of the pod that this runs in, by which the kubelet's runtime is known; empty outside one
     * @param period after which a check that did not pass is made again
     */
    public HostChecks(
            HostSettings settings,
            String podUid,
            Runtimes runtimes,
            Passthrough passthrough,
            Duration period,
            NriStatus nriStatus) {
        Root host = Root.ofHost(settings.root());
        this.settings = settings;
        this.search = new RuntimeSearch(host, podUid, runtimes);
        this.cdi = new CdiCheck(host, settings.cdiDirectory());
        this.nri = settings.guard().map(guard -> new NriCheck(host, guard, nriStatus));
        this.preparation = new PreparationCheck(host, settings.proc());
        this.passthrough = passthrough;
        this.period = period;
    }

    /** Never out of date, since a pod may start the moment that its runtime has. */
    private Finding ofRuntime() {
        return attempt(CdiCheck.SUBJECT, () -> List.of(cdi.of(search.result()))).getFirst();
    }

    /** The kubelet's, if it has been found. */
    public Optional<RuntimeSearch.Found> runtime() throws IOException {
        return search.result() instanceof RuntimeSearch.Found found ? Optional.of(found) : Optional.empty();
    }

    /** Present only on the word of the runtime itself. */
    public Optional<String> whyCdiIsIgnored() {
        return Optional.of(ofRuntime())
                .filter(finding -> ConditionReason.parse(finding.reason()).isAboutRuntime())
                .map(Finding::message);
    }

    /** What holds whichever GPUs the node has. */
    public List<Finding> ofNode() {
        List<Finding> findings = new ArrayList<>(List.of(ofRuntime()));
        findings.addAll(recent(preparation, PreparationCheck.SUBJECT, preparation::run));
        return findings;
    }

    /** Those, and what this GPU needs of the host. On vfio-pci it needs nothing of its vendor's. */
    public List<Finding> of(Vendor vendor, PciAddress gpu) {
        List<Finding> findings = new ArrayList<>(ofNode());
        findings.addAll(attempt(NriCheck.SUBJECT, () -> ofNri(vendor, gpu)));
        findings.addAll(attempt("driver", () -> ofDriver(vendor, gpu)));
        findings.addAll(recent(gpu, "passthrough", () -> ofPassthrough(gpu)));
        return findings;
    }

    private List<Finding> ofNri(Vendor vendor, PciAddress gpu) throws IOException {
        return nri.isPresent() && !passthrough.isOnVfio(gpu) && search.result() instanceof RuntimeSearch.Found found
                ? nri.get().of(vendor, found.runtime())
                : List.of();
    }

    private List<Finding> ofDriver(Vendor vendor, PciAddress gpu) throws IOException {
        return passthrough.isOnVfio(gpu)
                ? List.of()
                : recent(vendor, "driver", settings.vendors().getOrDefault(vendor.name(), List::of));
    }

    private List<Finding> recent(Object key, String subject, HostCheck check) {
        Recent last = recent.get(key);
        if (last == null || last.expiry().hasPassed()) {
            List<Finding> findings = attempt(subject, check);
            boolean passed =
                    findings.stream().allMatch(finding -> finding.reason().isEmpty());
            last = new Recent(findings, Deadline.after(passed ? period.multipliedBy(PERIODS_AFTER_A_PASS) : period));
            recent.put(key, last);
        }
        return last.findings();
    }

    private List<Finding> ofPassthrough(PciAddress gpu) throws IOException {
        return List.of(
                passthrough.hasIommu(gpu)
                        ? Finding.ok("IOMMU", "is on")
                        : forPassthrough(
                                "IOMMU", "IOMMUOff", "passthrough needs an IOMMU; " + Passthrough.ENABLE_IOMMU),
                passthrough.hasVfio()
                        ? Finding.ok("vfio-pci", "is loaded")
                        : forPassthrough(
                                "vfio-pci",
                                "VFIONotLoaded",
                                "passthrough needs the vfio-pci kernel module; " + Passthrough.LOAD_VFIO));
    }

    private Finding forPassthrough(String subject, String reason, String message) {
        return settings.passthrough() ? Finding.problem(subject, reason, message) : Finding.note(subject, message);
    }

    /** Catches all, since a GPU's report and a claim's preparation wait on this, and need no check to succeed. */
    private static List<Finding> attempt(String subject, HostCheck check) {
        try {
            return check.run();
        } catch (AdapterException e) {
            return List.of(Finding.unknown(subject, "CheckFailed", String.valueOf(e.getMessage())));
        } catch (IOException | RuntimeException e) {
            return List.of(Finding.unknown(subject, "CheckFailed", "cannot check %s: %s".formatted(subject, e)));
        }
    }
}

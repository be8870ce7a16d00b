package io.kerf.node.vfio;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.cdi.ContainerEdits;
import io.kerf.cdi.ContainerEdits.DeviceNode;
import io.kerf.node.hardware.KernelCall;
import io.kerf.node.hardware.LockedCard;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.Handover;
import io.kerf.node.records.Handover.Binding;
import io.kerf.node.records.Ledger;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Hands GPUs over to vfio-pci and takes them back. Both start from whatever state a crash has left. */
public final class Passthrough {
    public static final String ENABLE_IOMMU =
            "turn the IOMMU on in the firmware (VT-d or AMD-Vi) and on the kernel's command line, as with intel_iommu=on";
    public static final String LOAD_VFIO = "run \"modprobe vfio-pci\" on the node, and have it loaded at boot";

    /** For a holder that only looks in, as a monitoring script does. The kubelet's next try is a minute away. */
    private static final Duration GRACE = Duration.ofSeconds(1);

    private static final Duration POLL = Duration.ofMillis(100);

    private final Sysfs sysfs;
    private final OpenFiles openFiles;

    /** Takes the host's sysfs and procfs, as this process sees them. */
    public Passthrough(Path sys, Path proc) {
        this.sysfs = new Sysfs(sys);
        this.openFiles = new OpenFiles(proc);
    }

    /** Empty if the GPU is for its adapter to describe. */
    public Optional<Absence> absence(PciAddress card, Ledger ledger) throws IOException {
        String driver = sysfs.driverOf(card);
        if (isHostDriver(driver)) {
            return Optional.empty();
        }
        for (ClaimRecord record : ledger.records()) {
            Optional<Boolean> kept = record.handoverOf(card)
                    .map(handover -> Sysfs.isVfio(handover.found().getFirst().driver()));
            if (kept.isPresent()) {
                return Optional.of(
                        record.released()
                                ? new Absence.Returning(record.claim())
                                : new Absence.Lent(record.claim(), kept.get()));
            }
        }
        return driver.isEmpty() ? Optional.empty() : Optional.of(new Absence.Kept());
    }

    /** If so it has no {@link #absence}, whatever the records say. */
    public boolean isWithHost(PciAddress card) throws IOException {
        return isHostDriver(sysfs.driverOf(card));
    }

    public boolean isOnVfio(PciAddress card) throws IOException {
        return Sysfs.isVfio(sysfs.driverOf(card));
    }

    public boolean hasIommu(PciAddress card) throws IOException {
        return sysfs.groupOf(card).isPresent();
    }

    public boolean hasVfio() {
        return sysfs.isLoaded(Sysfs.VFIO_PCI);
    }

    private static boolean isHostDriver(String driver) {
        return !driver.isEmpty() && !Sysfs.isVfio(driver);
    }

    /** Why the GPU cannot go to a claim that passes these GPUs through, itself among them. */
    public Optional<String> obstacle(PciAddress card, Collection<PciAddress> passed) throws IOException {
        return sysfs.surroundings(card).obstacle(passed);
    }

    /**
     * What must be on disk before {@link #handOver}. It changes nothing.
     *
     * @param earlier what the claim's record has already
     */
    public Handover survey(LockedCard card, @Nullable Handover earlier) throws AdapterException, IOException {
        if (earlier != null && !earlier.lapsed()) {
            return earlier;
        }
        List<Binding> found = new ArrayList<>();
        for (PciAddress function : sysfs.surroundings(card.address()).functions()) {
            Binding now = binding(card, function);
            // After a boot, the claim may be prepared again before the vendor's driver has been loaded.
            found.add(Optional.ofNullable(earlier).stream()
                    .flatMap(handover -> handover.found().stream())
                    .filter(then -> now.driver().isEmpty() && then.function().equals(function))
                    .findFirst()
                    .map(then -> new Binding(function, then.driver(), now.override()))
                    .orElse(now));
        }
        boolean onHost = isHostDriver(sysfs.driverOf(card.address()));
        return new Handover(found, onHost ? card.passthroughSettings() : Map.of(), false);
    }

    /** Returns what a container needs to open the GPU: the nodes of each interface that the kernel has. */
    public ContainerEdits handOver(LockedCard card, Handover handover) throws AdapterException, IOException {
        String driver = sysfs.driverOf(card.address());
        if (isHostDriver(driver)) {
            leave(card, driver);
        }
        List<DeviceNode> nodes = new ArrayList<>();
        for (Binding found : handover.found()) {
            if (!isOnVfio(found.function())) {
                move(card, found.function(), Sysfs.VFIO_PCI);
            }
            nodes.addAll(sysfs.iommufdNodes(found.function()));
        }
        nodes.addAll(sysfs.groupNodes(card.address()));
        if (nodes.isEmpty()) {
            throw new IOException(
                    "GPU %s is bound to %s, but the kernel shows neither a VFIO group nor a VFIO device for it"
                            .formatted(card.address(), sysfs.driverOf(card.address())));
        }
        return new ContainerEdits(List.of(), nodes.stream().distinct().toList(), List.of(), List.of());
    }

    /** Unbinding a busy GPU does not fail: it blocks, past any signal. So nothing is written while a holder shows. */
    private void leave(LockedCard card, String driver) throws AdapterException {
        PciAddress address = card.address();
        List<DeviceNode> nodes = card.deviceEdits(DeviceId.whole(address)).deviceNodes();
        card.vacate();
        card.withoutDriver(unbinding(address, driver), () -> requireIdle(address, nodes), () -> {
            sysfs.override(address, Sysfs.VFIO_PCI);
            sysfs.unbind(address, driver);
        });
    }

    /** The processes that have the GPU open, each as {@code name (pid N)}. */
    public List<String> holdersOf(LockedCard card) throws AdapterException {
        List<DeviceNode> nodes =
                card.deviceEdits(DeviceId.whole(card.address())).deviceNodes();
        return card.inKernel("find its holders", () -> openFiles.holdersOf(nodes));
    }

    private void requireIdle(PciAddress card, List<DeviceNode> nodes)
            throws AdapterException, IOException, InterruptedException {
        Deadline grace = Deadline.after(GRACE);
        List<String> holders = openFiles.holdersOf(nodes);
        while (!holders.isEmpty() && !grace.hasPassed()) {
            Thread.sleep(POLL);
            holders = openFiles.holdersOf(nodes);
        }
        if (!holders.isEmpty()) {
            throw new AdapterException(
                    Reason.BUSY,
                    "GPU %s cannot be passed through while it is open in %s; stop that, or keep it off this GPU"
                            .formatted(card, String.join(", ", holders)));
        }
    }

    /** The bindings need no vendor's library. Only a GPU that had settings to lose must answer its adapter. */
    public void takeBack(LockedCard card, Handover handover) throws AdapterException, IOException {
        if (handover.lapsed()) {
            return;
        }
        for (Binding found : handover.found()) {
            restore(card, found);
        }
        if (welcome(card) && !handover.settings().isEmpty()) {
            card.restoreSettings(handover.settings());
        }
    }

    /** Makes a GPU that has come back known to its adapter. False if no driver of the host's has it. */
    private boolean welcome(LockedCard card) throws AdapterException, IOException {
        if (!isHostDriver(sysfs.driverOf(card.address()))) {
            return false;
        }
        try {
            card.inspect();
        } catch (AdapterException unknown) {
            card.reconnect();
        }
        return true;
    }

    /** A driver that has been unloaded meanwhile takes the GPU by itself when it is loaded again. */
    private void restore(LockedCard card, Binding found) throws AdapterException, IOException {
        PciAddress function = found.function();
        String driver = binding(card, function).driver();
        if (!isHostDriver(driver) && !driver.equals(found.driver())) {
            move(card, function, sysfs.isLoaded(found.driver()) ? found.driver() : "");
        }
        if (!binding(card, function).override().equals(found.override())) {
            write(card, "restore the driver_override of " + function, () -> sysfs.override(function, found.override()));
        }
    }

    /** Each write is a call of its own, so that nothing follows one that was given up on. */
    private void move(LockedCard card, PciAddress function, String target) throws AdapterException, IOException {
        String driver = sysfs.driverOf(function);
        if (!driver.isEmpty()) {
            write(card, unbinding(function, driver), () -> sysfs.unbind(function, driver));
        }
        write(card, "set the driver_override of " + function, () -> sysfs.override(function, target));
        if (!target.isEmpty()) {
            write(card, "bind %s to %s".formatted(function, target), () -> sysfs.bind(function, target));
        }
    }

    private static String unbinding(PciAddress function, String driver) {
        return "unbind %s from %s, which waits for its last user,".formatted(function, driver);
    }

    private Binding binding(LockedCard card, PciAddress function) throws AdapterException {
        return card.inKernel("read the binding of " + function, () -> sysfs.binding(function));
    }

    private static void write(LockedCard card, String operation, KernelCall write) throws AdapterException {
        card.inKernel(operation, () -> {
            write.run();
            return operation;
        });
    }
}

package io.kerf.adapter.nvidia;

import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.PciAddress;
import io.kerf.nvml.Gpu;
import io.kerf.nvml.Mig;
import io.kerf.nvml.Nvml;
import io.kerf.nvml.NvmlException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Describes GPUs, and remembers of each what cannot change while the driver stays open. */
final class KnownCards {
    private final Map<PciAddress, CardFacts> knownFacts = new ConcurrentHashMap<>();
    private final LinkGroups linkGroups = new LinkGroups();
    private final HostPaths paths;

    KnownCards(HostPaths paths) {
        this.paths = paths;
    }

    static Gpu gpu(Nvml nvml, PciAddress card) throws NvmlException, Refusal {
        return nvml.gpu(card.toString())
                .orElseThrow(
                        () -> new Refusal(
                                Reason.DRIVER_UNAVAILABLE,
                                "the NVIDIA driver does not have this GPU; another kernel driver, or none, may be bound to it"));
    }

    Card describe(Nvml nvml, PciAddress card, Mps mps) throws NvmlException, IOException, Refusal {
        Gpu gpu = gpu(nvml, card);
        CardFacts facts = facts(card, gpu);
        boolean partitioned = migEnabled(gpu);
        if (!linkGroups.knows(card)) {
            gpu.optional()
                    .ask("its NVLinks", gpu::nvLinks)
                    .ifPresent(links -> linkGroups.report(card, partitioned, links));
        }
        String driverVersion = nvml.driverVersion();
        return new Card(
                facts.uuid(),
                driverVersion,
                facts.capabilities(mps.serves(facts, driverVersion)),
                linkGroups.groupOf(card),
                partitioned,
                facts.modeLock().orElse(resetBlocker(facts).orElse(null)),
                partitioned ? new Partitions(gpu.mig(), facts).list() : List.of());
    }

    MigSwitch migSwitch(PciAddress card, Gpu gpu) throws NvmlException, IOException {
        CardFacts facts = facts(card, gpu);
        return new MigSwitch(gpu.mig(), facts, resetBlocker(facts));
    }

    private Optional<String> resetBlocker(CardFacts facts) throws IOException {
        return facts.switchesByReset()
                        && paths.host()
                                .folder(paths.sysRoot().resolve("module/nvidia_drm"))
                                .isPresent()
                ? Optional.of("an Ampere GPU changes MIG mode only by a reset, which the module nvidia_drm prevents;"
                        + " run \"modprobe -r nvidia-drm\" on the node, and keep it from loading at boot")
                : Optional.empty();
    }

    Partitions partitions(PciAddress card, Gpu gpu) throws NvmlException, IOException {
        return new Partitions(gpu.mig(), facts(card, gpu));
    }

    /** Not computeIfAbsent, which would hold a lock that other GPUs may need across calls that may hang. */
    CardFacts facts(PciAddress card, Gpu gpu) throws NvmlException, IOException {
        CardFacts facts = knownFacts.get(card);
        if (facts == null
                || !facts.complete()
                || !facts.uuid().equals(gpu.uuid())
                || (facts.awaitsProfiles() && migEnabled(gpu))) {
            facts = CardFacts.read(gpu, paths);
            knownFacts.put(card, facts);
        }
        return facts;
    }

    void forget() {
        knownFacts.clear();
        linkGroups.forget();
    }

    static boolean migEnabled(Gpu gpu) throws NvmlException {
        return gpu.mig().mode().map(Mig.Mode::current).orElse(false);
    }
}

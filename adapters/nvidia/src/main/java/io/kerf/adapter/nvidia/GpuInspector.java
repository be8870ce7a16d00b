package io.kerf.adapter.nvidia;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DriverMemoryCap;
import io.kerf.api.device.PciAddress;
import io.kerf.nvml.Mig;
import io.kerf.nvml.Nvml;
import io.kerf.nvml.NvmlDevice;
import io.kerf.nvml.NvmlException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Describes GPUs, and remembers of each what cannot change while the driver stays open. */
final class GpuInspector {
    private final Map<PciAddress, GpuProperties> knownFacts = new ConcurrentHashMap<>();
    private final LinkGroups linkGroups = new LinkGroups();
    private final MigDeviceCache migDevices = new MigDeviceCache();
    private final Map<PciAddress, Described> descriptions = new ConcurrentHashMap<>();
    private final HostPaths paths;
    private final MemoryCapSupport memoryCap;

    private record Described(GpuProperties facts, boolean mps, boolean capped, Capabilities capabilities) {}

    GpuInspector(HostPaths paths, MemoryCapSupport memoryCap) {
        this.memoryCap = memoryCap;
        this.paths = paths;
    }

    static NvmlDevice gpu(Nvml nvml, PciAddress address) throws NvmlException, AdapterException {
        return nvml.gpu(address.toString())
                .orElseThrow(
                        () -> new AdapterException(
                                Reason.DRIVER_UNAVAILABLE,
                                "the NVIDIA driver does not have this GPU; another kernel driver, or none, may be bound to it"));
    }

    Card describe(Nvml nvml, PciAddress address, Mps mps) throws NvmlException, IOException, AdapterException {
        NvmlDevice gpu = gpu(nvml, address);
        GpuProperties facts = facts(address, gpu);
        boolean partitioned = migEnabled(gpu);
        if (!linkGroups.knows(address)) {
            gpu.optional()
                    .ask("its NVLinks", gpu::nvLinks)
                    .ifPresent(links -> linkGroups.report(address, partitioned, links));
        }
        String driverVersion = nvml.driverVersion();
        return new Card(
                facts.uuid(),
                driverVersion,
                capabilities(
                        address,
                        facts,
                        mps.serves(facts, driverVersion),
                        memoryCap.covers(address, gpu, driverVersion)),
                linkGroups.groupOf(address),
                partitioned,
                facts.modeLock().orElse(resetBlocker(facts).orElse(null)),
                partitioned
                        ? migDevices.list(
                                address,
                                nvml.events(address.toString()).migGeneration(),
                                new MigDevices(gpu.mig(), facts))
                        : List.of());
    }

    private Capabilities capabilities(PciAddress address, GpuProperties facts, boolean mps, boolean capped) {
        Described last = descriptions.get(address);
        if (last == null || !last.facts().equals(facts) || last.mps() != mps || last.capped() != capped) {
            Capabilities made = facts.capabilities(mps).withDriverMemoryCap(capped ? DriverMemoryCap.ON_REQUEST : null);
            last = new Described(facts, mps, capped, made);
            descriptions.put(address, last);
        }
        return last.capabilities();
    }

    void forgetPartitions(PciAddress address) {
        migDevices.forget(address);
    }

    /** For a change of Kerf's own, which must show whether or not the driver announces it. */
    MigDevices partitionsToChange(PciAddress address, NvmlDevice gpu) throws NvmlException, IOException {
        migDevices.forget(address);
        return partitions(address, gpu);
    }

    MigModeSwitch migSwitch(PciAddress address, NvmlDevice gpu) throws NvmlException, IOException {
        GpuProperties facts = facts(address, gpu);
        return new MigModeSwitch(gpu.mig(), facts, resetBlocker(facts));
    }

    private Optional<String> resetBlocker(GpuProperties facts) throws IOException {
        return facts.switchesByReset()
                        && paths.host()
                                .folder(paths.sysRoot().resolve("module/nvidia_drm"))
                                .isPresent()
                ? Optional.of("an Ampere GPU changes MIG mode only by a reset, which the module nvidia_drm prevents;"
                        + " run \"modprobe -r nvidia-drm\" on the node, and keep it from loading at boot")
                : Optional.empty();
    }

    MigDevices partitions(PciAddress address, NvmlDevice gpu) throws NvmlException, IOException {
        return new MigDevices(gpu.mig(), facts(address, gpu));
    }

    /** Not computeIfAbsent, which would hold a lock that other GPUs may need across calls that may hang. */
    GpuProperties facts(PciAddress address, NvmlDevice gpu) throws NvmlException, IOException {
        GpuProperties facts = knownFacts.get(address);
        if (facts == null
                || !facts.complete()
                || !facts.uuid().equals(gpu.uuid())
                || (facts.awaitsProfiles() && migEnabled(gpu))) {
            facts = GpuProperties.read(gpu, paths);
            knownFacts.put(address, facts);
        }
        return facts;
    }

    void forget() {
        knownFacts.clear();
        linkGroups.forget();
        memoryCap.forget();
    }

    static boolean migEnabled(NvmlDevice gpu) throws NvmlException {
        return gpu.mig().mode().map(Mig.Mode::current).orElse(false);
    }
}

package io.kerf.node.layout;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.LayoutScheme;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.api.device.Profile;
import io.kerf.api.layout.PciModel;
import io.kerf.node.checkpoint.CheckpointSnapshot;
import io.kerf.node.gpu.LockedGpu;
import io.kerf.node.gpu.LockedGpuSet;
import io.kerf.node.gpu.VfioState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;

/** Looks at one vendor's GPUs. An excluded GPU has no target, but keeps its index. Used by one thread. */
final class LayoutTargetReader {
    private final Vendor vendor;
    private final LayoutScheme scheme;
    private final GpuAccess access;
    private final Map<PciModel, List<Profile>> profiles = new HashMap<>();
    private final Map<PciInfo, PciModel> models = new HashMap<>();

    LayoutTargetReader(Vendor vendor, LayoutScheme scheme, GpuAccess access) {
        this.vendor = vendor;
        this.scheme = scheme;
        this.access = access;
    }

    List<LayoutTarget> inspect() throws IOException, AdapterException {
        List<PciInfo> gpus = onBus();
        List<LayoutTarget> targets = new ArrayList<>();
        for (PciInfo pci : gpus) {
            PciModel model = model(pci);
            // A GPU that is excluded by its UUID is recognised only by the look.
            LayoutTarget.State state = isExcluded(pci) ? null : inspect(pci.address(), model);
            if (state != null && !isExcluded(pci)) {
                List<Profile> known = profiles.containsKey(model) ? profiles.get(model) : scheme.knownProfiles(model);
                targets.add(new LayoutTarget(gpus.indexOf(pci), pci.address(), model, known, state));
            }
        }
        return targets;
    }

    /** The models that have answered so far. The GPUs are asked only while one of them has not. */
    Map<PciModel, List<Profile>> models(List<PciInfo> gpus) throws IOException, AdapterException {
        models.keySet().retainAll(gpus);
        List<PciModel> present = new ArrayList<>();
        for (PciInfo pci : gpus) {
            if (!isExcluded(pci)) {
                present.add(models.computeIfAbsent(pci, this::model));
            }
        }
        for (PciInfo pci : gpus) {
            if (!profiles.keySet().containsAll(present) && !isExcluded(pci)) {
                inspect(pci.address(), model(pci));
            }
        }
        profiles.keySet().retainAll(present);
        return Map.copyOf(profiles);
    }

    private LayoutTarget.State inspect(PciAddress address, PciModel model) throws IOException {
        try (LockedGpuSet locked = access.lock(address)) {
            CheckpointSnapshot checkpoints = access.state().checkpoints();
            if (access.hardware().passthrough().absence(address, checkpoints).orElse(null)
                    instanceof VfioState.PassedThrough lent) {
                return new LayoutTarget.PassedThrough(lent.owner());
            }
            LockedGpu lockedGpu = locked.get(address);
            Card gpu = lockedGpu.inspect();
            access.hardware().exclusions().identify(address, gpu.uuid());
            profiles.put(
                    model,
                    gpu.hidesProfiles()
                            ? scheme.knownProfiles(model)
                            : gpu.capabilities().profiles());
            return new LayoutTarget.Inspected(
                    gpu,
                    MigConfig.persistent(address, gpu, checkpoints),
                    consumers(address, checkpoints),
                    gpu.modeLock() != null && lockedGpu.switchesAtBoot());
        } catch (AdapterException | TimeoutException e) {
            return new LayoutTarget.Unreachable(String.valueOf(e.getMessage()));
        }
    }

    private static List<String> consumers(PciAddress address, CheckpointSnapshot checkpoints) {
        return checkpoints.all().stream()
                .filter(checkpoint -> checkpoint.gpus().contains(address))
                .map(checkpoint -> checkpoint.owner().name().isEmpty()
                        ? "a pod that is starting"
                        : checkpoint.owner().namespace() + "/"
                                + checkpoint.owner().name())
                .distinct()
                .toList();
    }

    List<PciInfo> onBus() throws IOException {
        return access.hardware().bus().latest().stream()
                .filter(pci -> pci.vendorID().equals(vendor.pciId()))
                .toList();
    }

    private PciModel model(PciInfo pci) {
        return new PciModel(
                pci.vendorID(), pci.deviceID(), access.hardware().bus().subsystemOf(pci.address()));
    }

    /** By a value, or by an administrator who keeps it on vfio-pci. */
    private boolean isExcluded(PciInfo pci) throws IOException {
        PciAddress gpu = pci.address();
        return access.hardware().exclusions().whyExcluded(gpu).isPresent()
                || (access.hardware().passthrough().isOnVfio(gpu)
                        && access.hardware()
                                .passthrough()
                                .absence(gpu, access.state().checkpoints())
                                .filter(absence -> absence instanceof VfioState.Kept
                                        || (absence instanceof VfioState.PassedThrough lent && lent.kept()))
                                .isPresent());
    }
}

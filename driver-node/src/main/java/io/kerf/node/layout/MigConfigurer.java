package io.kerf.node.layout;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.api.layout.GpuLayout;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.checkpoint.CheckpointSnapshot;
import io.kerf.node.checkpoint.PreparedDevice;
import io.kerf.node.gpu.LockedGpu;
import io.kerf.node.gpu.LockedGpuSet;
import io.kerf.node.kubelet.Assignment.FromPlugin;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Changes GPUs, each under its lock. Every step can be repeated after a crash. */
final class MigConfigurer {
    private static final Logger LOG = LoggerFactory.getLogger(MigConfigurer.class);

    private final GpuAccess access;

    private interface Work<T> {
        T on(LockedGpu gpu) throws AdapterException, IOException;
    }

    MigConfigurer(GpuAccess access) {
        this.access = access;
    }

    /**
     * Empty while a claim holds the GPU. One that was admitted before the GPU was blocked has its checkpoint by now.
     *
     * @param assigned the UUIDs of {@link #assignedByPlugins}
     */
    Optional<MigConfig> configIfIdle(PciAddress address, Set<String> assigned) throws AdapterException, IOException {
        return locked(address, gpu -> {
            CheckpointSnapshot checkpoints = access.state().checkpoints();
            if (!checkpoints.devicesOn(address).isEmpty()) {
                return Optional.empty();
            }
            Card found = gpu.inspect();
            boolean inUse = assigned.contains(found.uuid())
                    || found.partitions().stream()
                            .anyMatch(partition -> partition.uuid() != null && assigned.contains(partition.uuid()));
            return inUse ? Optional.empty() : Optional.of(MigConfig.persistent(address, found, checkpoints));
        });
    }

    /**
     * The pods of a device plugin that Kerf has just replaced get their checkpoints a moment later.
     *
     * @throws IOException if the kubelet does not answer, when any GPU may be in use
     */
    Set<String> assignedByPlugins() throws IOException {
        return access.kubelet().list().stream()
                .flatMap(each -> each.source() instanceof FromPlugin unit ? Stream.of(unit.uuid()) : Stream.empty())
                .collect(Collectors.toSet());
    }

    /** For a vacant GPU. False if it has been emptied, but gets to the mode only by a reboot. */
    boolean apply(PciAddress address, MigConfig desired, boolean mayReboot) throws AdapterException, IOException {
        return locked(address, gpu -> {
            Card found = gpu.inspect();
            if (found.capabilities().partitionsUniformly()) {
                setMode(gpu, found, desired);
                return true;
            }
            List<Slot> kept = new ArrayList<>();
            for (Partition partition : found.partitions()) {
                Slot slot = partition.slot();
                if ((partition.uuid() == null ? desired.unusable() : desired.slots()).contains(slot)) {
                    kept.add(slot);
                } else {
                    gpu.destroyPartition(slot);
                }
            }
            if (found.partitioned() != desired.partitioned() && !switchMode(gpu, desired.partitioned(), mayReboot)) {
                return false;
            }
            for (Slot slot : desired.slots()) {
                if (!kept.contains(slot)) {
                    gpu.createPartition(slot);
                }
            }
            return true;
        });
    }

    /** The result is checked, since a driver may take a mode and stay in another. */
    private static void setMode(LockedGpu gpu, Card found, MigConfig desired) throws AdapterException {
        if (MigConfig.ofMode(found).has(desired.shape())) {
            return;
        }
        gpu.setUniformPartitions(desired.profile());
        GpuLayout now = MigConfig.ofMode(gpu.inspect()).shape();
        // A GPU that was partitioned and showed no partition has no mode to go back to, and is left whole.
        if (!now.equals(desired.isEmpty() ? GpuLayout.WHOLE : desired.shape())) {
            throw new AdapterException(
                    Reason.FAILED, "GPU %s was set to %s, but is %s".formatted(gpu.address(), desired.shape(), now));
        }
    }

    private boolean switchMode(LockedGpu gpu, boolean partitioned, boolean mayReboot) throws AdapterException {
        Card found = gpu.inspect();
        if (found.modeLock() != null && found.partitioned() != partitioned && mayReboot && gpu.switchesAtBoot()) {
            return false;
        }
        try {
            access.hardware().modes().setPartitioned(gpu, partitioned);
            return true;
        } catch (AdapterException e) {
            if (e.reason() == Reason.UNSUPPORTED && mayReboot && gpu.switchesAtBoot()) {
                return false;
            }
            throw e;
        }
    }

    void setModeAtBoot(PciAddress address, boolean partitioned) throws AdapterException, IOException {
        locked(address, gpu -> {
            gpu.setModeAtBoot(partitioned);
            return partitioned;
        });
    }

    void keepModeAtBoot(PciAddress address) throws AdapterException, IOException {
        setModeAtBoot(address, locked(address, LockedGpu::inspect).partitioned());
    }

    /** Makes again what a boot or a reload of the driver took. It destroys no MIG device, and works around claims. */
    void restoreMissing(PciAddress address, MigConfig config) throws AdapterException, IOException {
        List<Slot> made = locked(address, gpu -> {
            adopt(address, config);
            Card found = gpu.inspect();
            if (found.capabilities().partitionsUniformly()) {
                return restoreMode(gpu, found, config);
            }
            if (found.partitioned() != config.partitioned()) {
                if (!maySwitch(address, found)) {
                    return List.of();
                }
                access.hardware().modes().setPartitioned(gpu, config.partitioned());
                found = gpu.inspect();
            }
            List<Slot> missing = config.restorable(address, found);
            for (Slot slot : missing) {
                gpu.createPartition(slot);
            }
            return missing;
        });
        if (!made.isEmpty()) {
            LOG.info("GPU {}: made its layout's partitions again: {}", address, made);
        }
    }

    /** The claims that had the layout's devices before a boot are waiting for them. Any other keeps the GPU as it is. */
    private List<Slot> restoreMode(LockedGpu gpu, Card found, MigConfig config) throws AdapterException, IOException {
        if (found.modeLock() != null
                || !access.state().checkpoints().devicesOn(gpu.address()).stream()
                        .allMatch(prepared -> config.gives(prepared.hardware()))) {
            return List.of();
        }
        setMode(gpu, found, config);
        return config.slots();
    }

    private boolean maySwitch(PciAddress address, Card gpu) throws IOException {
        return gpu.modeLock() == null
                && gpu.partitions().isEmpty()
                && access.hardware().modes().isWorthTrying(address)
                && access.state().checkpoints().devicesOn(address).stream()
                        .allMatch(prepared -> (prepared.hardware().slot() != null) != gpu.partitioned());
    }

    /** A claim that came back before the layout has cut its partition itself, and would destroy it on leaving. */
    private void adopt(PciAddress address, MigConfig config) throws IOException {
        for (Checkpoint checkpoint : access.state().checkpoints().all()) {
            for (PreparedDevice prepared : checkpoint.devicesOn(address)) {
                Slot slot = prepared.hardware().slot();
                if (prepared.made() && slot != null && config.slots().contains(slot)) {
                    access.state()
                            .update(
                                    checkpoint.owner(),
                                    own -> own.withDevice(prepared.device(), held -> held.withMade(false)));
                }
            }
        }
    }

    private <T> T locked(PciAddress address, Work<T> work) throws AdapterException, IOException {
        try (LockedGpuSet locked = access.lock(address)) {
            return work.on(locked.get(address));
        } catch (TimeoutException e) {
            throw new AdapterException(Reason.BUSY, String.valueOf(e.getMessage()), e);
        }
    }
}

package io.kerf.node.state;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.api.state.Owner;
import io.kerf.kube.v1alpha1.ConditionReason;
import io.kerf.node.checkpoint.CheckpointSnapshot;
import io.kerf.node.cluster.ManagementState;
import io.kerf.node.gpu.AdapterRegistry;
import io.kerf.node.gpu.ExcludedGpus;
import io.kerf.node.gpu.GpuLocks;
import io.kerf.node.gpu.LockedGpu;
import io.kerf.node.gpu.LockedGpuSet;
import io.kerf.node.gpu.ModeSwitcher;
import io.kerf.node.gpu.NodeHardware;
import io.kerf.node.gpu.Passthrough;
import io.kerf.node.gpu.TelemetrySampler;
import io.kerf.node.gpu.VfioState;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Observes GPUs for their monitors. */
public final class GpuObserver {
    private static final Logger LOG = LoggerFactory.getLogger(GpuObserver.class);

    private final GpuLocks gpus;
    private final ModeSwitcher modes;
    private final NodeState state;
    private final AdapterRegistry vendors;
    private final ExcludedGpus exclusions;
    private final HealthChecker healthChecker;

    private final Passthrough passthrough;

    private final TelemetrySampler sampler;
    private final Duration timeout;

    private final boolean expectsPassthrough;
    private final DriverReconnector late;

    /** A GPU and the checkpoints at one moment. */
    record Snapshot(GpuObservation observation, CheckpointSnapshot checkpoints) {}

    public GpuObserver(
            NodeState state,
            NodeHardware hardware,
            TelemetrySampler sampler,
            boolean expectsPassthrough,
            Duration timeout) {
        this.state = state;
        this.vendors = hardware.vendors();
        this.gpus = hardware.locks();
        this.modes = hardware.modes();
        this.exclusions = hardware.exclusions();
        this.passthrough = hardware.passthrough();
        this.healthChecker = state.health();
        this.sampler = sampler;
        this.expectsPassthrough = expectsPassthrough;
        this.late = new DriverReconnector(passthrough);
        this.timeout = timeout;
    }

    /** Empty while it is not known whether the GPU may be asked. */
    Optional<Snapshot> observe(PciAddress address, ManagementState management) throws IOException, TimeoutException {
        Optional<GpuObservation> excluded = excluded(address);
        return excluded.isPresent()
                ? unasked(excluded.get())
                : switch (management) {
                    case ManagementState.Unknown() -> Optional.empty();
                    case ManagementState.OtherDriver(String message) ->
                        unasked(new GpuObservation.Unmanaged(ConditionReason.OTHER_DRIVER, message));
                    case ManagementState.Maintenance maintenance -> unasked(pause(address, maintenance));
                    case ManagementState.Managed() -> Optional.of(inspect(address));
                };
    }

    /**
     * For an instance that is not active yet. It opens the driver and watches for faults, so that it loses neither time nor
     * a fault when it takes over, and it changes nothing.
     */
    void standBy(PciAddress address, ManagementState management) throws IOException, TimeoutException {
        if (management instanceof ManagementState.Managed
                && excluded(address).isEmpty()
                && !passthrough.isOnVfio(address)) {
            try (LockedGpuSet locked = gpus.lockToInspect(address, timeout)) {
                exclusions.identify(address, locked.get(address).inspect().uuid());
                locked.get(address).watchFaults();
            } catch (AdapterException e) {
                LOG.debug("GPU {} is left to the active instance: {}", address, e.getMessage());
            }
        }
    }

    private Optional<GpuObservation> excluded(PciAddress address) {
        return exclusions.whyExcluded(address).map(why -> new GpuObservation.Unmanaged(ConditionReason.EXCLUDED, why));
    }

    private Optional<Snapshot> unasked(GpuObservation observation) {
        return Optional.of(new Snapshot(observation, state.checkpoints()));
    }

    /** The reason is Maintenance only once the driver has been let go, so that a script can wait for it. */
    private GpuObservation pause(PciAddress address, ManagementState.Maintenance maintenance) {
        modes.reconsider(address);
        late.forget(address);
        if (maintenance.byAdministrator()) {
            healthChecker.clear(address);
        }
        String obstacle;
        try {
            if (gpus.disconnect(vendors.of(address))) {
                return new GpuObservation.Paused(ConditionReason.MAINTENANCE, maintenance.message());
            }
            obstacle = "a call to it is still running";
        } catch (AdapterException e) {
            obstacle = e.getMessage();
        }
        return new GpuObservation.Paused(
                ConditionReason.DRIVER_STILL_HELD,
                "%s, but Kerf has not let go of the driver yet: %s".formatted(maintenance.message(), obstacle));
    }

    /** GPU and checkpoints are read under one lock, or a partition that Kerf is making or removing could pass as fixed. */
    private Snapshot inspect(PciAddress address) throws IOException, TimeoutException {
        LockedGpuSet locked = gpus.lockToInspect(address, timeout);
        try (locked) {
            CheckpointSnapshot checkpoints = state.checkpoints();
            Optional<VfioState> absence = passthrough.absence(address, checkpoints);
            if (absence.isPresent()) {
                late.forget(address);
                return new Snapshot(describe(address, absence.get(), passthrough), checkpoints);
            }
            GpuObservation observation = observe(locked.get(address), checkpoints);
            if (observation instanceof GpuObservation.Answered) {
                sampler.begin(locked.get(address));
            }
            return new Snapshot(observation, checkpoints);
        }
    }

    static GpuObservation describe(PciAddress gpu, VfioState absence, Passthrough passthrough) throws IOException {
        return switch (absence) {
            case VfioState.PassedThrough(Owner claim, boolean kept) ->
                new GpuObservation.OnVfio(kept, "the GPU is passed through to " + claim);
            case VfioState.Returning(Owner claim) ->
                unavailable(
                        "the kernel has not given the GPU back after %s; something may still use it".formatted(claim));
            case VfioState.Kept() ->
                passthrough
                        .obstacle(gpu, List.of(gpu))
                        .map(GpuObserver::unavailable)
                        .orElse(new GpuObservation.OnVfio(
                                true, "the GPU is bound to vfio-pci, and serves only virtual machines"));
        };
    }

    private static GpuObservation unavailable(String message) {
        return new GpuObservation.Failed(AdapterException.Reason.DRIVER_UNAVAILABLE, message);
    }

    private GpuObservation observe(LockedGpu locked, CheckpointSnapshot checkpoints) throws IOException {
        PciAddress address = locked.address();
        try {
            Card gpu = late.inspect(locked);
            exclusions.identify(address, gpu.uuid());
            Optional<GpuObservation> withheld = excluded(address)
                    .or(() -> state.blocks()
                            .find(locked.vendor(), DeviceId.whole(address), gpu)
                            .map(why -> new GpuObservation.Paused(why.reason(), why.message())));
            return withheld.isPresent()
                    ? withheld.get()
                    : check(locked, gpu, checkpoints.devicesOn(address).isEmpty());
        } catch (AdapterException e) {
            if (e.reason() == AdapterException.Reason.DRIVER_UNAVAILABLE) {
                modes.reconsider(address);
            }
            return new GpuObservation.Failed(e.reason(), String.valueOf(e.getMessage()));
        }
    }

    private GpuObservation check(LockedGpu locked, Card seen, boolean unclaimed) throws AdapterException, IOException {
        PciAddress address = locked.address();
        Card gpu = seen;
        GpuHealth health = healthChecker.check(locked, gpu);
        boolean idle = unclaimed && gpu.partitions().isEmpty();
        if (idle && health.gpu() == null && gpu.modeLock() == null && modes.retry(locked, gpu.partitioned())) {
            gpu = locked.inspect();
            health = healthChecker.check(locked, gpu);
        }
        boolean onlyForGuests = health.notReady() != null
                && expectsPassthrough
                && idle
                && !gpu.partitioned()
                && passthrough.obstacle(address, List.of(address)).isEmpty();
        return new GpuObservation.Answered(gpu, health, modes.refusal(address), onlyForGuests);
    }

    /** Warns of exclusions that match none of the node's GPUs. */
    void reviewExclusions(List<PciAddress> present) {
        if (!present.isEmpty()) {
            exclusions
                    .newlyUnmatched(present)
                    .forEach(entry -> LOG.warn("the entry {} of node.excludeCards matches no GPU of this node", entry));
        }
    }

    /** Lets go of each driver that none of the node's GPUs needs. One that will not be let go keeps no other. */
    void dropUnneededDrivers(List<PciAddress> present, Function<Vendor, ManagementState> managementOf)
            throws AdapterException {
        List<Vendor> inUse = vendors.of(
                present.stream().filter(gpu -> excluded(gpu).isEmpty()).toList());
        AdapterException failure = null;
        for (Vendor vendor : vendors.all()) {
            try {
                if (!inUse.contains(vendor) || !(managementOf.apply(vendor) instanceof ManagementState.Managed)) {
                    gpus.disconnect(vendor);
                }
            } catch (AdapterException e) {
                failure = e;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }
}

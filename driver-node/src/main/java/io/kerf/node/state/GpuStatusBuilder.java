package io.kerf.node.state;

import static io.kerf.kube.v1alpha1.PhysicalGPUStatus.DRIVER_READY;
import static io.kerf.kube.v1alpha1.PhysicalGPUStatus.HARDWARE_HEALTHY;
import static io.kerf.kube.v1alpha1.PhysicalGPUStatus.MANAGED;
import static io.kerf.kube.v1alpha1.PhysicalGPUStatus.MODE_SWITCHABLE;
import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ConditionBuilder;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Fault;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.api.device.Slot;
import io.kerf.api.state.Owner;
import io.kerf.kube.v1alpha1.ConditionReason;
import io.kerf.kube.v1alpha1.Conditions;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.CurrentState;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.NodeInfo;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.SickPartition;
import io.kerf.node.checkpoint.CheckpointSnapshot;
import io.kerf.node.checkpoint.PreparedDevice;
import io.kerf.node.gpu.ModeSwitcher;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out a GPU's status. Equal inputs give an equal status at any time, so an idle GPU causes no write. */
final class GpuStatusBuilder {
    private static final Condition IS_MANAGED = Conditions.of(
            MANAGED, true, ConditionReason.NO_OTHER_DRIVER, "no other device plugin or DRA driver serves the GPU");
    private static final Condition DRIVER_IS_READY =
            Conditions.of(DRIVER_READY, true, ConditionReason.DRIVER_LOADED, "the vendor's driver has the GPU");
    private static final String NOT_ASKED = "Kerf does not watch a GPU that it does not manage";

    private GpuStatusBuilder() {}

    static PhysicalGPUStatus next(
            String node,
            PciInfo pci,
            GpuObservation seen,
            CheckpointSnapshot checkpoints,
            @Nullable PhysicalGPUStatus earlier,
            Instant now) {
        // What was known of another model in the same socket says nothing of this one.
        boolean sameModel = earlier != null
                && earlier.pciInfo().vendorID().equals(pci.vendorID())
                && earlier.pciInfo().deviceID().equals(pci.deviceID());
        Capabilities capabilities = earlier != null && sameModel ? earlier.capabilities() : null;
        CurrentState state = earlier != null && sameModel ? earlier.currentState() : null;
        List<Condition> earlierConditions = earlier == null ? List.of() : earlier.conditions();
        List<Condition> conditions = new ArrayList<>(conditions(seen));
        if (seen
                instanceof
                GpuObservation.Answered(
                        Card gpu,
                        GpuHealth health,
                        Optional<ModeSwitcher.Refusal> refusal,
                        boolean onlyForGuests)) {
            capabilities = onlyForGuests
                    ? gpu.capabilities().forPassthroughOnly()
                    : withKnownProfiles(gpu.capabilities(), capabilities);
            state = new CurrentState(
                    gpu.uuid(),
                    gpu.driverVersion(),
                    gpu.linkGroup(),
                    gpu.partitioned(),
                    checkpoints.fixed(pci.address(), gpu.partitions()),
                    sickPartitions(gpu, health));
            if (capabilities.partitionSupport() != null) {
                conditions.add(modeSwitchable(gpu, refusal));
            }
        } else if (seen instanceof GpuObservation.OnVfio onVfio) {
            capabilities = onVfio.capabilities(pci, capabilities);
            state = onVfio.state(pci, state);
        }
        if (sameModel && !(seen instanceof GpuObservation.Answered)) {
            Conditions.find(earlierConditions, MODE_SWITCHABLE).ifPresent(conditions::add);
        }
        return new PhysicalGPUStatus(
                new NodeInfo(node),
                pci,
                capabilities,
                state,
                holders(pci.address(), checkpoints, partitions(seen, earlier)),
                Conditions.stamp(conditions, earlierConditions, now));
    }

    /** Older drivers list profiles only in the partitioned mode, but the GPU has them in either. */
    private static Capabilities withKnownProfiles(Capabilities now, @Nullable Capabilities earlier) {
        if (earlier == null
                || now.partitionSupport() == null
                || now.partitionsUniformly()
                || !now.profiles().isEmpty()
                || earlier.profiles().isEmpty()) {
            return now;
        }
        return new Capabilities(
                now.productName(),
                now.architecture(),
                now.computeAPI(),
                now.computeCapability(),
                now.memoryMiB(),
                earlier.partitionSupport(),
                now.strategies(),
                now.mpsClients(),
                now.driverMemoryCap());
    }

    private static List<SickPartition> sickPartitions(Card gpu, GpuHealth health) {
        List<SickPartition> sick = new ArrayList<>();
        health.partitions()
                .forEach(fault ->
                        sick.add(new SickPartition(requireNonNull(fault.slot()), fault.reason(), fault.message())));
        // That also keeps an earlier release's controller from offering the gap as room for a new partition.
        for (Slot slot : gpu.slotsOfMode()) {
            if (gpu.partitions().stream()
                            .noneMatch(partition -> partition.slot().equals(slot))
                    && sick.stream().noneMatch(other -> other.slot().equals(slot))) {
                sick.add(new SickPartition(slot, "PartitionMissing", "the driver shows no device"));
            }
        }
        return List.copyOf(sick);
    }

    private static List<Condition> conditions(GpuObservation seen) {
        return switch (seen) {
            case GpuObservation.Answered answered -> List.of(IS_MANAGED, driverReady(answered), hardwareHealthy(seen));
            case GpuObservation.Unmanaged(ConditionReason reason, String message) ->
                List.of(
                        Conditions.of(MANAGED, false, reason, message),
                        unknown(DRIVER_READY, ConditionReason.NOT_MANAGED, NOT_ASKED),
                        unknown(HARDWARE_HEALTHY, ConditionReason.NOT_MANAGED, NOT_ASKED));
            case GpuObservation.OnVfio(boolean kept, String message) ->
                List.of(
                        IS_MANAGED,
                        Conditions.of(
                                DRIVER_READY,
                                true,
                                kept ? ConditionReason.KEPT_FOR_PASSTHROUGH : ConditionReason.PASSED_THROUGH,
                                message),
                        Conditions.of(
                                HARDWARE_HEALTHY,
                                true,
                                ConditionReason.ON_THE_BUS,
                                "the GPU is on the PCI bus; only a guest's driver can tell more"));
            case GpuObservation.Paused(ConditionReason reason, String message) ->
                List.of(IS_MANAGED, Conditions.of(DRIVER_READY, false, reason, message), hardwareHealthy(seen));
            case GpuObservation.Failed(AdapterException.Reason reason, String message) ->
                List.of(IS_MANAGED, driverReady(reason, message), hardwareHealthy(seen));
        };
    }

    private static Condition driverReady(GpuObservation.Answered seen) {
        Fault cause = seen.health().notReady();
        if (cause == null) {
            return DRIVER_IS_READY;
        }
        String lead = seen.onlyForGuests() ? "the GPU serves only virtual machines: " : "";
        return Conditions.of(DRIVER_READY, seen.onlyForGuests(), cause.reason(), lead + cause.message());
    }

    private static Condition driverReady(AdapterException.Reason failure, String message) {
        return switch (failure) {
            case DRIVER_UNAVAILABLE -> Conditions.of(DRIVER_READY, false, ConditionReason.DRIVER_UNAVAILABLE, message);
            case CARD_LOST -> DRIVER_IS_READY;
            case BUSY, UNSUPPORTED, FAILED -> unknown(DRIVER_READY, ConditionReason.INSPECTION_FAILED, message);
        };
    }

    private static Condition hardwareHealthy(GpuObservation seen) {
        return seen.finding()
                .map(health -> health.gpu() == null
                        ? Conditions.of(
                                HARDWARE_HEALTHY,
                                true,
                                ConditionReason.RESPONDING,
                                "the GPU answers, and reports no fault")
                        : Conditions.of(
                                HARDWARE_HEALTHY,
                                false,
                                health.gpu().reason(),
                                health.gpu().message()))
                .orElseGet(() -> unknown(
                        HARDWARE_HEALTHY, ConditionReason.DRIVER_UNAVAILABLE, "only the vendor's driver can tell"));
    }

    private static Condition modeSwitchable(Card gpu, Optional<ModeSwitcher.Refusal> refusal) {
        if (gpu.modeLock() != null) {
            return Conditions.of(MODE_SWITCHABLE, false, ConditionReason.MODE_LOCKED, gpu.modeLock());
        }
        if (gpu.capabilities().partitionsUniformly()) {
            return Conditions.of(
                    MODE_SWITCHABLE,
                    false,
                    ConditionReason.FOLLOWS_LAYOUT,
                    "the mode changes by a layout, and not for a claim");
        }
        return refusal.map(last -> Conditions.of(
                        MODE_SWITCHABLE,
                        false,
                        last.permanent() ? ConditionReason.SWITCH_UNSUPPORTED : ConditionReason.GPU_BUSY,
                        last.message()))
                .orElseGet(() -> Conditions.of(
                        MODE_SWITCHABLE,
                        true,
                        ConditionReason.FOLLOWS_DEMAND,
                        "the mode is switched as claims need it"));
    }

    private static Condition unknown(String type, ConditionReason reason, String message) {
        return new ConditionBuilder(Conditions.of(type, false, reason, message))
                .withStatus("Unknown")
                .build();
    }

    /** While the GPU does not answer, its holders' partitions are taken to be as they were. */
    private static List<Partition> partitions(GpuObservation seen, @Nullable PhysicalGPUStatus earlier) {
        if (seen instanceof GpuObservation.Answered answered) {
            return answered.gpu().partitions();
        }
        List<Holder> holders = earlier == null ? List.of() : earlier.holders();
        return holders.stream()
                .flatMap(holder -> Stream.ofNullable(holder.device().hardware().slot())
                        .map(slot -> new Partition(slot, holder.partitionUUID())))
                .toList();
    }

    private static List<Holder> holders(PciAddress gpu, CheckpointSnapshot checkpoints, List<Partition> partitions) {
        return checkpoints.all().stream()
                .filter(checkpoint -> !checkpoint.released())
                .flatMap(checkpoint -> checkpoint.devicesOn(gpu).stream()
                        .map(prepared -> holder(checkpoint.owner(), prepared, partitions)))
                .sorted(Comparator.comparing(holder -> holder.device().toString()))
                .toList();
    }

    private static Holder holder(Owner claim, PreparedDevice prepared, List<Partition> partitions) {
        String uuid = partitions.stream()
                .filter(partition -> partition.slot().equals(prepared.hardware().slot()))
                .findFirst()
                .map(Partition::uuid)
                .orElse(null);
        return Holder.of(claim, prepared.device(), uuid, prepared.shares());
    }
}

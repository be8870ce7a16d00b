package io.kerf.node.inventory;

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
import io.kerf.kube.v1alpha1.Conditions;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.CurrentState;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.NodeInfo;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.SickPartition;
import io.kerf.node.hardware.ModeSwitches;
import io.kerf.node.health.Health;
import io.kerf.node.records.ClaimRef;
import io.kerf.node.records.Hold;
import io.kerf.node.records.Ledger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out a GPU's status. Equal inputs give an equal status at any time, so an idle GPU causes no write. */
final class Statuses {
    private static final Condition IS_MANAGED =
            Conditions.of(MANAGED, true, "NoOtherDriver", "no other device plugin or DRA driver serves the GPU");
    private static final Condition DRIVER_IS_READY =
            Conditions.of(DRIVER_READY, true, "DriverLoaded", "the vendor's driver has the GPU");
    private static final String NOT_ASKED = "Kerf does not watch a GPU that it does not manage";

    private Statuses() {}

    static PhysicalGPUStatus next(
            String node,
            PciInfo pci,
            Observation seen,
            Ledger ledger,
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
                Observation.Answered(
                        Card card,
                        Health health,
                        Optional<ModeSwitches.Refusal> refusal,
                        boolean onlyForGuests)) {
            capabilities = onlyForGuests
                    ? card.capabilities().forPassthroughOnly()
                    : withKnownProfiles(card.capabilities(), capabilities);
            state = new CurrentState(
                    card.uuid(),
                    card.driverVersion(),
                    card.linkGroup(),
                    card.partitioned(),
                    ledger.fixed(pci.address(), card.partitions()),
                    sickPartitions(health));
            if (capabilities.partitionSupport() != null) {
                conditions.add(modeSwitchable(card, refusal));
            }
        } else if (seen instanceof Observation.OnVfio onVfio) {
            capabilities = onVfio.capabilities(pci, capabilities);
            state = onVfio.state(pci, state);
        }
        if (sameModel && !(seen instanceof Observation.Answered)) {
            Conditions.find(earlierConditions, MODE_SWITCHABLE).ifPresent(conditions::add);
        }
        return new PhysicalGPUStatus(
                new NodeInfo(node),
                pci,
                capabilities,
                state,
                holders(pci.address(), ledger, partitions(seen, earlier)),
                Conditions.stamp(conditions, earlierConditions, now));
    }

    /** Older drivers list profiles only in the partitioned mode, but the GPU has them in either. */
    private static Capabilities withKnownProfiles(Capabilities now, @Nullable Capabilities earlier) {
        if (earlier == null
                || now.partitionSupport() == null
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
                now.mpsClients());
    }

    private static List<SickPartition> sickPartitions(Health health) {
        return health.partitions().stream()
                .map(fault -> new SickPartition(requireNonNull(fault.slot()), fault.reason(), fault.message()))
                .toList();
    }

    private static List<Condition> conditions(Observation seen) {
        return switch (seen) {
            case Observation.Answered answered -> List.of(IS_MANAGED, driverReady(answered), hardwareHealthy(seen));
            case Observation.Ceded(String reason, String message) ->
                List.of(
                        Conditions.of(MANAGED, false, reason, message),
                        unknown(DRIVER_READY, "NotManaged", NOT_ASKED),
                        unknown(HARDWARE_HEALTHY, "NotManaged", NOT_ASKED));
            case Observation.OnVfio(boolean kept, String message) ->
                List.of(
                        IS_MANAGED,
                        Conditions.of(DRIVER_READY, true, kept ? "KeptForPassthrough" : "PassedThrough", message),
                        Conditions.of(
                                HARDWARE_HEALTHY,
                                true,
                                "OnTheBus",
                                "the GPU is on the PCI bus; only a guest's driver can tell more"));
            case Observation.Paused(String reason, String message) ->
                List.of(IS_MANAGED, Conditions.of(DRIVER_READY, false, reason, message), hardwareHealthy(seen));
            case Observation.Failed(AdapterException.Reason reason, String message) ->
                List.of(IS_MANAGED, driverReady(reason, message), hardwareHealthy(seen));
        };
    }

    private static Condition driverReady(Observation.Answered seen) {
        Fault cause = seen.health().notReady();
        if (cause == null) {
            return DRIVER_IS_READY;
        }
        String lead = seen.onlyForGuests() ? "the GPU serves only virtual machines: " : "";
        return Conditions.of(DRIVER_READY, seen.onlyForGuests(), cause.reason(), lead + cause.message());
    }

    private static Condition driverReady(AdapterException.Reason failure, String message) {
        return switch (failure) {
            case DRIVER_UNAVAILABLE -> Conditions.of(DRIVER_READY, false, "DriverUnavailable", message);
            case CARD_LOST -> DRIVER_IS_READY;
            case BUSY, UNSUPPORTED, FAILED -> unknown(DRIVER_READY, "InspectionFailed", message);
        };
    }

    private static Condition hardwareHealthy(Observation seen) {
        return seen.finding()
                .map(health -> health.card() == null
                        ? Conditions.of(HARDWARE_HEALTHY, true, "Responding", "the GPU answers, and reports no fault")
                        : Conditions.of(
                                HARDWARE_HEALTHY,
                                false,
                                health.card().reason(),
                                health.card().message()))
                .orElseGet(() -> unknown(HARDWARE_HEALTHY, "DriverUnavailable", "only the vendor's driver can tell"));
    }

    private static Condition modeSwitchable(Card card, Optional<ModeSwitches.Refusal> refusal) {
        if (card.modeLock() != null) {
            return Conditions.of(MODE_SWITCHABLE, false, "ModeLocked", card.modeLock());
        }
        return refusal.map(last -> Conditions.of(
                        MODE_SWITCHABLE, false, last.permanent() ? "SwitchUnsupported" : "CardBusy", last.message()))
                .orElseGet(() -> Conditions.of(
                        MODE_SWITCHABLE, true, "FollowsDemand", "the mode is switched as claims need it"));
    }

    private static Condition unknown(String type, String reason, String message) {
        return new ConditionBuilder(Conditions.of(type, false, reason, message))
                .withStatus("Unknown")
                .build();
    }

    /** While the GPU does not answer, its holders' partitions are taken to be as they were. */
    private static List<Partition> partitions(Observation seen, @Nullable PhysicalGPUStatus earlier) {
        if (seen instanceof Observation.Answered answered) {
            return answered.card().partitions();
        }
        List<Holder> holders = earlier == null ? List.of() : earlier.holders();
        return holders.stream()
                .flatMap(holder -> Stream.ofNullable(holder.device().hardware().slot())
                        .map(slot -> new Partition(slot, holder.partitionUUID())))
                .toList();
    }

    private static List<Holder> holders(PciAddress card, Ledger ledger, List<Partition> partitions) {
        return ledger.records().stream()
                .filter(record -> !record.released())
                .flatMap(record -> record.holdsOn(card).stream().map(hold -> holder(record.claim(), hold, partitions)))
                .sorted(Comparator.comparing(holder -> holder.device().toString()))
                .toList();
    }

    private static Holder holder(ClaimRef claim, Hold hold, List<Partition> partitions) {
        String uuid = partitions.stream()
                .filter(partition -> partition.slot().equals(hold.hardware().slot()))
                .findFirst()
                .map(Partition::uuid)
                .orElse(null);
        return new Holder(hold.device(), claim.namespace(), claim.name(), claim.uid(), uuid);
    }
}

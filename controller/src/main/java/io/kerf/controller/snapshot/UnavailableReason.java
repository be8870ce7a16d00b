package io.kerf.controller.snapshot;

import io.fabric8.kubernetes.api.model.Condition;
import io.kerf.api.Names;
import io.kerf.api.state.Conflict;
import io.kerf.controller.scheduler.Features;
import io.kerf.kube.v1alpha1.ConditionReason;
import io.kerf.kube.v1alpha1.Conditions;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import java.util.List;
import java.util.Optional;

/** Why a device is not on offer, whether or not a claim is in the way. Each reads on from "2 GPUs are". */
public enum UnavailableReason {
    UNHEALTHY("unhealthy"),
    CORDONED("cordoned"),
    TAINTED("tainted"),
    MAINTENANCE("under maintenance"),
    LAYOUT("being cut to a new layout"),
    LAYOUT_MISSING("waiting to get the partitions of a layout back"),
    LAYOUT_UNKNOWN("on a node that cannot read the state of its layout"),
    NO_DRIVER("without a working driver"),
    NO_CDI("on a node whose container runtime has CDI off"),
    NO_CDI_FOLDER("on a node whose container runtime does not read Kerf's CDI folder"),
    NO_NRI("on a node whose container runtime lets any pod use them, and has NRI off"),
    UNMANAGED("excluded, or served by another plugin"),
    NO_AGENT("on a node whose kerf-node is not ready"),
    MODE("unable to switch MIG mode"),
    FIXED("cut into other partitions that stay"),
    OTHER_MODE("in another partition mode, which only an administrator changes"),
    GATE("not cut on demand without the feature gate " + Features.Gate.PARTITIONABLE_DEVICES);

    private final String text;

    UnavailableReason(String text) {
        this.text = text;
    }

    /** What keeps a whole GPU out of service, if anything does. */
    static Optional<UnavailableReason> of(PhysicalGPU object) {
        List<Condition> conditions = object.getStatus().conditions();
        if (!Conditions.isTrue(conditions, PhysicalGPUStatus.MANAGED)) {
            return Optional.of(UNMANAGED);
        }
        if (!Conditions.isTrue(conditions, PhysicalGPUStatus.DRIVER_READY)) {

            return Optional.of(
                    switch (ConditionReason.of(conditions, PhysicalGPUStatus.DRIVER_READY)) {
                        case MAINTENANCE, DRIVER_STILL_HELD -> MAINTENANCE;
                        case LAYOUT_CHANGING -> LAYOUT;
                        case LAYOUT_MISSING -> LAYOUT_MISSING;
                        case LAYOUT_UNKNOWN -> LAYOUT_UNKNOWN;
                        case CDI_DISABLED -> NO_CDI;
                        case CDI_FOLDER_NOT_READ -> NO_CDI_FOLDER;
                        case NRI_UNAVAILABLE -> NO_NRI;
                        default -> NO_DRIVER;
                    });
        }
        if (!Conditions.isTrue(conditions, PhysicalGPUStatus.HARDWARE_HEALTHY)) {
            return Optional.of(UNHEALTHY);
        }
        return Names.isSet(object.getMetadata().getLabels(), Names.CORDON_LABEL)
                ? Optional.of(CORDONED)
                : Optional.empty();
    }

    /** Takes what would be in the way even if the GPU were idle. */
    public static UnavailableReason of(Conflict conflict) {
        return switch (conflict) {
            case Conflict.UnhealthyPartition _ -> UNHEALTHY;
            case Conflict.FixedPartition _ -> FIXED;
            case Conflict.NotInMode _ -> OTHER_MODE;
            default -> MODE;
        };
    }

    /** An outage may pass by itself, but these wait for an administrator's decision. */
    public boolean isLasting() {
        return this == OTHER_MODE || this == GATE;
    }

    @Override
    public String toString() {
        return text;
    }
}

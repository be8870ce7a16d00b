package io.kerf.kube.v1alpha1;

import io.fabric8.kubernetes.api.model.Condition;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The reasons of a PhysicalGPU's conditions. Adapters add their own, for faults and host checks. */
public enum ConditionReason {
    // Of Managed.
    NO_OTHER_DRIVER("NoOtherDriver"),
    OTHER_DRIVER("OtherDriver"),
    EXCLUDED("Excluded"),

    // Of DriverReady.
    NOT_MANAGED("NotManaged"),
    DRIVER_LOADED("DriverLoaded"),
    DRIVER_UNAVAILABLE("DriverUnavailable"),
    INSPECTION_FAILED("InspectionFailed"),
    KEPT_FOR_PASSTHROUGH("KeptForPassthrough"),
    PASSED_THROUGH("PassedThrough"),
    MAINTENANCE("Maintenance"),
    DRIVER_STILL_HELD("DriverStillHeld"),
    /** On this one the controller evicts the GPU's pods. */
    LAYOUT_CHANGING("LayoutChanging"),
    LAYOUT_MISSING("LayoutMissing"),
    LAYOUT_UNKNOWN("LayoutUnknown"),
    /** The container runtime would not give the GPU to a pod. */
    CDI_DISABLED("CDIDisabled"),
    /** The container runtime would not find the GPU's CDI spec. */
    CDI_FOLDER_NOT_READ("CDIFolderNotRead"),
    /** The container runtime would give the GPU to pods that did not ask for it. */
    NRI_UNAVAILABLE("NRIUnavailable"),

    // Of HardwareHealthy.
    RESPONDING("Responding"),
    ON_THE_BUS("OnTheBus"),

    // Of ModeSwitchable.
    FOLLOWS_DEMAND("FollowsDemand"),
    FOLLOWS_LAYOUT("FollowsLayout"),
    MODE_LOCKED("ModeLocked"),
    SWITCH_UNSUPPORTED("SwitchUnsupported"),
    GPU_BUSY("CardBusy"),

    // Of HostReady.
    CHECKS_PASSED("ChecksPassed"),

    /** An adapter's, a newer node's, or none at all. */
    OTHER("Other");

    private static final Map<String, ConditionReason> BY_TEXT =
            Arrays.stream(values()).collect(Collectors.toUnmodifiableMap(reason -> reason.text, reason -> reason));

    private final String text;

    ConditionReason(String text) {
        this.text = text;
    }

    public static ConditionReason parse(@Nullable String text) {
        return text == null ? OTHER : BY_TEXT.getOrDefault(text, OTHER);
    }

    /** That of the condition of this type. */
    public static ConditionReason of(List<Condition> conditions, String type) {
        return Conditions.find(conditions, type)
                .map(condition -> parse(condition.getReason()))
                .orElse(OTHER);
    }

    public boolean isAboutLayout() {
        return this == LAYOUT_CHANGING || this == LAYOUT_MISSING || this == LAYOUT_UNKNOWN;
    }

    public boolean isAboutRuntime() {
        return this == CDI_DISABLED || this == CDI_FOLDER_NOT_READ || this == NRI_UNAVAILABLE;
    }

    @Override
    public String toString() {
        return text;
    }
}

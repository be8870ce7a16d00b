package io.kerf.kube.v1alpha1;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.fabric8.kubernetes.api.model.Condition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What came of a GPUClass.
 *
 * @param cards how many GPUs match
 * @param vendors whose GPUs it covers; empty in the status of an earlier release
 * @param free for people: the names, and how much of each is free; absent where that is not counted
 */
@JsonIgnoreProperties(ignoreUnknown = true)
public record GPUClassStatus(
        long observedGeneration,
        int cards,
        @JsonSetter(nulls = Nulls.AS_EMPTY) List<String> vendors,
        @JsonSetter(nulls = Nulls.AS_EMPTY) List<Resource> resources,
        @JsonSetter(nulls = Nulls.AS_EMPTY) List<Condition> conditions,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String free) {

    public GPUClassStatus(long observedGeneration, int cards, List<Resource> resources, List<Condition> conditions) {
        this(observedGeneration, cards, List.of(), resources, conditions, null);
    }

    /** The class is valid, its DeviceClasses exist, and some GPU can serve it. */
    public static final String READY = "Ready";

    /** The cluster has the feature gates for all that the class offers. */
    public static final String FEATURES_AVAILABLE = "FeaturesAvailable";

    /** On the class that stands behind a vendor's own resource names: they work in every namespace. */
    public static final String VENDOR_NAMES = "VendorNames";

    /** On the same class, where the chart asks for them: it has the DeviceClasses of the vendor's own DRA driver. */
    public static final String VENDOR_DEVICE_CLASSES = "VendorDeviceClasses";

    /** On a class that has {@code spec.reclaim}: all its running pods can be measured. */
    public static final String RECLAIMING = "Reclaiming";

    /**
     * One thing that pods can ask for.
     *
     * @param name for a container's limits
     * @param deviceClassName for a claim
     * @param capacity how much of it the GPUs in service could give if they were idle, in the unit of a limit
     * @param free how much of it they can give now
     */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record Resource(
            String name,
            String deviceClassName,
            @Nullable Long capacity,
            @Nullable Long free) {
        public Resource(String name, String deviceClassName) {
            this(name, deviceClassName, null, null);
        }
    }
}

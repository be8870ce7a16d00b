package io.kerf.kube.v1alpha1;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import io.fabric8.kubernetes.api.model.LabelSelector;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A GPUClass as its author wrote it. Every field is optional and stays text, so that a value which makes no sense
 * becomes a condition on that class rather than a failure to list them all.
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
@JsonIgnoreProperties(ignoreUnknown = true)
public record GPUClassSpec(
        @Nullable String vendor,
        @Nullable LabelSelector selector,
        @Nullable List<String> names,
        @Nullable Requirements requirements,
        @Nullable List<String> offers,
        @Nullable String deviceType,
        @Nullable Nvidia nvidia,
        @Nullable Sharing sharing,
        @Nullable MpsTenancy mps,
        @Nullable String memoryCap,
        @Nullable Reclaim reclaim) {

    public static final GPUClassSpec EMPTY = offering(null);

    /** A class that chooses no GPUs. */
    public static GPUClassSpec offering(@Nullable List<String> offers) {
        return new GPUClassSpec(null, null, null, null, offers, null, null, null, null, null, null);
    }

    public GPUClassSpec withVendor(String other) {
        return new GPUClassSpec(
                other, selector, names, requirements, offers, deviceType, nvidia, sharing, mps, memoryCap, reclaim);
    }

    public GPUClassSpec withMps(@Nullable MpsTenancy other) {
        return new GPUClassSpec(
                vendor, selector, names, requirements, offers, deviceType, nvidia, sharing, other, memoryCap, reclaim);
    }

    public GPUClassSpec withMemoryCap(@Nullable String other) {
        return new GPUClassSpec(
                vendor, selector, names, requirements, offers, deviceType, nvidia, sharing, mps, other, reclaim);
    }

    /** Apart from {@link Sharing}, whose presence makes a class one of a single resource. */
    public record MpsTenancy(@Nullable Boolean acrossNamespaces) {}

    public record Reclaim(
            @Nullable String idleFor,
            @Nullable String notice,
            @Nullable Boolean allowExemption) {}

    public record Requirements(
            @Nullable String minMemory, @Nullable String minComputeCapability) {}

    public record Nvidia(@Nullable Mig mig) {}

    public record Mig(@Nullable String profile) {}

    public record Sharing(
            String strategy,
            @Nullable Integer percent,
            @Nullable TimeSlicing timeSlicing,
            @Nullable Mps mps) {}

    public record TimeSlicing(@Nullable String interval) {}

    public record Mps(@Nullable Integer defaultActiveThreadPercentage) {}
}

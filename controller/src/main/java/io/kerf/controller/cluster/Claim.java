package io.kerf.controller.cluster;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceConstraint;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequest;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestAllocationResult;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimConsumerReference;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Kind;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.Version;
import io.kerf.api.Names;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.cluster.AllocatedClaim.Standing;
import io.kerf.kube.v1alpha1.Conditions;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.annotation.JsonDeserialize;

/**
 * The parts of a ResourceClaim that the controller needs.
 *
 * <p>The client's own model decodes each opaque config as the Kubernetes object it says it is. Any tenant can write one
 * that does not decode, and the list of all claims would fail with it. This model never reads a config.
 */
@Group("resource.k8s.io")
@Version("v1")
@Kind("ResourceClaim")
@Plural("resourceclaims")
@JsonDeserialize(using = ValueDeserializer.None.class)
@JsonIgnoreProperties(ignoreUnknown = true)
public final class Claim implements HasMetadata, Namespaced {
    /** The binding condition of a shared device that is not in use yet, and the condition by which it fails. */
    public static final String SHARE_GRANTED = Names.DRIVER + "/ShareGranted";

    public static final String SHARE_REFUSED = Names.DRIVER + "/ShareRefused";

    private ObjectMeta metadata = new ObjectMeta();

    @JsonProperty
    private Spec spec = new Spec(null);

    @JsonProperty
    private Status status = new Status(null, List.of(), List.of());

    @JsonIgnoreProperties(ignoreUnknown = true)
    record Spec(@Nullable Wanted devices) {}

    /** What the claim asks for, of any driver. */
    @JsonIgnoreProperties(ignoreUnknown = true)
    public record Wanted(
            @JsonSetter(nulls = Nulls.AS_EMPTY) List<DeviceRequest> requests,
            @JsonSetter(nulls = Nulls.AS_EMPTY) List<DeviceConstraint> constraints) {}

    @JsonIgnoreProperties(ignoreUnknown = true)
    record Status(
            @Nullable Allocation allocation,
            @JsonSetter(nulls = Nulls.AS_EMPTY) List<ResourceClaimConsumerReference> reservedFor,
            @JsonSetter(nulls = Nulls.AS_EMPTY) List<DeviceStatus> devices) {}

    @JsonIgnoreProperties(ignoreUnknown = true)
    record Allocation(@Nullable Devices devices, @Nullable String allocationTimestamp) {}

    @JsonIgnoreProperties(ignoreUnknown = true)
    record Devices(@JsonSetter(nulls = Nulls.AS_EMPTY) List<DeviceRequestAllocationResult> results) {}

    @JsonIgnoreProperties(ignoreUnknown = true)
    public record DeviceStatus(
            String driver,
            String device,
            @Nullable String shareID,
            @Nullable JsonNode data,
            @JsonSetter(nulls = Nulls.AS_EMPTY) List<Condition> conditions) {}

    public Wanted wanted() {
        return spec.devices() == null ? new Wanted(List.of(), List.of()) : spec.devices();
    }

    public boolean isAllocated() {
        return status.allocation() != null;
    }

    /** Those of every driver, in their stored order. */
    public List<DeviceStatus> deviceStatuses() {
        return status.devices();
    }

    /** The devices of Kerf's that are allocated to the claim. */
    public List<DeviceRequestAllocationResult> results() {
        Allocation allocation = status.allocation();
        if (allocation == null || allocation.devices() == null) {
            return List.of();
        }
        return allocation.devices().results().stream()
                .filter(result -> Names.DRIVER.equals(result.getDriver()))
                .toList();
    }

    /** Those that carry a binding condition. */
    public List<DeviceRequestAllocationResult> waitingResults() {
        return results().stream()
                .filter(result -> result.getBindingConditions().contains(SHARE_GRANTED))
                .toList();
    }

    public AllocatedClaim tenant() {
        List<AllocatedClaim.Use> uses = results().stream()
                .filter(result -> !Boolean.TRUE.equals(result.getAdminAccess()))
                .flatMap(
                        result -> DeviceName.parse(result.getDevice())
                                .map(device -> new AllocatedClaim.Use(device, percent(result)))
                                .stream())
                .toList();
        boolean firm = waitingResults().isEmpty() || isAnswered(SHARE_GRANTED);
        Standing standing = isAnswered(SHARE_REFUSED) ? Standing.REFUSED : firm ? Standing.FIRM : Standing.WAITING;
        return new AllocatedClaim(metadata.getUid(), uses, standing);
    }

    /** When it was allocated or, where the scheduler does not say, created. */
    public String since() {
        Allocation allocation = status.allocation();
        return allocation == null || allocation.allocationTimestamp() == null
                ? metadata.getCreationTimestamp()
                : allocation.allocationTimestamp();
    }

    public boolean hasDeviceStatus() {
        return !status.devices().isEmpty();
    }

    private boolean isAnswered(String condition) {
        return status.devices().stream()
                .anyMatch(device ->
                        Names.DRIVER.equals(device.driver()) && Conditions.isTrue(device.conditions(), condition));
    }

    private static int percent(DeviceRequestAllocationResult result) {
        Quantity percent = result.getConsumedCapacity().get(DeviceName.SHARE_PERCENT);
        return percent == null ? 100 : percent.getNumericalAmount().intValue();
    }

    @Override
    public String toString() {
        return metadata.getNamespace() + "/" + metadata.getName();
    }

    public List<ResourceClaimConsumerReference> consumers() {
        return status.reservedFor();
    }

    @Override
    public ObjectMeta getMetadata() {
        return metadata;
    }

    @Override
    public void setMetadata(ObjectMeta metadata) {
        this.metadata = metadata;
    }

    @Override
    public void setApiVersion(String version) {}
}

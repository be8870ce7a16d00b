package io.kerf.node.records;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The JSON of a checkpoint. Other releases read these names, so none may change.
 *
 * @param boot the id of the boot in which it was written; empty or absent where the kernel does not tell
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
record StoredCheckpoint(
        int version,
        @Nullable String boot,
        Claim claim,
        @Nullable List<String> pods,
        List<Device> holds,
        Boolean released,
        @Nullable Boolean waiting) {
    /** Rises only with a change that an older release would misread. A new field needs none. */
    static final int VERSION = 1;

    record Claim(String namespace, String name, String uid) {}

    record Device(
            String device,
            Boolean made,
            Boolean foundPartitioned,
            Integer percent,
            Integer mpsClients,
            @JsonProperty(required = true) @Nullable Sharing setup,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            Vfio handover,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            String tenantGroup) {
        static Device of(Hold hold) {
            return new Device(
                    hold.device().toString(),
                    hold.made(),
                    hold.foundPartitioned(),
                    hold.percent(),
                    hold.mpsClients(),
                    hold.setup() == null ? null : Sharing.of(hold.setup()),
                    hold.handover() == null ? null : Vfio.of(hold.handover()),
                    hold.tenantGroup());
        }

        Hold toModel() {
            return new Hold(
                    DeviceName.of(device),
                    made,
                    foundPartitioned,
                    percent,
                    mpsClients,
                    tenantGroup,
                    setup == null ? null : setup.toModel(),
                    handover == null ? null : handover.toModel());
        }
    }

    record Sharing(@Nullable String interval, Map<String, String> found) {
        static Sharing of(Setup setup) {
            return new Sharing(
                    setup.interval() == null ? null : setup.interval().toString(), new TreeMap<>(setup.found()));
        }

        Setup toModel() {
            return new Setup(
                    interval == null
                            ? null
                            : Stream.of(Interval.values())
                                    .filter(known -> known.toString().equals(interval))
                                    .findFirst()
                                    .orElseThrow(
                                            () -> new IllegalArgumentException("there is no interval " + interval)),
                    found);
        }
    }

    record Vfio(List<PciFunction> found, Map<String, String> settings, Boolean lapsed) {
        static Vfio of(Handover handover) {
            List<PciFunction> found = handover.found().stream()
                    .map(each -> new PciFunction(each.function().toString(), each.driver(), each.override()))
                    .toList();
            return new Vfio(found, new TreeMap<>(handover.settings()), handover.lapsed());
        }

        Handover toModel() {
            List<Handover.Binding> bindings = found.stream()
                    .map(each ->
                            new Handover.Binding(PciAddress.parse(each.function()), each.driver(), each.override()))
                    .toList();
            return new Handover(bindings, settings, lapsed);
        }
    }

    record PciFunction(String function, String driver, String override) {}

    static StoredCheckpoint of(ClaimRecord record, String boot) {
        ClaimRef claim = record.claim();
        return new StoredCheckpoint(
                VERSION,
                boot,
                new Claim(claim.namespace(), claim.name(), claim.uid()),
                record.pods(),
                record.holds().stream().map(Device::of).toList(),
                record.released(),
                record.phase() == ClaimRecord.Phase.WAITING ? Boolean.TRUE : null);
    }

    /** A field that is missing or malformed ends in an unchecked exception. */
    ClaimRecord toModel() {
        ClaimRecord.Phase unreleased =
                Boolean.TRUE.equals(waiting) ? ClaimRecord.Phase.WAITING : ClaimRecord.Phase.PREPARED;
        return new ClaimRecord(
                new ClaimRef(claim.namespace(), claim.name(), claim.uid()),
                requireNonNullElse(pods, List.of()),
                holds.stream().map(Device::toModel).toList(),
                released ? ClaimRecord.Phase.RELEASED : unreleased);
    }
}

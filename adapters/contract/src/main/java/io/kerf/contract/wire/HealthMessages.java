package io.kerf.contract.wire;

import static io.kerf.contract.wire.Fields.atMost;
import static io.kerf.contract.wire.Fields.matching;
import static io.kerf.contract.wire.Fields.name;
import static io.kerf.contract.wire.Fields.prose;
import static io.kerf.contract.wire.Fields.require;

import io.kerf.api.adapter.Diagnosis;
import io.kerf.api.adapter.Diagnosis.Recovery;
import io.kerf.api.adapter.Fault;
import java.util.List;
import java.util.regex.Pattern;

/** Faults and diagnoses. */
public final class HealthMessages {
    public static final int MAX_FAULTS = 128;
    private static final int MAX_CURSOR = 128;
    static final Pattern REASON = Pattern.compile("[A-Z][A-Za-z0-9]{0,63}");

    /** The faults of one answer, and the cursor that acknowledges them. */
    public record Batch(List<Fault> faults, String cursor) {}

    private HealthMessages() {}

    public static V1.ListFaultsResponse write(Batch batch) {
        return V1.ListFaultsResponse.newBuilder()
                .addAllFaults(batch.faults().stream().map(HealthMessages::write).toList())
                .setCursor(batch.cursor())
                .build();
    }

    public static V1.DiagnoseCardResponse write(Diagnosis diagnosis) {
        V1.DiagnoseCardResponse.Builder message = V1.DiagnoseCardResponse.newBuilder()
                .setRecovery(
                        switch (diagnosis.recovery()) {
                            case NEEDED -> V1.Recovery.RECOVERY_NEEDED;
                            case NOT_NEEDED -> V1.Recovery.RECOVERY_NOT_NEEDED;
                            case UNKNOWN -> V1.Recovery.RECOVERY_UNSPECIFIED;
                        });
        if (diagnosis.fault() != null) {
            message.setFault(write(diagnosis.fault()));
        }
        if (diagnosis.notReady() != null) {
            message.setNotReady(write(diagnosis.notReady()));
        }
        return message.build();
    }

    private static V1.Fault write(Fault fault) {
        V1.Fault.Builder message =
                V1.Fault.newBuilder().setReason(fault.reason()).setMessage(prose(fault.message()));
        if (fault.slot() != null) {
            message.setSlot(DeviceMessages.write(fault.slot()));
        }
        return message.build();
    }

    public static Batch read(V1.ListFaultsResponse message) {
        require(message.getFaultsCount() == 0 || !message.getCursor().isEmpty(), "faults came without a cursor");
        return new Batch(
                atMost("faults", message.getFaultsList(), MAX_FAULTS).stream()
                        .map(HealthMessages::read)
                        .toList(),
                name("cursor", message.getCursor(), MAX_CURSOR));
    }

    public static Diagnosis read(V1.DiagnoseCardResponse message) {
        require(
                !message.getFault().hasSlot() && !message.getNotReady().hasSlot(),
                "the fault of a diagnosis must have no slot");
        return new Diagnosis(
                switch (message.getRecovery()) {
                    case RECOVERY_NEEDED -> Recovery.NEEDED;
                    case RECOVERY_NOT_NEEDED -> Recovery.NOT_NEEDED;
                    case RECOVERY_UNSPECIFIED, UNRECOGNIZED -> Recovery.UNKNOWN;
                },
                message.hasFault() ? read(message.getFault()) : null,
                message.hasNotReady() ? read(message.getNotReady()) : null);
    }

    private static Fault read(V1.Fault fault) {
        return new Fault(
                fault.hasSlot() ? DeviceMessages.read(fault.getSlot()) : null,
                matching("a fault's reason", fault.getReason(), REASON, "one word in upper camel case"),
                prose(fault.getMessage()));
    }
}

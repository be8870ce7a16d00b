package io.kerf.contract.conformance;

import static io.kerf.contract.conformance.Checks.expect;

import com.google.protobuf.UnknownFieldSet;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.contract.conformance.Checks.Breach;
import io.kerf.contract.wire.AdapterGrpc;
import io.kerf.contract.wire.V1;
import io.kerf.contract.wire.VendorMessages;
import java.time.Duration;
import java.util.Optional;

/** The rules that show only on the wire: statuses, malformed requests, cursors. */
final class ProtocolChecks {
    static final String ADAPTER = "the adapter";
    private static final String NO_SUCH_GPU = "ffff:ff:1f.7";
    private static final int FUTURE_FIELD = 9999;

    private final Checks checks;
    private final ManagedChannel channel;
    private final Duration timeout;

    ProtocolChecks(Checks checks, ManagedChannel channel, Duration timeout) {
        this.checks = checks;
        this.channel = channel;
        this.timeout = timeout;
    }

    Optional<Vendor> describe() {
        return checks.ask(
                ADAPTER,
                "serves %s and names its vendor".formatted(AdapterGrpc.SERVICE_NAME),
                () -> VendorMessages.read(stub().describe(V1.DescribeRequest.getDefaultInstance())));
    }

    void requests() {
        checks.check(ADAPTER, "ignores a field that it does not know", () -> {
            var field = UnknownFieldSet.Field.newBuilder().addVarint(1).build();
            var unknown =
                    UnknownFieldSet.newBuilder().addField(FUTURE_FIELD, field).build();
            VendorMessages.read(stub().describe(V1.DescribeRequest.newBuilder()
                    .setUnknownFields(unknown)
                    .build()));
        });
        checks.check(ADAPTER, "refuses a malformed address", () -> {
            expectStatus(Status.Code.INVALID_ARGUMENT, () -> inspect(""));
            expectStatus(Status.Code.INVALID_ARGUMENT, () -> inspect("first GPU"));
        });
        checks.check(ADAPTER, "says that it does not have a GPU that is not there", () -> {
            expectStatus(Status.Code.NOT_FOUND, () -> inspect(NO_SUCH_GPU));
            var device = V1.Device.newBuilder().setCard(NO_SUCH_GPU);
            expectStatus(
                    Status.Code.NOT_FOUND,
                    () -> stub().getDeviceEdits(V1.GetDeviceEditsRequest.newBuilder()
                            .setDevice(device)
                            .build()));
        });
    }

    /** Acknowledges the GPU's faults, so a node that has not seen them yet never will. */
    void cursors(PciAddress gpu) {
        String rule = "tells a fault until it is acknowledged";
        V1.ListFaultsResponse first;
        try {
            first = faults(gpu, "");
        } catch (StatusRuntimeException e) {
            // Unless the call is left out, the check of the GPU's health fails for the same cause.
            checks.skip(gpu, rule, "ListFaults is " + e.getStatus().getCode());
            return;
        }
        if (first.getFaultsCount() == 0) {
            checks.skip(gpu, rule, "it has no fault to tell");
            return;
        }
        checks.check(gpu, rule, () -> {
            V1.ListFaultsResponse again = faults(gpu, "not one of the adapter's");
            expect(again.getFaultsList().containsAll(first.getFaultsList()), "a fault was told only once");
            expect(faults(gpu, again.getCursor()).getFaultsCount() == 0, "an acknowledged fault was told again");
        });
    }

    private V1.ListFaultsResponse faults(PciAddress gpu, String cursor) {
        return stub().listFaults(V1.ListFaultsRequest.newBuilder()
                .setCard(gpu.toString())
                .setCursor(cursor)
                .build());
    }

    private void inspect(String gpu) {
        stub().inspectCard(V1.InspectCardRequest.newBuilder().setCard(gpu).build());
    }

    private static void expectStatus(Status.Code code, Runnable call) throws Breach {
        try {
            call.run();
        } catch (StatusRuntimeException e) {
            String message = e.getStatus().getDescription();
            expect(e.getStatus().getCode() == code, "expected %s, but got %s".formatted(code, e.getMessage()));
            expect(message != null && !message.isBlank(), code + " came without a message");
            return;
        }
        throw new Breach("expected %s, but the call succeeded".formatted(code));
    }

    private AdapterGrpc.AdapterBlockingStub stub() {
        return AdapterGrpc.newBlockingStub(channel).withDeadlineAfter(timeout);
    }
}

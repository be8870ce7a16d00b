package io.kerf.contract.wire;

import io.grpc.Status;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;

/**
 * An adapter's failures as gRPC statuses. The four with a meaning have codes that no gRPC library raises by itself, so
 * that trouble with the connection is never taken for the adapter's word on a GPU.
 */
public final class Failures {
    private Failures() {}

    public static Status write(AdapterException failure) {
        Status status = switch (failure.reason()) {
            case DRIVER_UNAVAILABLE -> Status.NOT_FOUND;
            case CARD_LOST -> Status.DATA_LOSS;
            case BUSY -> Status.ABORTED;
            case UNSUPPORTED -> Status.FAILED_PRECONDITION;
            case FAILED -> Status.INTERNAL;
        };
        return status.withDescription(Fields.prose(String.valueOf(failure.getMessage())));
    }

    public static Reason reason(Status.Code code) {
        return switch (code) {
            case NOT_FOUND -> Reason.DRIVER_UNAVAILABLE;
            case DATA_LOSS -> Reason.CARD_LOST;
            case ABORTED -> Reason.BUSY;
            case FAILED_PRECONDITION, UNIMPLEMENTED -> Reason.UNSUPPORTED;
            default -> Reason.FAILED;
        };
    }
}

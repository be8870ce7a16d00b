package io.kerf.contract;

import static io.kerf.contract.wire.Fields.prose;

import com.google.protobuf.Empty;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Vendor;
import io.kerf.contract.wire.AdapterGrpc;
import io.kerf.contract.wire.AdapterGrpc.AdapterBlockingStub;
import io.kerf.contract.wire.Failures;
import io.kerf.contract.wire.V1;
import io.kerf.contract.wire.VendorMessages;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The connection to one adapter, made when a call needs it. A channel serves for one connection only: gRPC would come
 * back to a restarted adapter after a pause that grows to two minutes, and without asking who it is.
 */
final class AdapterChannel implements AutoCloseable {
    private final Vendor vendor;
    private final Path socket;
    private final Duration callTimeout;
    private final Duration greetingTimeout;
    private final AtomicReference<@Nullable ManagedChannel> current = new AtomicReference<>();

    /** The timeout covers a call that hangs and the greeting after it, by which the blame is placed. */
    AdapterChannel(Vendor vendor, Path socket, Duration timeout) {
        this.vendor = vendor;
        this.socket = socket;
        this.callTimeout = timeout.multipliedBy(3).dividedBy(4);
        this.greetingTimeout = timeout.dividedBy(5);
    }

    /**
     * @param operation completes the sentence "cannot ..."
     * @param exchange sends the request and reads the answer
     */
    <T> T call(String operation, Function<AdapterBlockingStub, T> exchange) throws AdapterException {
        ManagedChannel channel = channel(operation);
        try {
            return exchange.apply(stub(channel, callTimeout));
        } catch (IllegalArgumentException e) {
            throw failure(Reason.FAILED, operation, "broke the contract: " + e.getMessage(), e);
        } catch (StatusRuntimeException e) {
            Status status = e.getStatus();
            throw switch (status.getCode()) {
                case UNAVAILABLE -> failure(Reason.DRIVER_UNAVAILABLE, operation, "went away: " + detail(status), e);
                case DEADLINE_EXCEEDED, CANCELLED -> {
                    requireAlive(channel, operation);
                    yield failure(Reason.CARD_LOST, operation, "is running, but has not answered in time", e);
                }
                case UNIMPLEMENTED -> failure(Reason.UNSUPPORTED, operation, "does not implement the call", e);
                case NOT_FOUND, DATA_LOSS, ABORTED, FAILED_PRECONDITION, INTERNAL ->
                    new AdapterException(Failures.reason(status.getCode()), prose(detail(status)), e);
                default -> failure(Reason.FAILED, operation, "failed, " + status.getCode() + ": " + detail(status), e);
            };
        }
    }

    /** As {@link #call}, for one that an adapter may leave out. */
    <T> T optional(String operation, T absent, Function<AdapterBlockingStub, T> exchange) throws AdapterException {
        return call(operation, stub -> {
            try {
                return exchange.apply(stub);
            } catch (StatusRuntimeException e) {
                if (e.getStatus().getCode() == Status.Code.UNIMPLEMENTED) {
                    return absent;
                }
                throw e;
            }
        });
    }

    void optional(String operation, Function<AdapterBlockingStub, Object> exchange) throws AdapterException {
        optional(operation, Empty.getDefaultInstance(), exchange);
    }

    /** Holds no lock while it dials, so that no GPU waits for another's greeting. */
    private ManagedChannel channel(String operation) throws AdapterException {
        ManagedChannel known = current.get();
        if (known != null && known.getState(false) == ConnectivityState.READY) {
            return known;
        }
        ManagedChannel fresh = Transport.dial(socket);
        greet(fresh, operation);
        if (!current.compareAndSet(known, fresh)) {
            fresh.shutdown();
            return channel(operation);
        }
        if (known != null) {
            known.shutdown();
        }
        return fresh;
    }

    /**
     * Gives a hung adapter's channel up, so that later calls fail at the greeting. It asks on a channel of its own, since
     * another GPU's call may have given this one up already, and that would pass for the end of the adapter.
     */
    private void requireAlive(ManagedChannel suspect, String operation) throws AdapterException {
        ManagedChannel probe = Transport.dial(socket);
        try {
            greet(probe, operation);
            probe.shutdown();
        } catch (AdapterException e) {
            suspect.shutdown();
            throw e;
        }
    }

    /** Closes a new channel unless the right adapter answers on it. */
    private void greet(ManagedChannel channel, String operation) throws AdapterException {
        try {
            Vendor found = VendorMessages.read(
                    stub(channel, greetingTimeout).describe(V1.DescribeRequest.getDefaultInstance()));
            if (!found.pciId().equals(vendor.pciId())) {
                throw new IllegalArgumentException(
                        "it serves the PCI vendor %s, not %s".formatted(found.pciId(), vendor.pciId()));
            }
        } catch (IllegalArgumentException e) {
            channel.shutdownNow();
            throw failure(Reason.DRIVER_UNAVAILABLE, operation, "cannot be used: " + e.getMessage(), e);
        } catch (StatusRuntimeException e) {
            channel.shutdownNow();
            String why = switch (e.getStatus().getCode()) {
                case UNAVAILABLE -> "is not running: nothing answers on " + socket;
                case DEADLINE_EXCEEDED, CANCELLED -> "is hung: it does not answer on " + socket;
                case UNIMPLEMENTED -> "does not serve " + AdapterGrpc.SERVICE_NAME;
                default -> "cannot describe itself: " + detail(e.getStatus());
            };
            throw failure(Reason.DRIVER_UNAVAILABLE, operation, why, e);
        }
    }

    /** Whether the failure shows that no process serves the socket. */
    static boolean isDown(AdapterException failure) {
        return failure.getCause() instanceof StatusRuntimeException cause
                && cause.getStatus().getCode() == Status.Code.UNAVAILABLE;
    }

    private static AdapterBlockingStub stub(ManagedChannel channel, Duration timeout) {
        return AdapterGrpc.newBlockingStub(channel).withDeadlineAfter(timeout);
    }

    private static String detail(Status status) {
        String description = status.getDescription();
        return description == null || description.isBlank() ? status.getCode() + ", with no message" : description;
    }

    private AdapterException failure(Reason reason, String operation, String why, Exception cause) {
        return new AdapterException(
                reason, prose("cannot %s: the %s adapter %s".formatted(operation, vendor.name(), why)), cause);
    }

    @Override
    public void close() {
        ManagedChannel channel = current.getAndSet(null);
        if (channel != null) {
            channel.shutdownNow();
        }
    }
}

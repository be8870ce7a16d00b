package io.kerf.node.dra;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.kerf.api.state.Owner;
import io.kerf.node.checkpoint.Checkpoint;
import io.kerf.node.kubelet.wire.Claim;
import io.kerf.node.kubelet.wire.DRAPluginGrpc;
import io.kerf.node.kubelet.wire.Device;
import io.kerf.node.kubelet.wire.NodePrepareResourceResponse;
import io.kerf.node.kubelet.wire.NodePrepareResourcesRequest;
import io.kerf.node.kubelet.wire.NodePrepareResourcesResponse;
import io.kerf.node.kubelet.wire.NodeUnprepareResourceResponse;
import io.kerf.node.kubelet.wire.NodeUnprepareResourcesRequest;
import io.kerf.node.kubelet.wire.NodeUnprepareResourcesResponse;
import io.kerf.node.prepare.ClaimException;
import io.kerf.node.prepare.InjectedDevice;
import io.kerf.node.time.Deadline;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers the kubelet with exactly one result per claim, in time, whatever becomes of the work. */
final class DraService extends DRAPluginGrpc.DRAPluginImplBase {
    private static final Logger LOG = LoggerFactory.getLogger(DraService.class);

    /** How long after its deadline the work may take to say what it was waiting for. */
    private static final Duration GRACE = Duration.ofSeconds(2);

    private interface Work<R> {
        R run(Owner claim, Deadline deadline) throws ClaimException;
    }

    /**
     * What sets one of the two calls apart.
     *
     * @param <R> the result for one claim
     * @param <T> the response
     * @param elsewhere makes the same call to the active instance
     * @param response is given the results by the claims' UIDs
     */
    private record Rpc<R, T>(
            String verb,
            Function<DRAPluginGrpc.DRAPluginBlockingStub, T> elsewhere,
            Work<R> work,
            Function<String, R> failure,
            Function<Map<String, R>, T> response) {}

    private final ClaimHandler claims;
    private final CallForwarder forwarder;
    private final Duration timeout;
    private final ExecutorService workers = Executors.newCachedThreadPool(
            Thread.ofPlatform().daemon().name("claim-", 0).factory());

    DraService(ClaimHandler claims, CallForwarder forwarder, Duration timeout) {
        this.forwarder = forwarder;
        this.claims = claims;
        this.timeout = timeout;
    }

    @Override
    public void nodePrepareResources(
            NodePrepareResourcesRequest request, StreamObserver<NodePrepareResourcesResponse> caller) {
        var rpc = new Rpc<>(
                "prepare",
                active -> active.nodePrepareResources(
                        request.toBuilder().setForwarded(true).build()),
                this::prepare,
                error ->
                        NodePrepareResourceResponse.newBuilder().setError(error).build(),
                results -> NodePrepareResourcesResponse.newBuilder()
                        .putAllClaims(results)
                        .build());
        answer(rpc, request.getClaimsList(), request.getForwarded(), caller);
    }

    @Override
    public void nodeUnprepareResources(
            NodeUnprepareResourcesRequest request, StreamObserver<NodeUnprepareResourcesResponse> caller) {
        var rpc = new Rpc<>(
                "release",
                active -> active.nodeUnprepareResources(
                        request.toBuilder().setForwarded(true).build()),
                this::unprepare,
                error -> NodeUnprepareResourceResponse.newBuilder()
                        .setError(error)
                        .build(),
                results -> NodeUnprepareResourcesResponse.newBuilder()
                        .putAllClaims(results)
                        .build());
        answer(rpc, request.getClaimsList(), request.getForwarded(), caller);
    }

    /** A call without claims is a probe of this very instance. */
    private <R, T> void answer(Rpc<R, T> rpc, List<Claim> requested, boolean forwarded, StreamObserver<T> caller) {
        Deadline deadline = Deadline.after(timeout);
        if (forwarded && forwarder.isNeeded()) {
            caller.onError(Status.UNAVAILABLE
                    .withDescription("this instance is not the active one")
                    .asException());
            return;
        }
        Optional<T> elsewhere = requested.isEmpty() ? Optional.empty() : forwarder.forward(deadline, rpc.elsewhere());
        caller.onNext(elsewhere.orElseGet(() -> rpc.response().apply(forEach(rpc, requested, deadline))));
        caller.onCompleted();
    }

    private NodePrepareResourceResponse prepare(Owner claim, Deadline deadline) throws ClaimException {
        long start = System.nanoTime();
        List<InjectedDevice> devices = claims.prepare(claim, deadline);
        LOG.info(
                "{}: prepared {} in {} ms",
                claim,
                devices.stream().map(InjectedDevice::device).toList(),
                millisSince(start));
        NodePrepareResourceResponse.Builder result = NodePrepareResourceResponse.newBuilder();
        for (InjectedDevice device : devices) {
            Device.Builder entry = Device.newBuilder()
                    .addRequestNames(device.request())
                    .setPoolName(device.pool())
                    .setDeviceName(device.device().toString())
                    .addCdiDeviceIds(device.cdiId());
            if (device.shareId() != null) {
                entry.setShareId(device.shareId());
            }
            result.addDevices(entry);
        }
        return result.build();
    }

    private NodeUnprepareResourceResponse unprepare(Owner claim, Deadline deadline) throws ClaimException {
        long start = System.nanoTime();
        claims.unprepare(claim, deadline);
        LOG.info("{}: released in {} ms", claim, millisSince(start));
        return NodeUnprepareResourceResponse.getDefaultInstance();
    }

    private <R> Map<String, R> forEach(Rpc<R, ?> rpc, List<Claim> requested, Deadline workDeadline) {
        Deadline answerDeadline = Deadline.after(GRACE.plusNanos(workDeadline.remainingNanos()));
        Map<Claim, Future<R>> running = new LinkedHashMap<>();
        for (Claim claim : requested) {
            running.computeIfAbsent(claim, _ -> workers.submit(() -> rpc.work().run(reference(claim), workDeadline)));
        }
        Map<String, R> results = new HashMap<>();
        running.forEach((claim, result) -> {
            try {
                results.put(claim.getUid(), await(result, answerDeadline));
            } catch (ClaimException e) {
                LOG.warn(
                        "claim {}/{} ({}): cannot {}: {}",
                        claim.getNamespace(),
                        claim.getName(),
                        claim.getUid(),
                        rpc.verb(),
                        e.getMessage());
                results.put(claim.getUid(), rpc.failure().apply(String.valueOf(e.getMessage())));
            }
        });
        return results;
    }

    private static Owner reference(Claim claim) throws ClaimException {
        try {
            Checkpoint.requireValidUid(claim.getUid());
            return new Owner.Claim(claim.getNamespace(), claim.getName(), claim.getUid());
        } catch (IllegalArgumentException e) {
            throw new ClaimException(String.valueOf(e.getMessage()));
        }
    }

    private <T> T await(Future<T> result, Deadline deadline) throws ClaimException {
        try {
            return result.get(deadline.remainingNanos(), NANOSECONDS);
        } catch (TimeoutException e) {
            throw new ClaimException(
                    "no answer from the API server or the disk within %d s".formatted(timeout.toSeconds()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ClaimException("the driver is stopping");
        } catch (ExecutionException e) {
            if (e.getCause() instanceof ClaimException refusal) {
                throw refusal;
            }
            LOG.debug("unexpected failure", e);
            throw new ClaimException("unexpected failure: " + e.getCause());
        }
    }

    private static long millisSince(long nanoTime) {
        return NANOSECONDS.toMillis(System.nanoTime() - nanoTime);
    }
}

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
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers the kubelet with exactly one result per claim, in time, whatever becomes of the work. */
final class DraService extends DRAPluginGrpc.DRAPluginImplBase {
    private static final Logger LOG = LoggerFactory.getLogger(DraService.class);

    /** How long after its deadline the work may take to say what it was waiting for. */
    private static final Duration GRACE = Duration.ofSeconds(2);

    private interface Work<T> {
        T run(Owner claim, Deadline deadline) throws ClaimException;
    }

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
            NodePrepareResourcesRequest request, StreamObserver<NodePrepareResourcesResponse> response) {
        Deadline deadline = Deadline.after(timeout);
        answer(
                response,
                request.getClaimsCount(),
                request.getForwarded(),
                deadline,
                active -> active.nodePrepareResources(
                        request.toBuilder().setForwarded(true).build()),
                () -> NodePrepareResourcesResponse.newBuilder()
                        .putAllClaims(forEach(
                                request.getClaimsList(),
                                deadline,
                                "prepare",
                                this::prepare,
                                error -> NodePrepareResourceResponse.newBuilder()
                                        .setError(error)
                                        .build()))
                        .build());
    }

    @Override
    public void nodeUnprepareResources(
            NodeUnprepareResourcesRequest request, StreamObserver<NodeUnprepareResourcesResponse> response) {
        Deadline deadline = Deadline.after(timeout);
        answer(
                response,
                request.getClaimsCount(),
                request.getForwarded(),
                deadline,
                active -> active.nodeUnprepareResources(
                        request.toBuilder().setForwarded(true).build()),
                () -> NodeUnprepareResourcesResponse.newBuilder()
                        .putAllClaims(forEach(
                                request.getClaimsList(),
                                deadline,
                                "release",
                                this::unprepare,
                                error -> NodeUnprepareResourceResponse.newBuilder()
                                        .setError(error)
                                        .build()))
                        .build());
    }

    /** A call without claims is a probe of this very instance. */
    private <T> void answer(
            StreamObserver<T> response,
            int claimCount,
            boolean forwarded,
            Deadline deadline,
            Function<DRAPluginGrpc.DRAPluginBlockingStub, T> elsewhere,
            Supplier<T> here) {
        if (forwarded && forwarder.isNeeded()) {
            response.onError(Status.UNAVAILABLE
                    .withDescription("this instance is not the active one")
                    .asException());
            return;
        }
        response.onNext(
                claimCount == 0
                        ? here.get()
                        : forwarder.forward(deadline, elsewhere).orElseGet(here));
        response.onCompleted();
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

    private <T> Map<String, T> forEach(
            List<Claim> requested, Deadline workDeadline, String verb, Work<T> work, Function<String, T> failure) {

        Deadline answerDeadline = Deadline.after(GRACE.plusNanos(workDeadline.remainingNanos()));
        Map<Claim, Future<T>> running = new LinkedHashMap<>();
        for (Claim claim : requested) {
            running.computeIfAbsent(claim, _ -> workers.submit(() -> work.run(reference(claim), workDeadline)));
        }
        Map<String, T> results = new HashMap<>();
        running.forEach((claim, result) -> {
            try {
                results.put(claim.getUid(), await(result, answerDeadline));
            } catch (ClaimException e) {
                LOG.warn(
                        "claim {}/{} ({}): cannot {}: {}",
                        claim.getNamespace(),
                        claim.getName(),
                        claim.getUid(),
                        verb,
                        e.getMessage());
                results.put(claim.getUid(), failure.apply(String.valueOf(e.getMessage())));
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

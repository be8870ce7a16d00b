package io.kerf.node.deviceplugin;

import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.kerf.node.kubelet.wire.plugin.AllocateRequest;
import io.kerf.node.kubelet.wire.plugin.AllocateResponse;
import io.kerf.node.kubelet.wire.plugin.CdiDevice;
import io.kerf.node.kubelet.wire.plugin.ContainerAllocateResponse;
import io.kerf.node.kubelet.wire.plugin.ContainerChoice;
import io.kerf.node.kubelet.wire.plugin.Device;
import io.kerf.node.kubelet.wire.plugin.DeviceIds;
import io.kerf.node.kubelet.wire.plugin.DevicePluginGrpc;
import io.kerf.node.kubelet.wire.plugin.DevicePluginOptions;
import io.kerf.node.kubelet.wire.plugin.Empty;
import io.kerf.node.kubelet.wire.plugin.ListAndWatchResponse;
import io.kerf.node.kubelet.wire.plugin.NumaNode;
import io.kerf.node.kubelet.wire.plugin.PreferredAllocationRequest;
import io.kerf.node.kubelet.wire.plugin.PreferredAllocationResponse;
import io.kerf.node.kubelet.wire.plugin.TopologyInfo;
import io.kerf.node.prepare.ClaimException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The device plugin of one resource. */
final class DevicePluginService extends DevicePluginGrpc.DevicePluginImplBase {

    private static final Logger LOG = LoggerFactory.getLogger(DevicePluginService.class);

    private final String resource;
    private final AllocateHandler handler;
    private final DevicePluginOptions options;
    private final List<StreamObserver<ListAndWatchResponse>> watchers = new ArrayList<>();
    private ListAndWatchResponse devices = ListAndWatchResponse.getDefaultInstance();
    private boolean dropped;
    private volatile boolean givingWay;

    DevicePluginService(String resource, AllocateHandler handler) {
        options = DevicePluginOptions.newBuilder()
                .setGetPreferredAllocationAvailable(true)
                .setPreStartRequired(handler.requiresPreStart(resource))
                .build();
        this.resource = resource;
        this.handler = handler;
    }

    DevicePluginOptions options() {
        return options;
    }

    /** The kubelet reads the options only at a registration. */
    boolean hasStaleOptions() {
        return !options.getPreStartRequired() && handler.requiresPreStart(resource);
    }

    /** The kubelet writes its checkpoint at every message, so only a change is sent. */
    synchronized void list(List<ListedDevice> entries) {
        ListAndWatchResponse now = ListAndWatchResponse.newBuilder()
                .addAllDevices(entries.stream().map(DevicePluginService::device).toList())
                .build();
        if (!now.equals(devices)) {
            devices = now;
            watchers.forEach(watcher -> watcher.onNext(now));
            LOG.info(
                    "{}: {} of {} devices are offered",
                    resource,
                    entries.stream().filter(ListedDevice::healthy).count(),
                    entries.size());
        }
    }

    private static Device device(ListedDevice entry) {
        Device.Builder device =
                Device.newBuilder().setId(entry.id()).setHealth(entry.healthy() ? "Healthy" : "Unhealthy");
        if (entry.numaNode() >= 0) {
            device.setTopology(
                    TopologyInfo.newBuilder().addNodes(NumaNode.newBuilder().setId(entry.numaNode())));
        }
        return device.build();
    }

    /** Whether the kubelet has hung up. It never calls again by itself. */
    synchronized boolean isDropped() {
        return dropped;
    }

    void giveWay() {
        givingWay = true;
    }

    synchronized void endWatches() {
        watchers.forEach(StreamObserver::onCompleted);
        watchers.clear();
    }

    @Override
    public void getDevicePluginOptions(Empty request, StreamObserver<DevicePluginOptions> response) {
        response.onNext(options);
        response.onCompleted();
    }

    @Override
    public synchronized void listAndWatch(Empty request, StreamObserver<ListAndWatchResponse> watcher) {
        ((ServerCallStreamObserver<ListAndWatchResponse>) watcher).setOnCancelHandler(() -> forget(watcher));
        watchers.add(watcher);
        watcher.onNext(devices);
    }

    private synchronized void forget(StreamObserver<ListAndWatchResponse> watcher) {
        watchers.remove(watcher);
        dropped = watchers.isEmpty();
    }

    @Override
    public void getPreferredAllocation(
            PreferredAllocationRequest request, StreamObserver<PreferredAllocationResponse> response) {
        var answer = PreferredAllocationResponse.newBuilder();
        for (ContainerChoice choice : request.getContainerRequestsList()) {
            answer.addContainerResponses(DeviceIds.newBuilder()
                    .addAllIds(handler.prefer(
                            resource,
                            new HashSet<>(choice.getAvailableIdsList()),
                            new HashSet<>(choice.getMustIncludeIdsList()),
                            choice.getAllocationSize())));
        }
        response.onNext(answer.build());
        response.onCompleted();
    }

    /** The kubelet puts the message of a refusal in the pod's status. */
    @Override
    public void allocate(AllocateRequest request, StreamObserver<AllocateResponse> response) {
        if (givingWay) {
            // The call shows that the other plugin has not taken this name over, so an empty list cannot replace its
            // own.
            list(List.of());
        }
        try {
            var answer = AllocateResponse.newBuilder();
            for (DeviceIds wanted : request.getContainerRequestsList()) {
                var container = ContainerAllocateResponse.newBuilder();
                List<String> cdiIds = handler.allocate(resource, wanted.getIdsList());
                cdiIds.forEach(
                        id -> container.addCdiDevices(CdiDevice.newBuilder().setName(id)));
                answer.addContainerResponses(container);
                LOG.info("{}: a container that asks for {} gets {}", resource, wanted.getIdsCount(), cdiIds);
            }
            response.onNext(answer.build());
            response.onCompleted();
        } catch (ClaimException e) {
            LOG.warn("{}: refused a container: {}", resource, e.getMessage());
            response.onError(
                    Status.FAILED_PRECONDITION.withDescription(e.getMessage()).asException());
        } catch (RuntimeException e) {
            LOG.error("{}: cannot prepare a container's devices", resource, e);
            response.onError(Status.INTERNAL.withDescription(e.toString()).asException());
        }
    }

    /** The kubelet shows the message of a refusal as the reason for which the container waits. */
    @Override
    public void preStartContainer(DeviceIds request, StreamObserver<Empty> response) {
        try {
            handler.preStart(resource, request.getIdsList());
            response.onNext(Empty.getDefaultInstance());
            response.onCompleted();
        } catch (ClaimException e) {
            LOG.debug("{}: a container has to wait: {}", resource, e.getMessage());
            response.onError(
                    Status.FAILED_PRECONDITION.withDescription(e.getMessage()).asException());
        }
    }
}

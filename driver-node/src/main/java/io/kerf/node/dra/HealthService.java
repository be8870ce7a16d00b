package io.kerf.node.dra;

import io.grpc.BindableService;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.kerf.api.adapter.Fault;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import io.kerf.node.checkpoint.PreparedDevice;
import io.kerf.node.gpu.PciBus;
import io.kerf.node.kubelet.wire.DRAResourceHealthGrpc;
import io.kerf.node.kubelet.wire.DeviceHealth;
import io.kerf.node.kubelet.wire.DeviceIdentifier;
import io.kerf.node.kubelet.wire.HealthStatus;
import io.kerf.node.kubelet.wire.NodeWatchResourcesRequest;
import io.kerf.node.kubelet.wire.NodeWatchResourcesResponse;
import io.kerf.node.state.GpuHealth;
import io.kerf.node.state.GpuReport;
import io.kerf.node.state.NodeState;
import io.kerf.node.time.Loop;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Sends the kubelet the health of every held device: when it asks, after each change, and periodically. */
final class HealthService extends DRAResourceHealthGrpc.DRAResourceHealthImplBase implements AutoCloseable {
    /** The kubelet turns what it has not heard of for 30 s into Unknown. */
    private static final Duration RESEND = Duration.ofSeconds(10);

    /** The service's only name before Kubernetes 1.37. Both have the same messages. */
    static final String ALPHA_NAME = "v1alpha1.DRAResourceHealth";

    private final NodeState state;
    private final PciBus bus;
    private final String pool;
    private final Loop sends = new Loop("tell the kubelet the devices' health", RESEND, this::send);
    private final List<StreamObserver<NodeWatchResourcesResponse>> streams = new ArrayList<>();
    private boolean closed;

    HealthService(NodeState state, PciBus bus, String pool) {
        this.state = state;
        this.bus = bus;
        this.pool = pool;
    }

    /** This very service under its {@link #ALPHA_NAME}. */
    BindableService asAlpha() {
        var method = DRAResourceHealthGrpc.getNodeWatchResourcesMethod();
        var alpha = method.toBuilder()
                .setFullMethodName(ALPHA_NAME + "/" + method.getBareMethodName())
                .build();
        return () -> ServerServiceDefinition.builder(ALPHA_NAME)
                .addMethod(alpha, ServerCalls.asyncServerStreamingCall(this::nodeWatchResources))
                .build();
    }

    void start() {
        sends.start();
    }

    /** Has the health sent soon. */
    void review() {
        sends.nudge();
    }

    @Override
    public synchronized void nodeWatchResources(
            NodeWatchResourcesRequest request, StreamObserver<NodeWatchResourcesResponse> stream) {
        // With a handler, a write that races the cancellation is dropped rather than thrown.
        ((ServerCallStreamObserver<NodeWatchResourcesResponse>) stream).setOnCancelHandler(() -> forget(stream));
        if (closed) {
            stream.onCompleted();
        } else {
            streams.add(stream);
            sends.nudge();
        }
    }

    private synchronized void forget(StreamObserver<NodeWatchResourcesResponse> stream) {
        streams.remove(stream);
    }

    private synchronized void send() {
        if (!streams.isEmpty() && state.isActive()) {
            Map<PciAddress, Boolean> departed = new HashMap<>();
            NodeWatchResourcesResponse all = NodeWatchResourcesResponse.newBuilder()
                    .addAllDevices(state.checkpoints().all().stream()
                            .filter(checkpoint -> !checkpoint.released())
                            .flatMap(checkpoint -> checkpoint.devices().stream())
                            .map(PreparedDevice::device)
                            .distinct()
                            .map(device -> entry(
                                    device,
                                    departed.computeIfAbsent(device.hardware().card(), bus::lacks)))
                            .toList())
                    .build();
            streams.forEach(stream -> stream.onNext(all));
        }
    }

    private DeviceHealth entry(DeviceName device, boolean departed) {
        PciAddress address = device.hardware().card();
        Optional<GpuHealth> health = state.report(address).map(GpuReport::health);
        Optional<String> fault = departed
                ? Optional.of("GPU %s has left the PCI bus".formatted(address))
                : health.flatMap(known -> known.faultOf(device.hardware())).map(Fault::message);
        HealthStatus withoutFault = health.isPresent() ? HealthStatus.HEALTHY : HealthStatus.UNKNOWN;
        return DeviceHealth.newBuilder()
                .setDevice(DeviceIdentifier.newBuilder().setPoolName(pool).setDeviceName(device.toString()))
                .setHealth(fault.isPresent() ? HealthStatus.UNHEALTHY : withoutFault)
                .setMessage(fault.orElse(""))
                .setLastUpdatedTime(Instant.now().getEpochSecond())
                .build();
    }

    /** Ends the streams, which would otherwise keep the server from draining. */
    @Override
    public void close() {
        sends.close();
        synchronized (this) {
            closed = true;
            streams.forEach(StreamObserver::onCompleted);
            streams.clear();
        }
    }
}

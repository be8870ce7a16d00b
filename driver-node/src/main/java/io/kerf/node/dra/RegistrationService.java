package io.kerf.node.dra;

import io.grpc.stub.StreamObserver;
import io.kerf.api.Names;
import io.kerf.node.kubelet.wire.DRAResourceHealthGrpc;
import io.kerf.node.kubelet.wire.InfoRequest;
import io.kerf.node.kubelet.wire.PluginInfo;
import io.kerf.node.kubelet.wire.RegistrationGrpc;
import io.kerf.node.kubelet.wire.RegistrationStatus;
import io.kerf.node.kubelet.wire.RegistrationStatusResponse;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the kubelet where the DRA service is, and hears whether it was accepted. */
final class RegistrationService extends RegistrationGrpc.RegistrationImplBase {
    private static final Logger LOG = LoggerFactory.getLogger(RegistrationService.class);

    enum State {
        WAITING,
        REGISTERED,
        REJECTED
    }

    private final Path endpoint;
    private volatile State state = State.WAITING;

    RegistrationService(Path endpoint) {
        this.endpoint = endpoint;
    }

    State state() {
        return state;
    }

    @Override
    public void getInfo(InfoRequest request, StreamObserver<PluginInfo> response) {
        response.onNext(PluginInfo.newBuilder()
                .setType("DRAPlugin")
                .setName(Names.DRIVER)
                .setEndpoint(endpoint.toString())
                .addSupportedVersions("v1.DRAPlugin")
                // A kubelet passes over the names that it does not know.
                .addSupportedVersions(DRAResourceHealthGrpc.SERVICE_NAME)
                .addSupportedVersions(HealthService.ALPHA_NAME)
                .build());
        response.onCompleted();
    }

    @Override
    public void notifyRegistrationStatus(
            RegistrationStatus status, StreamObserver<RegistrationStatusResponse> response) {
        if (status.getPluginRegistered()) {
            state = State.REGISTERED;
            LOG.info("registered with the kubelet as {}", Names.DRIVER);
        } else {
            state = State.REJECTED;
            LOG.warn("the kubelet refused the registration, which will be offered again: {}", status.getError());
        }
        response.onNext(RegistrationStatusResponse.getDefaultInstance());
        response.onCompleted();
    }
}

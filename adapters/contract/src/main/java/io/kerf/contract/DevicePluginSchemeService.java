package io.kerf.contract;

import static io.kerf.contract.Dispatcher.answer;

import io.grpc.stub.StreamObserver;
import io.kerf.api.adapter.DevicePluginScheme;
import io.kerf.api.plugin.MigStrategy;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.contract.wire.DevicePluginSchemeGrpc;
import io.kerf.contract.wire.DevicePluginV1;
import io.kerf.contract.wire.PluginMessages;
import java.util.List;

/** Turns each RPC into a call to a {@link DevicePluginScheme}, which needs neither a GPU nor the driver. */
final class DevicePluginSchemeService extends DevicePluginSchemeGrpc.DevicePluginSchemeImplBase {
    private final DevicePluginScheme scheme;

    DevicePluginSchemeService(DevicePluginScheme scheme) {
        this.scheme = scheme;
    }

    @Override
    public void readPluginConfig(
            DevicePluginV1.ReadPluginConfigRequest request,
            StreamObserver<DevicePluginV1.ReadPluginConfigResponse> caller) {
        answer(caller, () -> {
            MigStrategy otherwise = PluginMessages.read(request.getMigStrategy());
            return () -> {
                var response = DevicePluginV1.ReadPluginConfigResponse.newBuilder();
                try {
                    PluginPolicy policy = scheme.readConfig(request.getFile(), otherwise, response::addNotes);
                    return response.setPolicy(PluginMessages.write(policy)).build();
                } catch (InvalidFileException e) {
                    return response.clearNotes()
                            .setError(String.valueOf(e.getMessage()))
                            .build();
                }
            };
        });
    }

    @Override
    public void listOffers(
            DevicePluginV1.ListOffersRequest request, StreamObserver<DevicePluginV1.ListOffersResponse> caller) {
        answer(caller, () -> {
            List<PluginGpu> gpus = PluginMessages.read(request.getGpusList());
            PluginPolicy policy = PluginMessages.read(request.getPolicy());
            return () -> PluginMessages.write(scheme.offers(gpus, policy));
        });
    }

    @Override
    public void getNodeLabels(
            DevicePluginV1.GetNodeLabelsRequest request, StreamObserver<DevicePluginV1.GetNodeLabelsResponse> caller) {
        answer(caller, () -> {
            List<PluginGpu> gpus = PluginMessages.read(request.getGpusList());
            PluginPolicy policy = request.hasPolicy() ? PluginMessages.read(request.getPolicy()) : null;
            var details = PluginMessages.details(request);
            return () -> DevicePluginV1.GetNodeLabelsResponse.newBuilder()
                    .putAllLabels(scheme.labels(gpus, details, policy))
                    .build();
        });
    }
}

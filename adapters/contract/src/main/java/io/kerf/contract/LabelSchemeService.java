package io.kerf.contract;

import static io.kerf.contract.Dispatcher.answer;

import io.grpc.stub.StreamObserver;
import io.kerf.api.adapter.LabelScheme;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.contract.wire.DevicePluginSchemeGrpc;
import io.kerf.contract.wire.DevicePluginV1;
import io.kerf.contract.wire.PluginMessages;
import java.util.List;

/** The one call of device_plugin.proto that an adapter serves if it has Node labels, but no Device Plugin mode. */
final class LabelSchemeService extends DevicePluginSchemeGrpc.DevicePluginSchemeImplBase {
    private final LabelScheme scheme;

    LabelSchemeService(LabelScheme scheme) {
        this.scheme = scheme;
    }

    @Override
    public void getNodeLabels(
            DevicePluginV1.GetNodeLabelsRequest request, StreamObserver<DevicePluginV1.GetNodeLabelsResponse> caller) {
        answer(caller, () -> {
            List<PluginGpu> gpus = PluginMessages.read(request.getGpusList());
            var details = PluginMessages.details(request);
            return () -> DevicePluginV1.GetNodeLabelsResponse.newBuilder()
                    .putAllLabels(scheme.labels(gpus, details))
                    .build();
        });
    }
}

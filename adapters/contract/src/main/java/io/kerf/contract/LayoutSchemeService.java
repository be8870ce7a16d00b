package io.kerf.contract;

import static io.kerf.contract.Dispatcher.answer;

import io.grpc.stub.StreamObserver;
import io.kerf.api.adapter.LayoutScheme;
import io.kerf.api.device.Profile;
import io.kerf.api.layout.PciModel;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.contract.wire.LayoutMessages;
import io.kerf.contract.wire.LayoutSchemeGrpc;
import io.kerf.contract.wire.LayoutsV1;
import java.util.List;
import java.util.Map;

/** Turns each RPC into a call to a {@link LayoutScheme}, which needs neither a GPU nor the driver. */
final class LayoutSchemeService extends LayoutSchemeGrpc.LayoutSchemeImplBase {
    private final LayoutScheme scheme;

    LayoutSchemeService(LayoutScheme scheme) {
        this.scheme = scheme;
    }

    @Override
    public void getPresets(LayoutsV1.GetPresetsRequest request, StreamObserver<LayoutsV1.GetPresetsResponse> caller) {
        answer(caller, () -> {
            Map<PciModel, List<Profile>> models = LayoutMessages.read(request);
            return () -> LayoutMessages.write(scheme.presets(request.getNode(), models));
        });
    }

    @Override
    public void readLayouts(
            LayoutsV1.ReadLayoutsRequest request, StreamObserver<LayoutsV1.ReadLayoutsResponse> caller) {
        answer(caller, () -> () -> {
            var response = LayoutsV1.ReadLayoutsResponse.newBuilder();
            try {
                return response.addAllLayouts(LayoutMessages.write(scheme.read(request.getFile())))
                        .build();
            } catch (InvalidFileException e) {
                return response.setError(String.valueOf(e.getMessage())).build();
            }
        });
    }

    @Override
    public void getKnownProfiles(
            LayoutsV1.GetKnownProfilesRequest request, StreamObserver<LayoutsV1.GetKnownProfilesResponse> caller) {
        answer(caller, () -> {
            PciModel model = LayoutMessages.read(request.getModel());
            return () -> LayoutMessages.writeProfiles(scheme.knownProfiles(model));
        });
    }
}

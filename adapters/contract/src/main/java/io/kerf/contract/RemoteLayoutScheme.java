package io.kerf.contract;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.LayoutScheme;
import io.kerf.api.device.Profile;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutPresets;
import io.kerf.api.layout.PciModel;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.contract.wire.LayoutMessages;
import io.kerf.contract.wire.LayoutSchemeGrpc;
import io.kerf.contract.wire.LayoutsV1;
import java.util.List;
import java.util.Map;

/** The layouts of an adapter behind a socket. */
record RemoteLayoutScheme(String requestLabel, SchemeClient client) implements LayoutScheme {
    @Override
    public LayoutPresets presets(String node, Map<PciModel, List<Profile>> models) throws AdapterException {
        return client.call(
                "list the preset layouts",
                LayoutSchemeGrpc.getGetPresetsMethod(),
                LayoutMessages.write(node, models),
                LayoutsV1.GetPresetsResponse.class,
                answer -> LayoutMessages.read(answer, models.isEmpty()));
    }

    @Override
    public List<Profile> knownProfiles(PciModel model) throws AdapterException {
        try {
            return client.call(
                    "look up the profiles of the PCI device " + model.device(),
                    LayoutSchemeGrpc.getGetKnownProfilesMethod(),
                    LayoutsV1.GetKnownProfilesRequest.newBuilder()
                            .setModel(LayoutMessages.write(model))
                            .build(),
                    LayoutsV1.GetKnownProfilesResponse.class,
                    LayoutMessages::read);
        } catch (AdapterException e) {
            if (e.reason() != Reason.UNSUPPORTED) {
                throw e;
            }
            return List.of();
        }
    }

    @Override
    public List<Layout> read(String text) throws InvalidFileException, AdapterException {
        return client.read(
                "read the file of layouts",
                LayoutSchemeGrpc.getReadLayoutsMethod(),
                LayoutsV1.ReadLayoutsRequest.newBuilder().setFile(text).build(),
                LayoutsV1.ReadLayoutsResponse.class,
                LayoutsV1.ReadLayoutsResponse::getError,
                answer -> LayoutMessages.read(answer.getLayoutsList()));
    }
}

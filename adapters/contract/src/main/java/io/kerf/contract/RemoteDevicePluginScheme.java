package io.kerf.contract;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.DevicePluginScheme;
import io.kerf.api.device.PciAddress;
import io.kerf.api.plugin.MigStrategy;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.api.plugin.PluginOffers;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.contract.wire.DevicePluginSchemeGrpc;
import io.kerf.contract.wire.DevicePluginV1;
import io.kerf.contract.wire.Fields;
import io.kerf.contract.wire.PluginMessages;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The Device Plugin names of an adapter behind a socket. */
record RemoteDevicePluginScheme(String configLabel, List<String> rivalSockets, SchemeClient client)
        implements DevicePluginScheme {
    /** Each becomes an Event. */
    private static final int MOST_NOTES = 64;

    @Override
    public PluginPolicy readConfig(String text, MigStrategy otherwise, Consumer<String> notes)
            throws InvalidFileException, AdapterException {
        return client.read(
                "read the device plugin's config",
                DevicePluginSchemeGrpc.getReadPluginConfigMethod(),
                DevicePluginV1.ReadPluginConfigRequest.newBuilder()
                        .setFile(text)
                        .setMigStrategy(PluginMessages.write(otherwise))
                        .build(),
                DevicePluginV1.ReadPluginConfigResponse.class,
                DevicePluginV1.ReadPluginConfigResponse::getError,
                answer -> {
                    answer.getNotesList().stream()
                            .limit(MOST_NOTES)
                            .map(Fields::prose)
                            .forEach(notes);
                    return PluginMessages.read(answer.getPolicy());
                });
    }

    @Override
    public PluginOffers offers(List<PluginGpu> gpus, PluginPolicy policy) throws AdapterException {
        return client.call(
                "name the device plugin's resources",
                DevicePluginSchemeGrpc.getListOffersMethod(),
                DevicePluginV1.ListOffersRequest.newBuilder()
                        .addAllGpus(PluginMessages.write(gpus))
                        .setPolicy(PluginMessages.write(policy))
                        .build(),
                DevicePluginV1.ListOffersResponse.class,
                answer -> PluginMessages.read(answer, gpus, policy));
    }

    @Override
    public Map<String, String> labels(
            List<PluginGpu> gpus, Map<PciAddress, Map<String, String>> details, @Nullable PluginPolicy policy)
            throws AdapterException {
        return new RemoteLabelScheme(client).labels(gpus, details, policy);
    }
}

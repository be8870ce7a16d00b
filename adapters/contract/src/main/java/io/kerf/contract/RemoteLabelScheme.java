package io.kerf.contract;

import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.LabelScheme;
import io.kerf.api.device.PciAddress;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.contract.wire.DevicePluginSchemeGrpc;
import io.kerf.contract.wire.DevicePluginV1;
import io.kerf.contract.wire.PluginMessages;
import io.kerf.contract.wire.V1;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The Node labels of an adapter behind a socket. */
record RemoteLabelScheme(SchemeClient client) implements LabelScheme {
    @Override
    public Map<String, String> labels(List<PluginGpu> gpus, Map<PciAddress, Map<String, String>> details)
            throws AdapterException {
        return labels(gpus, details, null);
    }

    Map<String, String> labels(
            List<PluginGpu> gpus, Map<PciAddress, Map<String, String>> details, @Nullable PluginPolicy policy)
            throws AdapterException {
        var request = DevicePluginV1.GetNodeLabelsRequest.newBuilder().addAllGpus(PluginMessages.write(gpus));
        details.forEach((gpu, its) -> request.putDetails(
                gpu.toString(),
                V1.GetLabelDetailsResponse.newBuilder().putAllDetails(its).build()));
        if (policy != null) {
            request.setPolicy(PluginMessages.write(policy));
        }
        return client.call(
                "list the node's labels",
                DevicePluginSchemeGrpc.getGetNodeLabelsMethod(),
                request.build(),
                DevicePluginV1.GetNodeLabelsResponse.class,
                PluginMessages::read);
    }
}

package io.kerf.adapter.nvidia.plugin;

import static java.util.stream.Collectors.toMap;

import io.kerf.api.adapter.DevicePluginScheme;
import io.kerf.api.device.ProfileName;
import io.kerf.nvml.Mig;
import io.kerf.nvml.Nvml;
import io.kerf.nvml.NvmlDevice;
import io.kerf.nvml.NvmlException;
import io.kerf.nvml.OptionalQueries;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What only the labels want to know of a GPU. */
public final class LabelDetails {
    static final String CUDA = "cuda";
    static final String CLIQUE = "clique";
    static final String VGPU = "vgpu";

    private LabelDetails() {}

    /** Takes the ids of the GPU's MIG profiles with their names. */
    public static Map<String, String> read(Nvml nvml, NvmlDevice gpu, Map<Integer, ProfileName> profiles)
            throws NvmlException {
        Map<String, String> details = new HashMap<>();
        OptionalQueries optional = gpu.optional();
        optional.ask("the labels of the CUDA version", nvml::cudaVersion)
                .ifPresent(cuda -> details.put(CUDA, cuda / 1000 + "." + cuda % 1000 / 10));
        optional.ask("the label vgpu.present", gpu::virtualization)
                .ifPresent(mode -> details.put(VGPU, String.valueOf(mode == NvmlDevice.Virtualization.VGPU_GUEST)));
        optional.ask("the label gpu.clique", gpu::clique)
                .flatMap(clique -> clique)
                .ifPresent(clique -> details.put(CLIQUE, clique.cluster() + "." + clique.id()));
        List<Mig.Engines> table = profiles.isEmpty()
                ? List.of()
                : optional.ask("the labels of its MIG engines", gpu.mig()::engines)
                        .orElse(List.of());
        for (Mig.Engines engines : table) {
            String stem = profiles.get(engines.profileId()) + " ";
            details.put(stem + "copy", String.valueOf(engines.copy()));
            details.put(stem + "decoder", String.valueOf(engines.decoders()));
            details.put(stem + "encoder", String.valueOf(engines.encoders()));
            details.put(stem + "jpeg", String.valueOf(engines.jpeg()));
            details.put(stem + "ofa", String.valueOf(engines.opticalFlow()));
        }
        if (!optional.isComplete()) {
            details.put(DevicePluginScheme.INCOMPLETE, "");
        }
        return details;
    }

    /** How many of each kind a partition of this profile has. */
    static Map<String, String> engines(Map<String, String> details, ProfileName profile) {
        String stem = profile + " ";
        return details.entrySet().stream()
                .filter(detail -> detail.getKey().startsWith(stem))
                .collect(toMap(detail -> detail.getKey().substring(stem.length()), Map.Entry::getValue));
    }
}

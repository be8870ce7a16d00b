package io.kerf.node.gpu;

import io.kerf.api.device.PciAddress;
import io.kerf.node.gpu.GpuSelector.ByAddress;
import io.kerf.node.gpu.GpuSelector.ByUuid;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The GPUs that an administrator keeps from Kerf. One named by UUID has to be inspected once, to be recognised. */
public final class ExcludedGpus {
    private final List<GpuSelector> selectors;
    private final Map<PciAddress, ByUuid> uuids = new HashMap<>();
    private final Set<GpuSelector> reported = new HashSet<>();

    public ExcludedGpus(List<GpuSelector> selectors) {
        this.selectors = List.copyOf(selectors);
    }

    public synchronized void identify(PciAddress gpu, String uuid) {
        uuids.put(gpu, new ByUuid(uuid));
    }

    public synchronized Optional<String> whyExcluded(PciAddress gpu) {
        return selectors.stream()
                .filter(selector -> matches(selector, gpu))
                .findFirst()
                .map(selector -> "GPU %s is excluded by the entry %s of node.excludeCards".formatted(gpu, selector));
    }

    /**
     * Takes the GPUs that are on the bus now, and returns the entries that match none of them, each only once. A UUID
     * waits until every GPU that may be asked has told its own.
     */
    public synchronized List<GpuSelector> newlyUnmatched(Collection<PciAddress> gpus) {
        uuids.keySet().retainAll(gpus);
        boolean allKnown =
                gpus.stream().allMatch(gpu -> uuids.containsKey(gpu) || selectors.contains(new ByAddress(gpu)));
        List<GpuSelector> unmatched = selectors.stream()
                .distinct()
                .filter(selector -> allKnown || selector instanceof ByAddress)
                .filter(selector -> gpus.stream().noneMatch(gpu -> matches(selector, gpu)))
                .filter(selector -> !reported.contains(selector))
                .toList();
        reported.addAll(unmatched);
        return unmatched;
    }

    private boolean matches(GpuSelector selector, PciAddress gpu) {
        return selector.equals(new ByAddress(gpu)) || selector.equals(uuids.get(gpu));
    }
}

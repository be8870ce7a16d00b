package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.resource.v1.ResourcePool;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSliceBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSliceSpec;
import io.kerf.api.DnsNames;
import io.kerf.api.Names;
import io.kerf.controller.slices.SliceLayout.Content;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The writes that turn a node's stored slices into the wanted ones. */
record PoolUpdate(List<ResourceSlice> deletes, List<ResourceSlice> updates, List<ResourceSlice> creates) {
    private static final String LAYOUT = Names.DRIVER + "/layout";

    /**
     * A new generation hides every slice that has not been rewritten yet. So it is kept for routine updates, and raised
     * only when slices or their scopes change, where the old and the new together could name one device twice.
     */
    static PoolUpdate plan(String node, List<OwnerReference> owners, List<Content> wanted, List<ResourceSlice> stored) {
        String layout = DnsNames.digest(
                wanted.stream().map(each -> each.suffix() + each.scope()).collect(Collectors.joining()));
        long latest = stored.stream().mapToLong(PoolUpdate::generation).max().orElse(0);
        boolean sameLayout = !stored.isEmpty()
                && stored.stream()
                        .filter(slice -> generation(slice) == latest)
                        .allMatch(slice -> layout.equals(
                                slice.getMetadata().getAnnotations().get(LAYOUT)));
        var pool = new ResourcePool(sameLayout ? latest : latest + 1, Names.pool(node), (long) wanted.size());

        Map<String, ResourceSlice> unmatched = stored.stream()
                .collect(Collectors.toMap(slice -> slice.getMetadata().getName(), slice -> slice));
        List<ResourceSlice> updates = new ArrayList<>();
        List<ResourceSlice> creates = new ArrayList<>();
        for (Content content : wanted) {
            ResourceSlice slice = slice(node, owners, layout, pool, content);
            ResourceSlice before = unmatched.remove(slice.getMetadata().getName());
            if (before == null) {
                creates.add(slice);
            } else if (!isCurrent(before, slice)) {
                slice.getMetadata().setResourceVersion(before.getMetadata().getResourceVersion());
                updates.add(slice);
            }
        }
        return new PoolUpdate(List.copyOf(unmatched.values()), updates, creates);
    }

    private static boolean isCurrent(ResourceSlice stored, ResourceSlice wanted) {
        return stored.getSpec().getPool().equals(wanted.getSpec().getPool())
                && SliceDigest.of(stored).equals(SliceDigest.of(wanted));
    }

    private static long generation(ResourceSlice slice) {
        return slice.getSpec().getPool().getGeneration();
    }

    private static ResourceSlice slice(
            String node, List<OwnerReference> owners, String layout, ResourcePool pool, Content content) {
        var spec = new ResourceSliceSpec();
        spec.setDriver(Names.DRIVER);
        spec.setNodeName(node);
        spec.setPool(pool);
        spec.setSharedCounters(content.counters());
        spec.setDevices(content.devices());
        ResourceSlice slice = new ResourceSliceBuilder()
                .withNewMetadata()
                .withName(DnsNames.join(node, Names.DRIVER + "-" + content.suffix()))
                .addToLabels(Names.NODE_LABEL, DnsNames.labelValue(node))
                .addToAnnotations(LAYOUT, layout)
                .withOwnerReferences(owners)
                .endMetadata()
                .build();
        if (!content.gpuOrder().equals(GpuOrder.NONE)) {
            slice.getMetadata()
                    .getAnnotations()
                    .put(GpuOrder.ANNOTATION, content.gpuOrder().annotation());
        }
        slice.setSpec(spec);
        return slice;
    }
}

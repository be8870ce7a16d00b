package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.NodeSelector;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.resource.v1.ResourcePool;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSliceBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSliceSpec;
import io.kerf.api.DnsNames;
import io.kerf.api.Names;
import io.kerf.controller.slices.SliceLayout.Content;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A pool of Kerf's, apart from its devices. It is either on one node or on those that a selector matches.
 *
 * @param stem begins the names of its slices
 */
record Pool(
        String name,
        String stem,
        List<OwnerReference> owners,
        @Nullable String node,
        @Nullable NodeSelector selector) {
    static Pool ofNode(String node, List<OwnerReference> owners) {
        return new Pool(Names.pool(node), node, owners, node, null);
    }

    ResourceSlice slice(Content content, long generation, long slices) {
        var spec = new ResourceSliceSpec();
        spec.setDriver(Names.DRIVER);
        spec.setNodeName(node);
        spec.setNodeSelector(selector);
        spec.setPool(new ResourcePool(generation, name, slices));
        spec.setSharedCounters(content.counters());
        spec.setDevices(content.devices());
        ResourceSlice slice = new ResourceSliceBuilder()
                .withNewMetadata()
                .withName(DnsNames.join(stem, Names.DRIVER + "-" + content.suffix()))
                .withLabels(node == null ? Map.of() : Map.of(Names.NODE_LABEL, DnsNames.labelValue(node)))
                .withOwnerReferences(owners)
                .endMetadata()
                .build();
        slice.setSpec(spec);
        return slice;
    }
}

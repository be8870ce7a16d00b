package io.kerf.controller.gpuclass;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.runtime.Informers;
import io.kerf.kube.runtime.PerformsIo;
import io.kerf.kube.runtime.WorkQueue;
import io.kerf.kube.v1alpha1.GPUClass;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The vendors whose GPUs Kerf served when it was upgraded from a release in which a class spanned all vendors. They stay
 * among the default ones.
 *
 * <p>That release lacks the chart's ConfigMap, so its age tells those GPUs from later ones, whichever controller looks
 * and whenever. The leader then writes the answer into it, since the GPUs may go.
 */
@PerformsIo
public final class EarlierVendors {
    static final String CONFIG_MAP = "kerf-earlier-vendors";
    static final String KEY = "vendors";

    private static final Logger LOG = LoggerFactory.getLogger(EarlierVendors.class);

    private final KubernetesClient client;
    private final Resource<ConfigMap> stored;
    private final List<String> vendors;

    /** Finds them now. */
    public EarlierVendors(KubernetesClient client, String namespace, List<PhysicalGPU> gpus) {
        this.client = client;
        stored = client.configMaps().inNamespace(namespace).withName(CONFIG_MAP);
        ConfigMap found = stored.get();
        if (found == null) {
            LOG.warn("The chart's ConfigMap {} is missing, so no vendor is kept from an earlier release", CONFIG_MAP);
            vendors = List.of();
        } else if (found.getData().containsKey(KEY)) {
            vendors = Stream.of(found.getData().get(KEY).split(","))
                    .filter(vendor -> !vendor.isEmpty())
                    .toList();
        } else {
            vendors = servedBefore(created(found), gpus);
        }
    }

    public List<String> vendors() {
        return vendors;
    }

    /**
     * Writes them now, and again whenever they are missing. An adapter that is new in the chart waits for that, so call
     * it only once no DeviceClass spans all vendors.
     */
    public void keep() {
        var informer = Informers.of(stored);
        String patch =
                client.getKubernetesSerialization().asJson(Map.of("data", Map.of(KEY, String.join(",", vendors))));
        var queue = new WorkQueue("earlier-vendors", 1, _ -> {
            if (informer.getStore().list().stream()
                    .anyMatch(each -> !each.getData().containsKey(KEY))) {
                stored.patch(PatchContext.of(PatchType.JSON_MERGE), patch);
            }
        });
        Informers.onChange(informer.run(), _ -> queue.add(KEY));
        queue.add(KEY);
    }

    // A vendor that has had a class of its own joined later, and only a rollback makes its GPUs look older.
    private List<String> servedBefore(Instant upgrade, List<PhysicalGPU> gpus) {
        List<String> later = client.resources(GPUClass.class).list().getItems().stream()
                .filter(VendorClass::wasMadeByKerf)
                .map(each -> each.getMetadata().getName())
                .toList();
        return gpus.stream()
                .filter(object -> created(object).isBefore(upgrade))
                .flatMap(object -> Gpu.of(object).stream())
                .map(Gpu::vendor)
                .filter(vendor -> !later.contains(vendor))
                .distinct()
                .sorted()
                .toList();
    }

    private static Instant created(HasMetadata object) {
        return Instant.parse(object.getMetadata().getCreationTimestamp());
    }
}

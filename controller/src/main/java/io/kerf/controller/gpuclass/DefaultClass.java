package io.kerf.controller.gpuclass;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.controller.cache.AddedMetadata;
import io.kerf.kube.runtime.Informers;
import io.kerf.kube.runtime.PerformsIo;
import io.kerf.kube.runtime.WorkQueue;
import io.kerf.kube.v1alpha1.GPUClass;
import io.kerf.kube.v1alpha1.GPUClassSpec;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The chart's GPUClass, for a rendered chart: kubectl cannot apply an object in the same run as its CRD. */
@PerformsIo
public final class DefaultClass {
    static final String NAME = "gpu";

    private DefaultClass() {}

    /** Writes it now, and again whenever it is deleted. With no offers there is no such class to write. */
    public static void apply(
            KubernetesClient client, List<String> offers, boolean mpsAcrossNamespaces, @Nullable String memoryCap) {
        if (offers.isEmpty()) {
            return;
        }
        var wanted = new GPUClass();
        wanted.setMetadata(new ObjectMetaBuilder().withName(NAME).build());
        wanted.setSpec(GPUClassSpec.offering(offers)
                .withMps(mpsAcrossNamespaces ? new GPUClassSpec.MpsTenancy(true) : null)
                .withMemoryCap(memoryCap));
        var stored = client.resource(wanted).fieldManager("kerf-controller").forceConflicts();
        var informer = Informers.of(client.resources(GPUClass.class).withName(NAME));
        var added = new AddedMetadata();
        added.follow(informer);
        var queue = new WorkQueue("default-class", 1, _ -> {
            ObjectMeta earlier = added.restoredTo(wanted.getMetadata());
            boolean deleted = informer.getStore().getByKey(NAME) == null;
            stored.serverSideApply();
            if (deleted) {
                // Apart, or the next leader's apply would take them away.
                String patch = client.getKubernetesSerialization().asJson(Map.of("metadata", earlier));
                client.resources(GPUClass.class).withName(NAME).patch(PatchContext.of(PatchType.JSON_MERGE), patch);
            }
        });
        Informers.onChange(informer.run(), each -> each.getMetadata().getUid(), _ -> queue.add(NAME));
        queue.add(NAME);
    }
}

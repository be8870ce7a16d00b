package io.kerf.controller.gpuclass;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.runtime.PerformsIo;
import io.kerf.kube.runtime.WorkQueue;
import io.kerf.kube.v1alpha1.GPUClass;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a {@link VendorClass} for each vendor that has GPUs and is not a default one. Runs in the leader. */
@PerformsIo
public final class VendorClassReconciler {
    private static final Logger LOG = LoggerFactory.getLogger(VendorClassReconciler.class);

    /** Gathers the changes of GPUs, since a run goes over all of them. */
    private static final Duration PAUSE = Duration.ofSeconds(10);

    private final KubernetesClient client;
    private final CatalogCache catalogs;
    private final GpuCache fleet;

    public VendorClassReconciler(KubernetesClient client, CatalogCache catalogs, GpuCache fleet) {
        this.client = client;
        this.catalogs = catalogs;
        this.fleet = fleet;
    }

    /** {@code vendors} are all that have an adapter. */
    public void start(List<String> vendors) {
        var queue = new WorkQueue("vendor-classes", 1, this::reconcile);
        // The catalog is planned again whenever a class or the fleet changes.
        catalogs.current().onChange((_, _) -> vendors.forEach(queue::add));
        // But not for the GPUs that another driver has.
        fleet.onChange(_ -> vendors.forEach(vendor -> queue.addAfter(vendor, PAUSE)));
        vendors.forEach(queue::add);
    }

    private void reconcile(String vendor) {
        GPUClass defaultClass = catalogs.classes().getStore().getByKey(DefaultClass.NAME);
        GPUClass stored = catalogs.classes().getStore().getByKey(vendor);
        if (defaultClass == null
                || defaultClass.isMarkedForDeletion()
                || (stored == null ? catalogs.vendors().isDefault(vendor) : !VendorClass.wasMadeByKerf(stored))) {
            return;
        }
        if (stored != null && VendorClass.givesWay(stored, fleet.objectsOf(vendor))) {
            client.resource(stored)
                    .lockResourceVersion(stored.getMetadata().getResourceVersion())
                    .delete();
            LOG.info("Deleted GPUClass {}: another driver serves that vendor's GPUs", vendor);
            return;
        }
        List<Gpu> gpus = fleet.ofVendor(vendor);
        VendorClass.next(vendor, gpus, defaultClass, stored).ifPresent(next -> {
            if (stored == null) {
                client.resource(next).create();
            } else {
                client.resource(next).update();
            }
            LOG.info("{} GPUClass {}", stored == null ? "Created" : "Updated", vendor);
        });
    }
}

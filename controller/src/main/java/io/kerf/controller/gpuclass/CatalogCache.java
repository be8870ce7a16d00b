package io.kerf.controller.gpuclass;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.kerf.controller.cache.GpuCache;
import io.kerf.controller.cache.Live;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.runtime.Informers;
import io.kerf.kube.runtime.PerformsIo;
import io.kerf.kube.runtime.WorkQueue;
import io.kerf.kube.v1alpha1.GPUClass;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/** Keeps the {@link Catalog} current, in every replica: the webhooks need it too. */
@PerformsIo
public final class CatalogCache {
    private static final String KEY = "catalog";
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    /** A plan goes over every GPU. So the larger the fleet, the more changes of its GPUs are gathered for one. */
    private static final Duration REST_PER_GPU = Duration.ofNanos(250_000);

    private final KubernetesClient client;
    private final GpuCache fleet;
    private final Live<Features> features;
    private final VendorSettings vendors;
    private final SharedIndexInformer<GPUClass> classes;
    private final SharedIndexInformer<DeviceClass> deviceClasses;
    private final Live<Catalog> catalog;
    private volatile int plannedGpus;
    private volatile HandWrittenClasses handWritten = HandWrittenClasses.NONE;

    public CatalogCache(KubernetesClient client, GpuCache fleet, Live<Features> features, VendorSettings vendors) {
        this.client = client;
        this.fleet = fleet;
        this.features = features;
        this.vendors = vendors;
        classes = Informers.of(client.resources(GPUClass.class));
        deviceClasses = Informers.of(client.resources(DeviceClass.class));
        catalog = new Live<>(plan(List.of()));
    }

    /** Returns once the catalog is complete. The fleet must have started. */
    public void start() {
        classes.run();
        deviceClasses.run();
        handWritten = HandWrittenClasses.of(foreignDeviceClasses());
        replan();
        var queue = new WorkQueue(KEY, 1, _ -> replan());
        Informers.onChange(classes, Catalog::version, _ -> queue.add(KEY));
        Informers.onChange(deviceClasses, each -> List.of(DeviceClasses.isGenerated(each), each.getSpec()), each -> {
            if (!DeviceClasses.isGenerated(each)) {
                handWritten = HandWrittenClasses.of(foreignDeviceClasses());
                queue.add(KEY);
            }
        });
        fleet.onInventoryChange(() -> queue.addAfter(KEY, REST_PER_GPU.multipliedBy(plannedGpus)));
        features.onChange((_, _) -> queue.add(KEY));
    }

    public VendorSettings vendors() {
        return vendors;
    }

    public Live<Catalog> current() {
        return catalog;
    }

    /** The catalog of the classes that the API server has now: one {@code kubectl apply} can outrun the watch. */
    public Catalog fresh() {
        List<GPUClass> stored = stored();
        Catalog current = catalog.get();
        return current.isPlannedFrom(stored) ? current : plan(stored);
    }

    /** A catalog without and with a change. */
    public record Comparison(Catalog before, Catalog after) {}

    /** For creating or updating this class. Both are of one moment, so that no other change is taken for its doing. */
    public Comparison compareWith(GPUClass candidate) {
        List<GPUClass> before = stored();
        List<GPUClass> after = new ArrayList<>(before);
        after.removeIf(each ->
                each.getMetadata().getName().equals(candidate.getMetadata().getName()));
        after.add(candidate);
        Function<List<GPUClass>, Catalog> planner = planner();
        return new Comparison(planner.apply(before), planner.apply(after));
    }

    /** Whether the offer's DeviceClass exists. One that the leader is about to create is given a moment. */
    public boolean awaitDeviceClass(GpuResource offer) {
        Instant deadline = Instant.now().plus(PATIENCE);
        while (!hasDeviceClass(offer) && Instant.now().isBefore(deadline)) {
            LockSupport.parkNanos(PATIENCE.dividedBy(40).toNanos());
        }
        return hasDeviceClass(offer);
    }

    private boolean hasDeviceClass(GpuResource offer) {
        DeviceClass stored = deviceClasses.getStore().getByKey(offer.name());
        return stored != null && offer.resourceName().equals(stored.getSpec().getExtendedResourceName());
    }

    /** The DeviceClasses that someone wrote by hand. */
    public List<DeviceClass> foreignDeviceClasses() {
        return deviceClasses.getStore().list().stream()
                .filter(each -> !DeviceClasses.isGenerated(each))
                .toList();
    }

    public HandWrittenClasses handWritten() {
        return handWritten;
    }

    SharedIndexInformer<GPUClass> classes() {
        return classes;
    }

    SharedIndexInformer<DeviceClass> deviceClasses() {
        return deviceClasses;
    }

    private void replan() {
        catalog.set(plan(classes.getStore().list()));
    }

    private List<GPUClass> stored() {
        return client.resources(GPUClass.class).list().getItems();
    }

    private Catalog plan(List<GPUClass> all) {
        return planner().apply(all);
    }

    /** Plans for the cluster as it is now. */
    private Function<List<GPUClass>, Catalog> planner() {
        HandWrittenClasses foreign = handWritten;
        List<Gpu> gpus = fleet.all();
        plannedGpus = gpus.size();
        Features gates = features.get();
        return all -> CatalogPlanner.plan(all, gpus, foreign, gates, vendors);
    }
}

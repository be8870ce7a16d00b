package io.kerf.controller.slices;

import static io.kerf.controller.Fixtures.catalog;

import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.kerf.api.device.DeviceId;
import io.kerf.controller.Snapshots;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.NodeSnapshot;
import io.kerf.kube.v1alpha1.GPUClass;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A node of like GPUs, under a scheduler that takes the first device that fits. The slices are brought up to date after
 * every change, and with the plan's clocks are all that is remembered from one to the next.
 */
final class FirstFit {
    static final String WHOLE = "";

    private final List<Gpu> gpus;

    private final Catalog catalog;
    private final SortedMap<String, ResourceSlice> slices = new TreeMap<>();
    private final List<DeviceId> allocated = new ArrayList<>();
    private SlicePlan.Clocks clocks = SlicePlan.Clocks.EMPTY;
    private Instant now = Instant.EPOCH;
    private int updates;

    FirstFit(List<Gpu> gpus, Features features, GPUClass... classes) {
        this.gpus = gpus;

        catalog = classes.length == 0 ? Plans.defaultCatalog(features, gpus) : catalog(features, gpus, classes);
        reconcile();
    }

    Optional<DeviceId> tryTake(String profile) {
        NodeSnapshot node = node();
        Optional<DeviceId> first = devices().stream()
                .filter(device ->
                        device.getAttributes().get("migProfile").getString().equals(profile)
                                && device.getAllowMultipleAllocations() == null)
                .flatMap(device -> DeviceId.parse(device.getName()).stream())
                .filter(device -> node.fits(Snapshots.held(device).usages()))
                .findFirst();
        first.ifPresent(allocated::add);
        reconcile();
        return first;
    }

    DeviceId take(String profile) {
        return tryTake(profile).orElseThrow();
    }

    List<DeviceId> take(int pods, String profile) {
        return Stream.generate(() -> take(profile)).limit(pods).toList();
    }

    /** Nothing follows until its GPU, if it was the last there, counts as idle. */
    void release(DeviceId device) {
        releaseInBurst(device);
        rest();
    }

    void releaseInBurst(DeviceId device) {
        allocated.remove(device);
        now = now.plusMillis(10);
        reconcile();
    }

    /** Lets time pass, and reconciles whenever the clock asks for it. */
    void rest() {
        while (clocks.untilNextChange(now).isPresent()) {
            now = now.plus(clocks.untilNextChange(now).orElseThrow());
            reconcile();
        }
    }

    List<DeviceId> allocated() {
        return List.copyOf(allocated);
    }

    List<ResourceSlice> slices() {
        return List.copyOf(slices.values());
    }

    List<Device> devices() {
        return slices.values().stream()
                .flatMap(slice -> slice.getSpec().getDevices().stream())
                .toList();
    }

    /** How often a slice has been rewritten. */
    int updates() {
        return updates;
    }

    private NodeSnapshot node() {
        return Snapshots.snapshot(gpus, allocated.stream().map(Snapshots::held).toArray(AllocatedClaim[]::new));
    }

    void reconcile() {
        SlicePlan plan = SlicePlan.of(node(), catalog, Scheduling.PARTITIONABLE, slices(), clocks, now);
        PoolUpdate update = plan.inputs().update("node-1", slices());
        clocks = plan.publishedAt(now);
        Stream.concat(update.creates().stream(), update.updates().stream())
                .forEach(slice -> slices.put(slice.getMetadata().getName(), slice));
        updates += update.updates().size();
    }
}

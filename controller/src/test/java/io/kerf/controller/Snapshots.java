package io.kerf.controller;

import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.api.state.Capacity;
import io.kerf.api.state.Tenant;
import io.kerf.api.state.Usage;
import io.kerf.controller.capacity.NodeAvailability;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.AllocatedClaim.Binding;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.NodeSnapshot;
import io.kerf.controller.snapshot.TaintRule;
import io.kerf.controller.snapshot.TaintRules;
import io.kerf.kube.resource.Claim;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Claims, and the nodes that they are on, for tests. Each claim is named after its UID. */
public final class Snapshots {
    public static final String NAMESPACE = "team";

    private static final AtomicInteger UIDS = new AtomicInteger();

    private Snapshots() {}

    public static AllocatedClaim held(DeviceId device) {
        return allocated("claim-" + UIDS.incrementAndGet(), Binding.READY, 100, DeviceName.exclusive(device));
    }

    public static AllocatedClaim mps(DeviceId device, int percent) {
        return mps(NAMESPACE, device, percent);
    }

    public static AllocatedClaim mps(String namespace, DeviceId device, int percent) {
        return allocated(
                namespace,
                "claim-" + UIDS.incrementAndGet(),
                Binding.READY,
                percent,
                new DeviceName(device, Strategy.MPS));
    }

    public static AllocatedClaim allocated(String uid, Binding binding, int percent, DeviceName... devices) {
        return allocated(NAMESPACE, uid, binding, percent, devices);
    }

    public static AllocatedClaim allocated(
            String namespace, String uid, Binding binding, int percent, DeviceName... devices) {
        var object = new Claim();
        object.getMetadata().setNamespace(namespace);
        object.getMetadata().setName(uid);
        object.getMetadata().setUid(uid);
        List<Usage> usages = Stream.of(devices)
                .map(device -> new Usage(
                        object.owner(),
                        device,
                        new Capacity(percent, 0, 1).takenOf(device),
                        device.strategy() == Strategy.MPS ? new Tenant.Namespace(namespace) : null))
                .toList();
        var claim = new AllocatedClaim(object, usages, binding);
        return binding == Binding.REFUSED ? claim.withoutShares() : claim;
    }

    public static NodeSnapshot snapshot(List<Gpu> gpus, AllocatedClaim... claims) {
        return NodeSnapshot.idle(gpus.getFirst().node(), gpus).withClaims(List.of(claims));
    }

    public static NodeAvailability availability(List<Gpu> gpus, Catalog catalog, AllocatedClaim... claims) {
        return NodeAvailability.of(snapshot(gpus, claims), catalog);
    }

    /** A rule for every node, added at the epoch. The taint is {@code KEY[=VALUE]:EFFECT}; no device means all. */
    public static TaintRule rule(String name, DeviceName device, String taint) {
        String[] parts = taint.split("[=:]", -1);
        return new TaintRule(
                name,
                null,
                device,
                new TaintRule.Taint(parts[0], parts.length > 2 ? parts[1] : "", taint.endsWith(":NoExecute")),
                Instant.EPOCH);
    }

    public static List<Gpu> tainted(List<Gpu> gpus, TaintRule... rules) {
        return gpus.stream()
                .map(gpu -> gpu.under(TaintRules.of(List.of(rules), Fixtures.ALL_GATES)))
                .toList();
    }

    public static Claim claim(String yaml) {
        return Claim.parse(Fixtures.yaml("---\n" + yaml).toString());
    }
}

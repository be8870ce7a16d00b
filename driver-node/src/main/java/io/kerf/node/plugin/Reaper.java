package io.kerf.node.plugin;

import static java.util.stream.Collectors.toSet;

import io.kerf.api.device.DeviceId;
import io.kerf.node.cluster.Standing;
import io.kerf.node.plugin.Leases.Seen;
import io.kerf.node.plugin.Tenancy.Fate;
import io.kerf.node.plugin.Tenancy.Listed;
import io.kerf.node.pods.Assignment.FromPlugin;
import io.kerf.node.pods.Assignments;
import io.kerf.node.prepare.ClaimException;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.recovery.KubeletPods;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the leases true to the kubelet's pods: names their holders, ends them, and adopts another plugin's. */
public final class Reaper {
    private static final Logger LOG = LoggerFactory.getLogger(Reaper.class);

    private final Scene scene;
    private final Assignments kubelet;
    private final KubeletPods folders;
    private final Leases leases;
    private volatile Predicate<String> inUse = _ -> true;
    private volatile List<String> strangers = List.of();

    public Reaper(Scene scene, Assignments kubelet, KubeletPods folders, Leases leases) {
        this.scene = scene;
        this.kubelet = kubelet;
        this.folders = folders;
        this.leases = leases;
    }

    /** Whether a pod may still have a unit of this resource. */
    boolean isInUse(String resource) {
        return inUse.test(resource);
    }

    /** Tells of the pods that have a device from another plugin under an id that names no GPU, and so may have any. */
    List<String> strangers() {
        return strangers;
    }

    /** One round. It does nothing unless both the kubelet and the API server answer. */
    public void run() throws IOException, ClaimException {
        if (!scene.isOurTurn()) {
            return;
        }
        List<Seen> all = leases.all();
        if (all.isEmpty() && scene.capacity().isEmpty()) {
            inUse = _ -> false;
            strangers = List.of();
            return;
        }
        Tenancy tenancy = Tenancy.of(kubelet.list(), scene::isVendors);
        Set<String> resources =
                tenancy.listed().stream().map(each -> each.unit().resource()).collect(toSet());
        boolean unlisted =
                all.stream().anyMatch(seen -> tenancy.find(seen.record()).isEmpty());
        inUse = resource -> unlisted || resources.contains(resource);
        if (scene.standing() instanceof Standing.Free) {
            adopt(tenancy, all);
        }
        settle(tenancy, all);
    }

    private void adopt(Tenancy tenancy, List<Seen> all) throws IOException {
        Set<String> known = all.stream()
                .map(seen -> Lease.stem(seen.record().claim().uid()))
                .collect(toSet());
        List<Stock> stock = scene.stock();
        List<String> unplaced = new ArrayList<>();
        for (Listed listed : tenancy.withoutLease(known)) {
            FromPlugin unit = listed.unit();
            DeviceId device = stock.stream()
                    .flatMap(card -> card.withUuid(unit.uuid()).stream())
                    .findFirst()
                    .orElse(null);
            if (device != null) {
                // How another plugin shares is not known. Time-slicing assumes the least.
                Lease lease = unit.isReplica() ? Lease.timeSliced(unit, device) : Lease.exclusive(unit, device);
                leases.adopt(lease, listed.namespace(), listed.pod());
            } else if (!stock.isEmpty()) {
                unplaced.add(
                        "pod %s/%s has %s from another device plugin, which could be any GPU; none is offered until it ends"
                                .formatted(listed.namespace(), listed.pod(), unit.id()));
            }
        }
        strangers = List.copyOf(unplaced);
    }

    /** A lease whose GPU hangs holds up no other. */
    private void settle(Tenancy tenancy, List<Seen> all) throws IOException, ClaimException {
        List<ClaimRecord> records = all.stream().map(Seen::record).toList();
        List<Seen> doubtful =
                all.stream().filter(seen -> !tenancy.confirms(seen.record())).toList();
        List<Occupant> pods = doubtful.isEmpty() ? List.of() : scene.occupants();
        ClaimException failure = null;
        for (Seen seen : doubtful) {
            try {
                apply(seen, tenancy.fate(seen.record(), records, pods, folders::mayRunAny));
            } catch (ClaimException e) {
                failure = e;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    private void apply(Seen seen, Fate fate) throws ClaimException, IOException {
        ClaimRecord record = seen.record();
        switch (fate) {
            case Fate.Stays() -> {}
            case Fate.Belongs belongs -> leases.assign(seen, belongs.owner(), belongs.pods());
            case Fate.Ends() -> {
                leases.release(seen);
                LOG.info("{}: its pod has ended; releasing GPUs {}", record.claim(), record.cards());
            }
        }
    }
}

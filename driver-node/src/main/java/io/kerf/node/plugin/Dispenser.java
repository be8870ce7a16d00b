package io.kerf.node.plugin;

import static java.util.Comparator.comparing;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.kerf.api.Names;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Strategy;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.node.groups.Group;
import io.kerf.node.pods.Assignment;
import io.kerf.node.pods.Assignments;
import io.kerf.node.prepare.ClaimException;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers the kubelet from what was last listed to it. */
public final class Dispenser implements Counter {
    private static final Logger LOG = LoggerFactory.getLogger(Dispenser.class);

    private record Listed(Shelf shelf, @Nullable PluginPolicy policy, boolean acrossNamespaces) {
        boolean hasMps(String resource) {
            return units(resource).stream().anyMatch(unit -> unit.device().strategy() == Strategy.MPS);
        }

        List<Unit> units(String resource) {
            return shelf.units().getOrDefault(resource, List.of());
        }
    }

    private final Scene scene;
    private final Assignments kubelet;
    private final Leases leases;
    private final PreStartHandler preStart;
    private volatile Listed listed = new Listed(Shelf.EMPTY, null, false);

    public Dispenser(Scene scene, Assignments kubelet, Leases leases, PreStartHandler preStart) {
        this.scene = scene;
        this.kubelet = kubelet;
        this.preStart = preStart;
        this.leases = leases;
    }

    void stock(Shelf shelf, Optional<Group> group) {
        listed = new Listed(
                shelf,
                group.map(Group::policy).orElse(null),
                group.filter(Group::acrossNamespaces).isPresent());
    }

    @Override
    public List<String> prefer(String resource, Set<String> available, Set<String> required, int size) {
        Listed now = listed;
        return Preference.choose(
                now.units(resource),
                available,
                required,
                size,
                now.policy() != null && now.policy().packed(),
                now.hasMps(resource) ? byTenant(resource, now) : (_, _) -> 0);
    }

    /** A failure here would fail the pod, and the order is only a hint. */
    private Comparator<Unit> byTenant(String resource, Listed now) {
        try {
            var ranks = new TenantPreference(
                    resource, Tenancy.of(kubelet.list(), scene::isVendors), scene.arriving(), now.acrossNamespaces());
            return comparing(unit -> ranks.of(new Assignment.FromPlugin(resource, unit.id()).uuid()));
        } catch (IOException | KubernetesClientException e) {
            LOG.debug("{}: the devices' tenants are not known: {}", resource, e.getMessage());
            return (_, _) -> 0;
        }
    }

    @Override
    public boolean requiresPreStart(String resource) throws IOException {
        return listed.hasMps(resource) || preStart.hasWaiting();
    }

    @Override
    public void preStart(String resource, List<String> ids) throws ClaimException {
        try {
            preStart.preStart(resource, ids, listed.acrossNamespaces());
        } catch (IOException | KubernetesClientException e) {
            throw new ClaimException("cannot tell whom the MPS replica may share with: " + e);
        }
    }

    @Override
    public List<String> allocate(String resource, List<String> ids) throws ClaimException {
        Listed now = listed;
        List<Lease> wanted = leases(resource, now.units(resource), ids);
        // Also for a container that will not start: the kubelet counts these units as its pod's all the same.
        List<String> cdiIds = leases.grant(wanted);
        PluginPolicy.Sharing sharing =
                now.policy() == null ? null : now.policy().sharing();
        if (ids.size() > 1
                && sharing != null
                && sharing.oneAtMost()
                && wanted.getFirst().device().strategy() != null) {
            return List.of(withheld(resource, ids.size(), sharing));
        }
        return cdiIds;
    }

    /**
     * A refusal would fail the pod, and its owner would make the next at once. For an id that no spec defines, the
     * runtime does not create the container, and the pod waits with the id in its status.
     */
    private static String withheld(String resource, int asked, PluginPolicy.Sharing sharing) {
        return "%s/refused=asks-for-%d-of-%s:this-node-shares-it-by-%s-and-gives-at-most-1"
                .formatted(Names.DRIVER, asked, resource.replace('/', '_'), sharing.strategy());
    }

    /** Further replicas of a device give a container nothing more, so the lease of the first id stands for them all. */
    private static List<Lease> leases(String resource, List<Unit> units, List<String> ids) throws ClaimException {
        Map<String, Lease> offered = new HashMap<>();
        units.forEach(unit -> offered.put(unit.id(), unit.lease()));
        Map<DeviceName, Lease> byDevice = new LinkedHashMap<>();
        for (String id : new TreeSet<>(ids)) {
            Lease lease = offered.get(id);
            if (lease == null) {
                throw new ClaimException("%s is no longer offered as %s".formatted(id, resource));
            }
            byDevice.putIfAbsent(lease.device(), lease);
        }
        return List.copyOf(byDevice.values());
    }
}

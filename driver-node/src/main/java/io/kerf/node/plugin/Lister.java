package io.kerf.node.plugin;

import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.plugin.DevicePluginScheme;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.node.cluster.Complaints;
import io.kerf.node.cluster.Standing;
import io.kerf.node.groups.Group;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Keeps what the kubelet is shown true to the GPUs and the policy. Used by one thread. */
public final class Lister {
    private static final Logger LOG = LoggerFactory.getLogger(Lister.class);

    private final Scene scene;
    private final DevicePluginScheme scheme;
    private final Dispenser dispenser;
    private final Outlet outlet;
    private final OwnResources own;
    private final Reaper reaper;
    private final Complaints complaints;
    private final Leftovers leftovers;

    public Lister(
            Scene scene,
            DevicePluginScheme scheme,
            Dispenser dispenser,
            Outlet outlet,
            OwnResources own,
            Reaper reaper,
            Leftovers leftovers,
            Complaints complaints) {
        this.scene = scene;
        this.scheme = scheme;
        this.dispenser = dispenser;
        this.outlet = outlet;
        this.own = own;
        this.reaper = reaper;
        this.complaints = complaints;
        this.leftovers = leftovers;
    }

    /** Without a group nothing is offered. */
    public void run(Optional<Group> group) throws IOException, AdapterException {
        Optional<PluginPolicy> policy = group.map(Group::policy);
        if (!scene.isOurTurn()) {
            return;
        }
        if (scene.standing() instanceof Standing.Rival) {
            outlet.giveWay();
            return;
        }
        List<Stock> stock = scene.stock();
        List<String> strangers = policy.isPresent() ? reaper.strangers() : List.of();
        Shelf shelf = policy.isPresent() && strangers.isEmpty()
                ? Shelf.of(stock, policy.get(), scheme.offers(Stock.cards(stock), policy.get()))
                : new Shelf(Map.of(), strangers);
        boolean dra = policy.isEmpty() && !stock.isEmpty();
        Leftovers.Step step = leftovers.next(
                own.read(), shelf.units().keySet(), scene.capacity(), reaper::isInUse, dra, Instant.now());
        own.write(step.names());

        Map<String, List<Unit>> shown = new TreeMap<>(shelf.units());
        step.names().advertised().forEach(resource -> shown.putIfAbsent(resource, List.of()));
        dispenser.stock(shelf, group);
        try {
            outlet.show(shown);
        } finally {
            complaints.are(shelf.problems());
        }
        if (!step.erase().isEmpty()) {
            erase(step.erase());
        }
    }

    private void erase(Set<String> resources) {
        ObjectNode patch = JsonMapper.shared().createObjectNode();
        ObjectNode status = patch.putObject("status");
        for (String list : List.of("capacity", "allocatable")) {
            resources.forEach(status.putObject(list)::putNull);
        }
        scene.node()
                .get()
                .ifPresent(node -> scene.client()
                        .resource(node)
                        .subresource("status")
                        .patch(PatchContext.of(PatchType.JSON_MERGE), patch.toString()));
        LOG.debug("took {} off the node", resources);
    }
}

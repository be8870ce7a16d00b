package io.kerf.node;

import io.fabric8.kubernetes.api.model.Node;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.layout.Layout;
import io.kerf.api.plugin.DevicePluginScheme;
import io.kerf.node.cluster.Complaints;
import io.kerf.node.cluster.Events;
import io.kerf.node.cluster.Plugins;
import io.kerf.node.groups.Group;
import io.kerf.node.groups.Groups;
import io.kerf.node.hardware.Cards;
import io.kerf.node.kubelet.DevicePlugins;
import io.kerf.node.kubelet.PluginCheckpoint;
import io.kerf.node.plugin.Dispenser;
import io.kerf.node.plugin.Labeller;
import io.kerf.node.plugin.Leases;
import io.kerf.node.plugin.Leftovers;
import io.kerf.node.plugin.Lister;
import io.kerf.node.plugin.OwnResources;
import io.kerf.node.plugin.PreStartHandler;
import io.kerf.node.plugin.Reaper;
import io.kerf.node.plugin.Scene;
import io.kerf.node.pods.Assignments;
import io.kerf.node.prepare.ClaimSpecs;
import io.kerf.node.recovery.KubeletPods;
import io.kerf.node.time.Loop;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;

/**
 * The parts of Device Plugin mode, wired together. They run in DRA mode too, with no group: then they describe the
 * GPUs, and see the pods of the other mode out.
 */
final class PluginFront implements AutoCloseable {
    /** A pod that a restarted kubelet admits before the plugin is back fails for good. */
    private static final Duration SOCKET_PERIOD = Duration.ofMillis(500);

    /** Half a minute, in which a kubelet posts its status three times. */
    private static final int STATUS_PERIODS = 6;

    private final boolean enabled;
    private final Scene scene;
    private final Groups groups;
    private final DevicePlugins sockets;
    private final Lister lister;
    private final Labeller labeller;
    private final Loop listing;
    private final Loop labelling;
    private final Loop reaping;
    private final List<Loop> loops;
    private boolean hadTurn;

    PluginFront(
            Settings settings,
            PluginSettings plugin,
            Scene scene,
            Cards cards,
            Leases leases,
            ClaimSpecs specs,
            OwnResources own,
            Assignments assignments) {
        DevicePluginScheme scheme = plugin.scheme();
        Events events = new Events(scene.client(), settings.node());
        var checkpoint = new PluginCheckpoint(settings.kubeletDirectory());
        var preStart = new PreStartHandler(scene, leases, specs::has, checkpoint, InstantSource.system());
        Dispenser dispenser = new Dispenser(scene, assignments, leases, preStart);
        Reaper reaper = new Reaper(scene, assignments, new KubeletPods(settings.pods()), leases);
        this.enabled = plugin.enabled();
        this.scene = scene;
        sockets = new DevicePlugins(settings.kubeletDirectory(), dispenser);

        var complaints = new Complaints(events, "CardsNotOffered");
        var leftovers = new Leftovers(checkpoint::lists, settings.period().multipliedBy(STATUS_PERIODS));
        lister = new Lister(scene, scheme, dispenser, sockets, own, reaper, leftovers, complaints);
        labeller = new Labeller(scene, scheme, plugin.layoutLabel(), cards, settings.callTimeout());
        listing = new Loop("list the devices to the kubelet", settings.period(), this::list);
        labelling = new Loop("label the node", settings.period(), this::label);
        reaping = new Loop("follow the pods of the device plugin", settings.period(), reaper::run);
        groups = new Groups(scene.client(), plugin.namespace(), plugin.configMap(), scheme, events, listing::nudge);
        loops = List.of(
                listing, labelling, reaping, new Loop("serve the device plugin", SOCKET_PERIOD, this::maintain));
    }

    static Plugins plugins(Settings settings, PluginSettings plugin, OwnResources own, Vendor vendor) {
        return vendor.name().equals(plugin.vendor())
                ? new Plugins(
                        own.read().advertised(),
                        DevicePlugins.listening(
                                settings.kubeletDirectory(), plugin.scheme().rivalSockets()))
                : Plugins.NONE;
    }

    void start() {
        scene.inventory().onChange(this::review);
        loops.forEach(Loop::start);
    }

    /** Has everything looked at soon. */
    void review() {
        listing.nudge();
        reaping.nudge();
    }

    boolean isEnabled() {
        return enabled;
    }

    /** The layout that only the node's group defines. */
    List<Layout> layouts() {
        return group().map(Group::layout).filter(layout -> !layout.rules().isEmpty()).stream()
                .toList();
    }

    /** Whether the GPUs are whole and the group asks for no layout. Empty until both are known. */
    Optional<Boolean> hasDefaultLayout() {
        return !scene.hasStock() || (enabled && group().isEmpty())
                ? Optional.empty()
                : Optional.of(group().map(Group::layout).isEmpty() && scene.isUncut());
    }

    private Optional<Group> group() {
        return groups.current();
    }

    Optional<String> whyNotReady() {
        return sockets.whyNotReady();
    }

    /** Nothing tells the newer instance of an upgrade that the older has gone, and the node has no plugin meanwhile. */
    private void maintain() throws IOException {
        if (!hadTurn && scene.isOurTurn()) {
            hadTurn = true;
            review();
        }
        sockets.maintain();
    }

    private void list() throws IOException, AdapterException {
        Optional<Node> node = scene.node().get();
        if (needsGroup() && node.isPresent()) {
            groups.refresh(labeller.unshared(node.get()));
        }
        if (!needsGroup() || groups.isKnown()) {
            labelling.nudge();
            lister.run(group());
        }
    }

    /** A node whose group cannot be read keeps its labels, and with them its layout. */
    private void label() throws AdapterException {
        if (!enabled || group().isPresent()) {
            labeller.run(group());
        }
    }

    private boolean needsGroup() {
        return enabled && scene.hasStock();
    }

    @Override
    public void close() {
        loops.forEach(Loop::close);
        sockets.close();
        groups.close();
    }
}

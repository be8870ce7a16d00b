package io.kerf.node.plugin;

import static java.net.HttpURLConnection.HTTP_CONFLICT;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.device.PciAddress;
import io.kerf.api.plugin.DevicePluginScheme;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.api.plugin.PluginNames;
import io.kerf.node.cluster.Standing;
import io.kerf.node.groups.Group;
import io.kerf.node.hardware.Cards;
import io.kerf.node.hardware.LockedCards;
import io.kerf.node.time.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the vendor's labels on the Node. Used by one thread. */
public final class Labeller {
    private static final Logger LOG = LoggerFactory.getLogger(Labeller.class);

    private final Scene scene;
    private final DevicePluginScheme scheme;
    private final Optional<String> layoutLabel;
    private final Cards cards;
    private final Duration timeout;
    private final Map<PciAddress, PluginGpu> askedAs = new HashMap<>();
    private final Map<PciAddress, Map<String, String>> details = new HashMap<>();
    private final Map<PciAddress, String> failures = new HashMap<>();

    public Labeller(
            Scene scene, DevicePluginScheme scheme, Optional<String> layoutLabel, Cards cards, Duration timeout) {
        this.scene = scene;
        this.scheme = scheme;
        this.layoutLabel = layoutLabel;
        this.cards = cards;
        this.timeout = timeout;
    }

    /** The node's labels with the GPUs named as under no policy, so that joining a group cannot undo the match. */
    public Map<String, String> unshared(Node node) throws AdapterException {
        Map<String, String> labels = new HashMap<>(node.getMetadata().getLabels());
        List<PluginGpu> described = Stock.cards(scene.stock());
        if (!described.isEmpty()) {
            labels.putAll(scheme.labels(described, Map.of(), null));
        }
        return labels;
    }

    /** Without a group, only the GPUs are described. */
    public void run(Optional<Group> group) throws AdapterException {
        Node node = scene.node().get().orElse(null);
        if (node == null || !scene.isOurTurn()) {
            return;
        }
        Standing standing = scene.standing();
        if (standing instanceof Standing.Rival) {
            // The API server would go on refusing pods that the other plugin may serve.
            NodeLabels.patch(node.getMetadata(), NodeLabels.withoutLimits(node.getMetadata()))
                    .ifPresent(patch -> apply(node, patch));
        }
        if (!(standing instanceof Standing.Free)) {
            return;
        }
        List<Stock> stock = scene.stock();
        details.keySet().retainAll(stock.stream().map(Stock::address).toList());
        stock.forEach(this::refreshDetails);
        if (!stock.isEmpty() && details.isEmpty() && stock.stream().noneMatch(Stock::ready)) {
            // The driver is away. The labels stay as it last told them.
            return;
        }
        Map<String, String> wanted = new HashMap<>();
        if (!stock.isEmpty()) {
            wanted.putAll(scheme.labels(
                    Stock.cards(stock), details, group.map(Group::policy).orElse(null)));
            group.ifPresent(found -> wanted.put(PluginNames.GROUP_LABEL, found.label()));
            group.map(Group::layout).ifPresent(layout -> layoutLabel.ifPresent(key -> wanted.put(key, layout.name())));
        }
        boolean discovered = group.isEmpty() && NodeLabels.areDiscovered(node.getMetadata(), wanted);
        NodeLabels.patch(node.getMetadata(), discovered ? NodeLabels.discovered(node.getMetadata()) : wanted)
                .ifPresent(patch -> apply(node, patch));
    }

    private void apply(Node node, String patch) {
        try {
            scene.client().resource(node).patch(PatchContext.of(PatchType.JSON_MERGE), patch);
        } catch (KubernetesClientException e) {
            // The node has changed meanwhile, and the next round will see how.
            if (e.getCode() != HTTP_CONFLICT) {
                throw e;
            }
        }
    }

    /** A GPU is asked again only once it has changed or been away, or if its answer was incomplete. */
    private void refreshDetails(Stock card) {
        PciAddress address = card.address();
        if (!card.ready()) {
            askedAs.remove(address);
        }
        if (details.containsKey(address) && (!card.ready() || card.card().equals(askedAs.get(address)))) {
            return;
        }
        try (LockedCards locked = cards.lock(List.of(address), Deadline.after(timeout))) {
            Map<String, String> answer = locked.get(address).labelDetails();
            details.put(address, answer);
            failures.remove(address);
            if (!answer.containsKey(DevicePluginScheme.INCOMPLETE)) {
                askedAs.put(address, card.card());
            }
        } catch (AdapterException | IOException | TimeoutException e) {
            // The PhysicalGPU of a GPU that is not ready tells why.
            String cause = String.valueOf(e.getMessage());
            if (card.ready() && !cause.equals(failures.put(address, cause))) {
                LOG.warn("the node's labels lack the details of GPU {}: {}", address, cause);
            }
        }
    }
}

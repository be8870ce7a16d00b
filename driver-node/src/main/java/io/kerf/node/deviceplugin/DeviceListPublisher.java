package io.kerf.node.deviceplugin;

import static java.util.stream.Collectors.toMap;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.DevicePluginScheme;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.node.checkpoint.ResourceNameStore;
import io.kerf.node.cluster.ManagementState;
import io.kerf.node.cluster.ProblemRecorder;
import io.kerf.node.deviceplugin.config.SharingGroup;
import io.kerf.node.state.ServedGpu;
import java.io.IOException;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps what the kubelet is shown true to the GPUs and the policy. Used by one thread. */
final class DeviceListPublisher {
    private static final Logger LOG = LoggerFactory.getLogger(DeviceListPublisher.class);

    private final NodeView view;
    private final DevicePluginScheme scheme;
    private final AllocateHandler handler;
    private final PluginRegistry registry;
    private final ResourceNameStore own;
    private final AllocationReconciler reconciler;
    private final PodAdopter adopter;
    private final ProblemRecorder problems;
    private final StaleResourceCleaner cleaner;
    private DeviceList lastOffered = DeviceList.EMPTY;
    private boolean hasRun;

    DeviceListPublisher(
            NodeView view,
            DevicePluginScheme scheme,
            AllocateHandler handler,
            PluginRegistry registry,
            ResourceNameStore own,
            AllocationReconciler reconciler,
            PodAdopter adopter,
            StaleResourceCleaner cleaner,
            ProblemRecorder problems) {
        this.view = view;
        this.scheme = scheme;
        this.handler = handler;
        this.registry = registry;
        this.own = own;
        this.reconciler = reconciler;
        this.adopter = adopter;
        this.problems = problems;
        this.cleaner = cleaner;
    }

    boolean hasRun() {
        return hasRun;
    }

    /**
     * For while the API server has not shown what to offer. It registers the last instance's names even with no devices,
     * since a kubelet restarts no container whose plugin it has forgotten.
     *
     * @param hasRival whether another plugin is listening, whose registration this would replace
     * @param last the group that the last instance offered, if it did
     */
    void resume(boolean hasRival, Optional<SharingGroup> last) throws IOException, AdapterException {
        if (hasRival) {
            registry.giveWay();
            return;
        }
        List<ServedGpu> served = view.served();
        DeviceList list = last.isPresent() && !served.isEmpty() ? offered(served, last.get()) : DeviceList.EMPTY;
        handler.served(list, last);
        registry.show(own.get().advertised().stream()
                .collect(toMap(name -> name, name -> list.entries().getOrDefault(name, List.of()))));
    }

    /** The node must be known. Without a group nothing is offered. */
    void run(Optional<SharingGroup> group, Supplier<List<String>> rivalSockets) throws IOException, AdapterException {
        Optional<PluginPolicy> policy = group.map(SharingGroup::policy);
        hasRun = true;
        if (view.management() instanceof ManagementState.OtherDriver) {
            adopter.forget();
            registry.giveWay();
            handOver(rivalSockets.get());
            return;
        }
        boolean adopted = false;
        List<String> obstacles;
        try {
            adopted = policy.isPresent() && adopter.ensureAdopted();
            obstacles = policy.isPresent() ? adopter.unplacedPods() : List.of();
        } catch (IOException | KubernetesClientException e) {
            // The names are registered all the same, or the kubelet would restart no container that has one.
            obstacles = List.of("no GPU is offered until it is known which pods have one: " + e.getMessage());
        }
        List<ServedGpu> served = view.served();
        // While no GPU answers, no pod's UUID can be looked up, but the devices can be listed as unhealthy.
        boolean mayOffer = adopted || (policy.isPresent() && served.stream().noneMatch(ServedGpu::ready));
        DeviceList list = mayOffer && obstacles.isEmpty()
                ? offered(served, group.orElseThrow())
                : new DeviceList(Map.of(), obstacles);
        boolean dra = policy.isEmpty() && !served.isEmpty();
        StaleResourceCleaner.Step step = cleaner.next(
                own.get(), list.entries().keySet(), view.capacity(), reconciler::isInUse, dra, Instant.now());
        own.write(step.names());

        Map<String, List<ListedDevice>> shown = new TreeMap<>(list.entries());
        step.names().advertised().forEach(resource -> shown.putIfAbsent(resource, List.of()));
        handler.served(list, group);
        try {
            registry.show(shown);
        } finally {
            problems.are(list.problems());
        }
        if (!step.erase().isEmpty()) {
            erase(step.erase());
        }
    }

    /** Capacity under such a name is the other plugin's from then on, so Kerf stays out while that restarts. */
    private void handOver(List<String> rivalSockets) throws IOException {
        ResourceNameStore.Names names = own.get();
        Set<String> kept = new HashSet<>(names.advertised());
        kept.removeAll(registry.handOver(names.advertised(), rivalSockets));
        own.write(new ResourceNameStore.Names(kept, names.withdrawn()));
    }

    /** If the adapter fails, the kubelet must not go on with its last list as healthy. */
    private DeviceList offered(List<ServedGpu> served, SharingGroup group) throws AdapterException {
        PluginPolicy policy = group.policy();
        try {
            lastOffered =
                    DeviceList.of(served, policy, group.memoryCap(), scheme.offers(ServedGpu.gpus(served), policy));
            return lastOffered;
        } catch (AdapterException e) {
            if (lastOffered.entries().isEmpty()) {
                throw e;
            }
            return lastOffered.allUnhealthy("the adapter does not tell what to offer: " + e.getMessage());
        }
    }

    private void erase(Set<String> resources) {
        view.node().get().ifPresent(node -> StaleResourceCleaner.erase(view.client(), node, resources));
        LOG.debug("took {} off the node", resources);
    }
}

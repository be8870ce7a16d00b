package io.kerf.controller.explain;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.kerf.controller.cluster.Claims;
import io.kerf.controller.cluster.Clients;
import io.kerf.controller.cluster.ClusterNodes;
import io.kerf.controller.cluster.PendingPods;
import io.kerf.controller.cluster.PodEvents;
import io.kerf.controller.cluster.WorkQueue;
import io.kerf.controller.explain.Teller.Waiter;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Catalogs;
import io.kerf.controller.stock.Stock;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives an Event to each pod that waits for a device. Runs in the leader. */
public final class Explanations {
    private static final Logger LOG = LoggerFactory.getLogger(Explanations.class);
    private static final String KEY = "all";
    private static final int TOO_MANY_REQUESTS = 429;

    /** Between rounds. It lets the claims catch up with the scheduler, and caps the rate of Events. */
    private static final Duration PAUSE = Duration.ofMillis(500);

    private final KubernetesClient client;
    private final Claims claims;
    private final Catalogs catalogs;
    private final Stock stock;
    private final PendingPods pods;
    private final ClusterNodes nodes;
    private final Verdicts verdicts = new Verdicts(InstantSource.system());
    private final Teller teller = new Teller(this::write);
    private final AtomicLong version = new AtomicLong();
    private final WorkQueue queue = new WorkQueue("explanations", 1, _ -> round());
    private final AtomicBoolean nodesChanged = new AtomicBoolean(true);
    private Set<String> pluginResources = Set.of();
    private volatile Map<Reason, Long> waiting = Map.of();

    public Explanations(
            KubernetesClient client,
            Claims claims,
            Catalogs catalogs,
            Stock stock,
            ClusterNodes nodes,
            PendingPods pods) {
        this.client = Clients.withoutRetries(client);
        this.claims = claims;
        this.catalogs = catalogs;
        this.stock = stock;
        this.pods = pods;
        this.nodes = nodes;
    }

    /** All that it was given must have started. */
    public void start() {
        Selectors.warmUp();
        pods.onChange(_ -> queue.addAfter(KEY, PAUSE));
        claims.onAllocationChange(() -> queue.addAfter(KEY, PAUSE));
        nodes.onChange(() -> {
            nodesChanged.set(true);
            rethink();
        });
        catalogs.current().onChange((_, _) -> rethink());
        stock.onChange(this::rethink);
    }

    public Map<Reason, Long> waitingByReason() {
        return waiting;
    }

    private void rethink() {
        version.incrementAndGet();
        queue.addAfter(KEY, PAUSE);
    }

    private void round() {
        long seen = version.get();
        Catalog catalog = catalogs.current().get();
        List<Pod> unscheduled = pods.all();
        // Every allocation brings a round, which must not go over the fleet for nothing.
        if (nodesChanged.getAndSet(false)) {
            pluginResources = findPluginResources();
        }
        var needs = new Needs(new Sources(catalog, catalogs.foreignDeviceClasses(), pluginResources), claims::named);
        Map<Need, List<Pod>> alike = new HashMap<>();
        for (Pod pod : unscheduled) {
            orNothing(() -> needs.of(pod))
                    .ifPresent(need ->
                            alike.computeIfAbsent(need, _ -> new ArrayList<>()).add(pod));
        }

        var explainer = new Explainer(catalog, alike.isEmpty() ? List.of() : stock.nodes(), nodes::named);
        if (!verdicts.update(alike.keySet(), seen, need -> orNothing(() -> explainer.explain(need)))) {
            queue.addAfter(KEY, PAUSE);
        }
        List<Waiter> waiters = new ArrayList<>();
        alike.forEach((need, group) -> verdicts.of(need)
                .ifPresent(
                        explanation -> group.forEach(pod -> waiters.add(new Waiter(pod.getMetadata(), explanation)))));
        waiting = waiters.stream()
                .collect(Collectors.groupingBy(each -> each.explanation().reason(), Collectors.counting()));

        teller.forgetAllBut(
                unscheduled.stream().map(pod -> pod.getMetadata().getUid()).collect(Collectors.toSet()));
        teller.tell(waiters, Instant.now())
                .map(next -> Duration.between(Instant.now(), next))
                .ifPresent(delay -> queue.addAfter(KEY, delay.compareTo(PAUSE) < 0 ? PAUSE : delay));
    }

    private Set<String> findPluginResources() {
        return nodes.all().stream()
                .flatMap(node -> node.getStatus().getCapacity().keySet().stream())
                .collect(Collectors.toSet());
    }

    // One tenant's odd pod must not cost the others their explanations.
    private static <T> Optional<T> orNothing(Supplier<Optional<T>> step) {
        try {
            return step.get();
        } catch (RuntimeException e) {
            LOG.warn("Cannot explain a waiting pod", e);
            return Optional.empty();
        }
    }

    private boolean write(Event event) {
        try {
            client.resource(event)
                    .fieldManager(PodEvents.COMPONENT)
                    .forceConflicts()
                    .serverSideApply();
            return true;
        } catch (KubernetesClientException e) {
            LOG.warn(
                    "Cannot give pod {} an Event: {}", event.getInvolvedObject().getName(), e.getMessage());
            // A refusal, as by a namespace that is being deleted, will stand. A rate limit or an outage will pass.
            return e.getCode() >= HttpURLConnection.HTTP_BAD_REQUEST && e.getCode() < TOO_MANY_REQUESTS;
        }
    }
}

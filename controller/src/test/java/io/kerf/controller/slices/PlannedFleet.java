package io.kerf.controller.slices;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.partitionable.PlannedChoice;
import io.kerf.controller.sharegate.ShareDecision;
import io.kerf.controller.snapshot.AllocatedClaim;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.NodeSnapshot;
import io.kerf.controller.snapshot.PartitionableNodes;
import io.kerf.kube.resource.Claim;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The controller's planners on a fleet, in virtual time and with no API server. A listener gets what they would write. */
public final class PlannedFleet {
    private static final String INSTANCE_TYPE = "example-gpu-node";
    private static final Duration BETWEEN_CHOICES = Duration.ofMillis(500);

    private final Listener listener;
    private final SortedMap<String, NodeSnapshot> nodes = new TreeMap<>();
    private final Map<String, Node> objects = new HashMap<>();
    private final Map<String, SortedMap<String, ResourceSlice>> stored = new HashMap<>();
    private final Map<String, SortedMap<String, ResourceSlice>> templates = new HashMap<>();
    private final Map<String, SlicePlan.Clocks> clocks = new HashMap<>();
    private final Map<String, NominationClock> nominations = new HashMap<>();
    private final Map<String, Instant> due = new HashMap<>();
    private final Set<String> changed = new HashSet<>();
    private Catalog catalog;
    private PlannedChoice choice;
    private Optional<PartitionableNodes> forced = Optional.empty();
    private PartitionableNodes partitionable = PartitionableNodes.ALL;
    private Pods pods = new Pods(List.of(), Map.of(), Map.of());
    private boolean templatesAreCurrent;
    private Instant now = Instant.EPOCH;

    /** Hears of each write in the order in which the controller makes them. */
    public interface Listener {
        /** The slice is emptied once this returns, since a large fleet's would fill the heap. */
        void written(ResourceSlice slice);

        void deleted(String slice);

        default void decided(ShareDecision shares) {}
    }

    /**
     * The pods that are not bound.
     *
     * @param turnedAway those that the scheduler could not place
     * @param claims theirs, by name
     * @param nominated the UIDs of those that it is binding, by node
     */
    public record Pods(List<Pod> turnedAway, Map<String, Claim> claims, Map<String, Set<String>> nominated) {}

    public PlannedFleet(List<Gpu> gpus, Catalog catalog, Listener listener) {
        this.catalog = catalog;
        this.listener = listener;
        gpus.stream().collect(groupingBy(Gpu::node)).forEach((name, own) -> {
            nodes.put(name, NodeSnapshot.idle(name, own));
            objects.put(name, nodeObject(name));
        });
        restart();
    }

    public Set<String> nodes() {
        return Collections.unmodifiableSet(nodes.keySet());
    }

    public NodeSnapshot node(String name) {
        return nodes.get(name);
    }

    public void update(NodeSnapshot node) {
        nodes.put(node.name(), node);
        changed.add(node.name());
        due.put(node.name(), now);
    }

    /** For other classes, or another version of Kubernetes. */
    public void update(Catalog other) {
        catalog = other;
        templatesAreCurrent = false;
        List.copyOf(nodes.values()).forEach(this::update);
    }

    public void update(Pods others) {
        nodes.keySet().stream()
                .filter(name -> !Objects.equals(
                        pods.nominated().get(name), others.nominated().get(name)))
                .forEach(name -> due.put(name, now));
        pods = others;
    }

    /** This takes the place of the controller's own choice, until {@link #stopForcing}. */
    public void force(PartitionableNodes chosen) {
        forced = Optional.of(chosen);
    }

    public void stopForcing() {
        forced = Optional.empty();
    }

    /** Takes the place of a claim with the same UID. */
    public void allocate(String node, AllocatedClaim claim) {
        List<AllocatedClaim> claims = new ArrayList<>(node(node).claims());
        if (claims.stream().noneMatch(each -> each.uid().equals(claim.uid()))) {
            claims.add(claim);
        }
        claims.replaceAll(each -> each.uid().equals(claim.uid()) ? claim : each);
        update(node(node).withClaims(claims));
    }

    public void release(String node, AllocatedClaim claim) {
        update(node(node).without(List.of(claim)));
    }

    /** A new leader knows only what is stored. */
    public void restart() {
        clocks.clear();
        nominations.clear();
        choice = new PlannedChoice(this::withCounters, name -> Optional.ofNullable(objects.get(name)), now);
        update(catalog);
    }

    /** Lets the time pass, and then plans each node that has changed or whose time has come. */
    public void advance(Duration time) {
        now = now.plus(time);
        choose();
        for (String name : nodes.keySet()) {
            if (!due.getOrDefault(name, Instant.MAX).isAfter(now)) {
                due.remove(name);
                reconcile(node(name));
            }
        }
        if (!templatesAreCurrent) {
            reconcileTemplates();
        }
    }

    /** Lets time pass until it would change nothing more. No pod may be waiting. */
    public void settle() {
        advance(Duration.ZERO);
        while (!due.isEmpty() || choice.awaitsTime()) {
            advance(BETWEEN_CHOICES);
        }
    }

    private Set<String> withCounters() {
        return stored.keySet().stream()
                .filter(name -> stored.get(name).values().stream()
                        .anyMatch(
                                slice -> Partitioning.countedIn(slice).findAny().isPresent()))
                .collect(toSet());
    }

    private void choose() {
        changed.forEach(name -> choice.update(node(name), catalog));
        changed.clear();
        PartitionableNodes next = forced.orElseGet(() -> choice.choose(catalog, pods.turnedAway(), pods.claims(), now));
        nodes.keySet().stream()
                .filter(name -> partitionable.contains(name) != next.contains(name))
                .forEach(name -> due.put(name, now));
        templatesAreCurrent &= partitionable.all() == next.all();
        partitionable = next;
    }

    private void reconcile(NodeSnapshot node) {
        String name = node.name();
        SortedMap<String, ResourceSlice> slices = stored.computeIfAbsent(name, _ -> new TreeMap<>());
        List<ResourceSlice> before = List.copyOf(slices.values());
        NominationClock nominated = nominations
                .getOrDefault(name, NominationClock.EMPTY)
                .after(node, pods.nominated().getOrDefault(name, Set.of()), now);
        nominations.put(name, nominated);
        Optional<Duration> inFlight = nominated.untilNextEnds(now);
        var scheduling = new Scheduling(partitionable.contains(name), inFlight.isPresent());
        SlicePlan plan =
                SlicePlan.of(node, catalog, scheduling, before, clocks.getOrDefault(name, SlicePlan.Clocks.EMPTY), now);
        write(plan.inputs().update(name, before), slices);
        SlicePlan.Clocks published = plan.publishedAt(now);
        clocks.put(name, published);
        Stream.concat(published.untilNextChange(now).stream(), inFlight.stream())
                .min(Comparator.naturalOrder())
                .ifPresent(wait -> due.putIfAbsent(name, now.plus(wait)));
        listener.decided(plan.shares());
    }

    private void reconcileTemplates() {
        List<TemplatePool> wanted = partitionable.all()
                ? List.of()
                : TemplatePool.of(
                        List.copyOf(objects.values()), name -> node(name).gpus(), catalog);
        Set<String> unwanted = new HashSet<>(templates.keySet());
        for (TemplatePool pool : wanted) {
            unwanted.remove(pool.name());
            Map<String, ResourceSlice> slices = templates.computeIfAbsent(pool.name(), _ -> new TreeMap<>());
            write(pool.update(List.copyOf(slices.values())), slices);
        }
        unwanted.forEach(pool -> templates.remove(pool).keySet().forEach(listener::deleted));
        templatesAreCurrent = true;
    }

    private void write(PoolUpdate update, Map<String, ResourceSlice> slices) {
        for (ResourceSlice slice : update.deletes()) {
            slices.remove(slice.getMetadata().getName());
            listener.deleted(slice.getMetadata().getName());
        }
        Stream.concat(update.updates().stream(), update.creates().stream()).forEach(slice -> {
            listener.written(slice);
            slices.put(slice.getMetadata().getName(), SliceDigest.reduce(slice));
        });
    }

    private static Node nodeObject(String name) {
        return new NodeBuilder()
                .withNewMetadata()
                .withName(name)
                .addToLabels("kubernetes.io/hostname", name)
                .addToLabels("node.kubernetes.io/instance-type", INSTANCE_TYPE)
                .endMetadata()
                .withNewSpec()
                .endSpec()
                .build();
    }
}

package io.kerf.e2e.bench;

import static java.util.stream.Collectors.toSet;
import static org.awaitility.Awaitility.await;

import io.kerf.e2e.harness.Cluster;
import io.kerf.e2e.harness.Kubectl;
import io.kerf.e2e.harness.Rest;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The cluster's slices, kept current by a watch. */
final class Published implements AutoCloseable {
    private final Map<String, Slice> slices = new ConcurrentHashMap<>();
    private final Rest.Watch watch;

    private record Slice(String node, long generation, List<Place> places) {}

    /** Returns once it knows all that exist. */
    Published(Cluster cluster) {
        List<String> names = cluster.names("resourceslices");
        watch = cluster.rest().watch(Fleet.SLICES, (_, slice) -> slices.put(Kubectl.nameOf(slice), read(slice)));
        await().atMost(Duration.ofSeconds(Scheduling.PATIENCE_SECONDS))
                .until(() -> slices.keySet().containsAll(names));
    }

    List<Place> places(Fleet fleet) {
        return of(fleet).flatMap(slice -> slice.places().stream()).toList();
    }

    /** How often the fleet's slices have been rewritten. */
    long updates(Fleet fleet) {
        return of(fleet).mapToLong(slice -> slice.generation() - 1).sum();
    }

    /** Waits for the order that Kerf documents: in each slice the GPUs that are cut, then the idle ones by address. */
    void awaitOrder(Fleet fleet, Collection<Place> taken) {
        if (!isInOrder(fleet, taken)) {
            await("cut GPUs before idle ones")
                    .atMost(Duration.ofSeconds(Scheduling.PATIENCE_SECONDS))
                    .pollInSameThread()
                    .pollInterval(Duration.ofMillis(5))
                    .until(() -> isInOrder(fleet, taken));
        }
    }

    private boolean isInOrder(Fleet fleet, Collection<Place> taken) {
        Set<Place.Card> used = taken.stream().map(Place::card).collect(toSet());
        Comparator<Place.Card> cutFirst = Comparator.comparing(card -> used.contains(card) ? "" : card.address());
        return of(fleet)
                .map(slice -> slice.places().stream()
                        .filter(place -> place.shape() == Shape.WHOLE && !taken.contains(place))
                        .map(Place::card)
                        .toList())
                .allMatch(cards -> cards.equals(cards.stream().sorted(cutFirst).toList()));
    }

    private Stream<Slice> of(Fleet fleet) {
        List<String> nodes = fleet.nodes();
        return slices.values().stream().filter(slice -> nodes.contains(slice.node()));
    }

    private static Slice read(JsonNode slice) {
        String pool = slice.at("/spec/pool/name").asString();
        return new Slice(
                slice.at("/spec/nodeName").asString(),
                slice.at("/metadata/generation").asLong(),
                slice.at("/spec/devices")
                        .valueStream()
                        .flatMap(device -> Place.of(pool, device.path("name").asString()).stream())
                        .toList());
    }

    @Override
    public void close() {
        watch.close();
    }
}

package io.kerf.e2e.bench;

import static java.util.stream.Collectors.toMap;

import io.kerf.e2e.harness.Rest;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The classes and slices of a driver that does not steer: a slice for each GPU, lowest start first. */
final class PlainDriver implements AutoCloseable {
    static final String POOL = "plain";

    private static final String DRIVER = "plain.bench.kerf.io";
    private static final String CLASSES = "/apis/resource.k8s.io/v1/deviceclasses";

    private final Rest rest;

    PlainDriver(Rest rest) {
        this.rest = rest;
        for (Shape shape : Shape.values()) {
            rest.create(CLASSES, """
                {"metadata": {"name": "%1$s"}, "spec": {"selectors": [{"cel": {"expression":
                  "device.driver == '%2$s' && device.attributes['%2$s'].shape == '%3$s'"}}]}}""".formatted(shape.deviceClass(POOL), DRIVER, shape));
        }
    }

    static Stream<Place> everyPlacement(Place.Card card) {
        return Arrays.stream(Shape.values())
                .flatMap(shape -> shape.starts.stream().map(start -> new Place(card, shape, start)));
    }

    static Stream<Place> allBalanced(Place.Card card) {
        return Stream.of(
                new Place(card, Shape.ONE_10GB, 0),
                new Place(card, Shape.ONE_10GB, 1),
                new Place(card, Shape.TWO_20GB, 2),
                new Place(card, Shape.THREE_40GB, 4));
    }

    void publish(String node, int cards, Function<Place.Card, Stream<Place>> offers) {
        for (int i = 0; i < cards; i++) {
            var card = new Place.Card(node, "card" + i);
            var spec = Map.of(
                    "driver", DRIVER,
                    "nodeName", node,
                    "pool", Map.of("name", node, "generation", 1, "resourceSliceCount", cards),
                    "sharedCounters",
                            List.of(Map.of(
                                    "name", card.address(), "counters", counters(new Place(card, Shape.WHOLE, 0)))),
                    "devices", offers.apply(card).map(PlainDriver::device).toList());
            rest.create(Fleet.SLICES, Map.of("metadata", Map.of("name", node + "-" + card.address()), "spec", spec));
        }
    }

    private static Map<String, Object> device(Place place) {
        return Map.of(
                "name", place.device(),
                "attributes", Map.of("shape", Map.of("string", place.shape().name())),
                "consumesCounters", List.of(Map.of("counterSet", place.card().address(), "counters", counters(place))));
    }

    private static Map<String, Map<String, String>> counters(Place place) {
        return IntStream.range(place.start(), place.end())
                .boxed()
                .collect(toMap(slice -> "slice-" + slice, _ -> Map.of("value", "1")));
    }

    @Override
    public void close() {
        rest.delete(Fleet.SLICES + "?fieldSelector=spec.driver%3D" + DRIVER);
        Arrays.stream(Shape.values()).forEach(shape -> rest.delete(CLASSES + "/" + shape.deviceClass(POOL)));
    }
}

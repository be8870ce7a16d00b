package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.resource.v1.CounterSet;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSliceSpec;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/**
 * Stands for the devices and counters of a slice, which take 700 KB of heap. It has 64 bits and is never stored.
 *
 * <p>It is taken from the tokens of their JSON, so the API server's slices need not be built to be compared with Kerf's.
 * The two write an object's fields in different orders, and differ in which empty values they leave out. Neither counts.
 */
final class SliceDigest {
    /** Of null, and of an array or object with nothing in it. */
    static final long EMPTY = 0;

    private static final String DIGEST = "digest";
    private static final long FNV_PRIME = 0x100000001b3L;
    private static final long FNV_BASIS = 0xcbf29ce484222325L;

    private SliceDigest() {}

    /** The same whether or not the slice has been reduced. */
    static String of(ResourceSlice slice) {
        ResourceSliceSpec spec = slice.getSpec();
        return spec.getAdditionalProperties().get(DIGEST) instanceof String known
                ? known
                : of(spec, ofPart(spec.getDevices()));
    }

    /** Leaves the names of the counter sets. */
    static ResourceSlice reduce(ResourceSlice slice) {
        reduce(slice.getSpec(), of(slice));
        return slice;
    }

    /** The same for a spec whose devices only passed through {@link #ofValue}. */
    static void reduce(ResourceSliceSpec spec, long devices) {
        reduce(spec, of(spec, devices));
    }

    private static void reduce(ResourceSliceSpec spec, String digest) {
        spec.setAdditionalProperty(DIGEST, digest);
        spec.setDevices(List.of());
        spec.setSharedCounters(Stream.ofNullable(spec.getSharedCounters())
                .flatMap(List::stream)
                .map(set -> new CounterSet(Map.of(), set.getName()))
                .toList());
    }

    private static String of(ResourceSliceSpec spec, long devices) {
        return Long.toHexString(pair(devices, ofPart(spec.getSharedCounters())));
    }

    private static long ofPart(@Nullable List<?> part) {
        try (JsonParser json = SliceJson.tokens(part)) {
            return ofValue(json);
        }
    }

    /** Reads from a value's first token to its last. */
    static long ofValue(JsonParser json) {
        return switch (json.currentToken()) {
            case START_OBJECT -> ofFields(json);
            case START_ARRAY -> ofElements(json);
            case VALUE_NULL -> EMPTY;
            default -> pair(json.currentTokenId(), ofText(json.getString()));
        };
    }

    private static long ofFields(JsonParser json) {
        long sum = EMPTY;
        for (String name = json.nextName(); name != null; name = json.nextName()) {
            json.nextToken();
            long value = ofValue(json);
            if (value != EMPTY) {
                sum += pair(ofText(name), value);
            }
        }
        return sum;
    }

    private static long ofElements(JsonParser json) {
        long digest = EMPTY;
        while (json.nextToken() != JsonToken.END_ARRAY) {
            digest = pair(digest, ofValue(json));
        }
        return digest;
    }

    /** FNV-1a. The processor's checksums cost more than this to set up for a word. */
    private static long ofText(String text) {
        long digest = FNV_BASIS;
        for (int i = 0; i < text.length(); i++) {
            digest = (digest ^ text.charAt(i)) * FNV_PRIME;
        }
        return digest;
    }

    private static long pair(long first, long second) {
        return mix(mix(first + FNV_BASIS) + second);
    }

    /** MurmurHash3's finaliser: each bit depends on all, so that changes to two fields do not cancel in their sum. */
    private static long mix(long bits) {
        bits = (bits ^ (bits >>> 33)) * 0xff51afd7ed558ccdL;
        bits = (bits ^ (bits >>> 33)) * 0xc4ceb9fe1a85ec53L;
        return bits ^ (bits >>> 33);
    }
}

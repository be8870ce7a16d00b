package io.kerf.kube.resource;

import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** Reads whatever the API server has accepted, and skips the fields that a newer writer has added. */
public final class LenientJson {
    /** An opaque config holds 10 KiB, so this covers any nesting and any number that a tenant can store in one. */
    private static final int LARGEST_CONFIG = 10 * 1024;

    static final JsonMapper MAPPER = newMapper();

    private LenientJson() {}

    public static JsonMapper newMapper() {
        JsonFactory factory = JsonFactory.builder()
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxNestingDepth(LARGEST_CONFIG)
                        .maxNumberLength(LARGEST_CONFIG)
                        .build())
                .build();
        return JsonMapper.builder(factory)
                .addModule(ModelDeserializer.module())
                .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                .build();
    }
}

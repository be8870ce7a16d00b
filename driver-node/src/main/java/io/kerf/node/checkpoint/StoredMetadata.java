package io.kerf.node.checkpoint;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.util.Map;

/** The JSON of what an administrator has put on a PhysicalGPU. Other releases read these names, so none may change. */
public record StoredMetadata(
        @JsonSetter(nulls = Nulls.AS_EMPTY) Map<String, String> labels,
        @JsonSetter(nulls = Nulls.AS_EMPTY) Map<String, String> annotations) {}

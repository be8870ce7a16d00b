package io.kerf.kube.resource;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.util.TokenBuffer;

/**
 * An opaque config in a claim's allocation, of any driver.
 *
 * @param requests those that it applies to; empty for all
 */
@JsonIgnoreProperties(ignoreUnknown = true)
public record AllocatedConfig(
        String source,
        @JsonSetter(nulls = Nulls.AS_EMPTY) List<String> requests,
        @Nullable Opaque opaque) {
    /** The parameters stay tokens until they are asked for: as a tree, 10 KiB of brackets take forty times that. */
    @JsonIgnoreProperties(ignoreUnknown = true)
    record Opaque(String driver, @Nullable TokenBuffer parameters) {}

    /** Whether an administrator wrote it, in a DeviceClass. */
    public boolean isFromClass() {
        return "FromClass".equals(source);
    }

    public String driver() {
        return opaque == null ? "" : opaque.driver();
    }

    /** A tree that is built without recursion, and may be too deep to print. */
    public JsonNode parameters() {
        TokenBuffer tokens = opaque == null ? null : opaque.parameters();
        return tokens == null
                ? MissingNode.getInstance()
                : LenientJson.MAPPER.readTree(tokens.asParser(ObjectReadContext.empty()));
    }
}

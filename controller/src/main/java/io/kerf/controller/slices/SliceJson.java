package io.kerf.controller.slices;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceAttribute;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;

/** Writes the same JSON as the client's mapper, which calls some twenty getters by reflection for each attribute. */
final class SliceJson {
    private static final JsonMapper MAPPER = JsonMapper.builder()
            .addModule(new SimpleModule().addSerializer(DeviceAttribute.class, new AttributeSerializer()))
            .build();

    private SliceJson() {}

    static String text(ResourceSlice slice) {
        return new String(MAPPER.writeValueAsBytes(slice), UTF_8);
    }

    /** Of any part of a slice, and at the first token. */
    static JsonParser tokens(@Nullable Object part) {
        return MAPPER.writeValueIntoBuffer(part).asParserOnFirstToken(ObjectReadContext.empty());
    }

    private static final class AttributeSerializer extends ValueSerializer<DeviceAttribute> {
        @Override
        public void serialize(DeviceAttribute attribute, JsonGenerator json, SerializationContext context) {
            json.writeStartObject();
            if (attribute.getString() != null) {
                json.writeStringProperty("string", attribute.getString());
            } else if (attribute.getInt() != null) {
                json.writeNumberProperty("int", attribute.getInt());
            } else if (attribute.getBool() != null) {
                json.writeBooleanProperty("bool", attribute.getBool());
            } else {
                throw new IllegalArgumentException(attribute + " is neither a string, an int nor a bool");
            }
            json.writeEndObject();
        }
    }
}

package io.kerf.controller.slices;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSliceSpec;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Kind;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.Version;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.annotation.JsonDeserialize;
import tools.jackson.databind.node.ObjectNode;

/** A ResourceSlice that is reduced to its {@link SliceDigest} as it is read, so that none of its devices is ever built. */
@Group("resource.k8s.io")
@Version("v1")
@Kind("ResourceSlice")
@Plural("resourceslices")
@JsonDeserialize(using = ReducedSlice.Deserializer.class)
final class ReducedSlice extends ResourceSlice {
    private static final long serialVersionUID = 1;

    static final class Deserializer extends ValueDeserializer<ReducedSlice> {
        @Override
        public ReducedSlice deserialize(JsonParser json, DeserializationContext context) {
            var slice = new ReducedSlice();
            for (String name = json.nextName(); name != null; name = json.nextName()) {
                boolean isObject = json.nextToken() == JsonToken.START_OBJECT;
                if (isObject && name.equals("metadata")) {
                    slice.setMetadata(context.readValue(json, ObjectMeta.class));
                } else if (isObject && name.equals("spec")) {
                    slice.setSpec(spec(json, context));
                } else {
                    json.skipChildren();
                }
            }
            return slice;
        }

        private static ResourceSliceSpec spec(JsonParser json, DeserializationContext context) {
            long devices = SliceDigest.EMPTY;
            ObjectNode rest = context.getNodeFactory().objectNode();
            for (String name = json.nextName(); name != null; name = json.nextName()) {
                json.nextToken();
                if (name.equals("devices")) {
                    devices = SliceDigest.ofValue(json);
                } else {
                    rest.set(name, context.readTree(json));
                }
            }
            ResourceSliceSpec spec = context.readTreeAsValue(rest, ResourceSliceSpec.class);
            SliceDigest.reduce(spec, devices);
            return spec;
        }
    }
}

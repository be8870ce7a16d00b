package io.kerf.kube.resource;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.fabric8.kubernetes.api.builder.Editable;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Pod;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JacksonModule;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.annotation.JsonDeserialize;
import tools.jackson.databind.module.SimpleDeserializers;
import tools.jackson.databind.module.SimpleModule;

/**
 * Reads one of fabric8's generated models through its fields, and looks at a field's type only once a value for it arrives.
 * Jackson's own deserialiser lists the methods of every type that could occur, which loads the builder of each: for a Pod
 * and a Node, 500 classes and 10 MiB.
 */
public final class ModelDeserializer extends ValueDeserializer<Object> {
    private static final String UNKNOWN_FIELDS = "additionalProperties";

    private final Constructor<?> constructor;
    private final Field unknown;
    private final Map<String, Property> properties = new HashMap<>();

    private ModelDeserializer(Class<?> model) {
        try {
            constructor = model.getConstructor();
            unknown = model.getDeclaredField(UNKNOWN_FIELDS);
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(model + " is no generated model", e);
        }
        unknown.setAccessible(true);
        for (Field field : model.getDeclaredFields()) {
            JsonProperty name = field.getAnnotation(JsonProperty.class);
            if (name != null) {
                field.setAccessible(true);
                properties.put(name.value(), new Property(field));
            }
        }
    }

    public static JacksonModule module() {
        return new SimpleModule("models").setDeserializers(new SimpleDeserializers() {
            @Override
            public @Nullable ValueDeserializer<?> findBeanDeserializer(
                    JavaType type, DeserializationConfig config, BeanDescription.Supplier bean) {
                return reads(type.getRawClass()) ? new ModelDeserializer(type.getRawClass()) : null;
            }
        });
    }

    /** The few models that are written by hand, or that name a deserialiser for a field, are left to Jackson. */
    static boolean reads(Class<?> type) {
        return type.getPackageName().startsWith(Pod.class.getPackageName())
                && Editable.class.isAssignableFrom(type)
                && type.getSuperclass() == Object.class
                && type != GenericKubernetesResource.class
                && Arrays.stream(type.getDeclaredFields())
                        .anyMatch(field -> field.getName().equals(UNKNOWN_FIELDS))
                && Arrays.stream(type.getDeclaredFields())
                        .noneMatch(field -> field.isAnnotationPresent(JsonDeserialize.class));
    }

    @Override
    public Object deserialize(JsonParser parser, DeserializationContext context) {
        Class<?> type = constructor.getDeclaringClass();
        if (!parser.hasToken(JsonToken.START_OBJECT)) {
            return context.handleUnexpectedToken(type, parser);
        }
        try {
            Object model = constructor.newInstance();
            for (String name = parser.nextName(); name != null; name = parser.nextName()) {
                parser.nextToken();
                read(model, name, parser, context);
            }
            return model;
        } catch (ReflectiveOperationException e) {
            return context.handleInstantiationProblem(type, null, e);
        }
    }

    @SuppressWarnings("unchecked")
    private void read(Object model, String name, JsonParser parser, DeserializationContext context)
            throws IllegalAccessException {
        Property property = properties.get(name);
        try {
            if (property == null) {
                ((Map<String, Object>) unknown.get(model)).put(name, context.readValue(parser, Object.class));
            } else {
                property.read(model, parser, context);
            }
        } catch (JacksonException e) {
            throw e.prependPath(model, name);
        }
    }

    @Override
    public boolean isCachable() {
        return true;
    }

    private static final class Property {
        private final Field field;
        private volatile @Nullable ValueDeserializer<Object> deserializer;

        Property(Field field) {
            this.field = field;
        }

        void read(Object model, JsonParser parser, DeserializationContext context) throws IllegalAccessException {
            ValueDeserializer<Object> values = deserializer;
            if (values == null) {
                values = context.findRootValueDeserializer(context.constructType(field.getGenericType()));
                deserializer = values;
            }
            boolean isNull = parser.hasToken(JsonToken.VALUE_NULL);
            field.set(model, isNull ? values.getNullValue(context) : values.deserialize(parser, context));
        }
    }
}

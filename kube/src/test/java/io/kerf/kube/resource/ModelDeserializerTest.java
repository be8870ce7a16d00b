package io.kerf.kube.resource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.MicroTime;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodList;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhookConfiguration;
import io.fabric8.kubernetes.api.model.apps.ControllerRevision;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.lang.reflect.Field;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

class ModelDeserializerTest {
    private static final KubernetesSerialization JACKSON = new KubernetesSerialization(new JsonMapper(), false);
    private static final KubernetesSerialization BY_FIELDS = new KubernetesSerialization(
            JsonMapper.builder().addModule(ModelDeserializer.module()).build(), false);

    private static final Map<Type, Object> SCALARS = Map.of(
            String.class,
            "text",
            Boolean.class,
            true,
            Integer.class,
            7,
            Long.class,
            1L << 40,
            Quantity.class,
            "80Gi",
            IntOrString.class,
            8080,
            MicroTime.class,
            "2026-01-02T03:04:05.000006Z");

    @ParameterizedTest
    @ValueSource(
            classes = {
                PodList.class,
                Node.class,
                ConfigMap.class,
                Secret.class,
                Event.class,
                Status.class,
                ResourceQuota.class,
                DaemonSet.class,
                DeviceClass.class,
                ResourceClaim.class,
                ResourceSlice.class,
                MutatingWebhookConfiguration.class
            })
    void anObjectWithEveryFieldIsReadAsJacksonReadsIt(Class<?> kind) {
        String json = JsonMapper.shared().writeValueAsString(sample(kind));

        assertThat(ModelDeserializer.reads(kind)).isTrue();
        assertThat((Object) BY_FIELDS.unmarshal(json, kind)).isEqualTo(JACKSON.unmarshal(json, kind));
    }

    @Test
    void nullsAndEmptyObjectsAreReadAsJacksonReadsThem() {
        String json = """
            {"metadata": {"creationTimestamp": null, "labels": null, "annotations": {"a": null}, "new": null},
             "spec": {"containers": [{"resources": {"limits": {"cpu": 1}}}, null], "volumes": null, "priority": null},
             "status": {}}
            """;

        assertThat(BY_FIELDS.unmarshal(json, Pod.class)).isEqualTo(JACKSON.unmarshal(json, Pod.class));
    }

    @Test
    void aModelThatNamesADeserializerIsLeftToJackson() {
        assertThat(ModelDeserializer.reads(ControllerRevision.class)).isFalse();
    }

    @Test
    void aValueOfTheWrongTypeIsRefusedWithItsPath() {
        assertThatThrownBy(() -> BY_FIELDS.unmarshal("{\"spec\": {\"affinity\": []}}", Pod.class))
                .hasStackTraceContaining("PodSpec[\"affinity\"]");
    }

    /** A value of the type, with every field that the model knows and one that it does not. */
    private static Object sample(Type type) {
        if (type instanceof ParameterizedType generic) {
            Type[] arguments = generic.getActualTypeArguments();
            return arguments.length == 1 ? List.of(sample(arguments[0])) : Map.of("key", sample(arguments[1]));
        }
        if (SCALARS.containsKey(type)) {
            return SCALARS.get(type);
        }
        Map<String, Object> object = new HashMap<>(Map.of("newer", Map.of("list", List.of(1, "two"))));
        for (Field field : ((Class<?>) type).getDeclaredFields()) {
            JsonProperty name = field.getAnnotation(JsonProperty.class);
            if (name != null) {
                object.put(name.value(), sample(field.getGenericType()));
            }
        }
        return object;
    }
}

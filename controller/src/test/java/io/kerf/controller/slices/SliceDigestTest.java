package io.kerf.controller.slices;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import org.junit.jupiter.api.Test;

class SliceDigestTest {
    @Test
    void anEmptySliceIsTheSameWhenItComesBackWithNull() {
        assertThat(SliceDigest.of(SliceDigest.reduce(slice("null")))).isEqualTo(SliceDigest.of(slice("[]")));
    }

    private static ResourceSlice slice(String devices) {
        return new KubernetesSerialization()
                .unmarshal("{\"spec\": {\"devices\": %s}}".formatted(devices), ResourceSlice.class);
    }
}

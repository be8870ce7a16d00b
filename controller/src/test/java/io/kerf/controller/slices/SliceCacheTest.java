package io.kerf.controller.slices;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import org.junit.jupiter.api.Test;

class SliceCacheTest {
    @Test
    void anEmptySliceIsTheSameWhenItComesBackWithNull() {
        assertThat(SliceCache.digest(SliceCache.reduce(slice("null")))).isEqualTo(SliceCache.digest(slice("[]")));
    }

    private static ResourceSlice slice(String devices) {
        return new KubernetesSerialization()
                .unmarshal("{\"spec\": {\"devices\": %s}}".formatted(devices), ResourceSlice.class);
    }
}

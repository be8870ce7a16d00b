package io.kerf.controller.slices;

import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.version;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.runtime.Clients;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class SliceDigestTest {
    private static final KubernetesSerialization JSON = Clients.serialization();

    @Test
    void anEmptySliceIsTheSameWhenItComesBackWithNull() {
        assertThat(SliceDigest.of(SliceDigest.reduce(slice("null"))))
                .isEqualTo(SliceDigest.of(slice("[]")))
                .isEqualTo(digest("'devices': null"))
                .isEqualTo(digest(""));
    }

    @Test
    void neitherTheOrderOfFieldsNorAnEmptyOneCounts() {
        assertThat(digest("'devices': [{'name': 'a', 'attributes': {'x': {'int': 1}, 'y': {'int': 2}}}]"))
                .isEqualTo(digest("'devices': [{'attributes': {'y': {'int': 2}, 'x': {'int': 1}}, 'name': 'a',"
                        + " 'taints': [], 'capacity': {}, 'nodeName': null}]"));
    }

    @Test
    void everyOtherDifferenceCounts() {
        assertThat(Stream.of(
                                "",
                                "'devices': [{}]",
                                "'devices': [{'name': 'a'}]",
                                "'sharedCounters': [{'name': 'a'}]",
                                "'sharedCounters': [{'name': 'a', 'counters': {'x': {'value': '1'}}}]",
                                "'sharedCounters': [{'name': 'a', 'counters': {'x': {'value': '2'}}}]",
                                "'devices': [{'name': 'a'}, {'name': 'b'}]",
                                "'devices': [{'name': 'b'}, {'name': 'a'}]",
                                "'devices': [{'name': 'a', 'allowMultipleAllocations': true}]",
                                "'devices': [{'name': 'a', 'allowMultipleAllocations': false}]",
                                "'devices': [{'name': 'a', 'ofALaterVersion': 1}]",
                                "'devices': [{'name': 'a', 'attributes': {'x': {'string': ''}}}]",
                                "'devices': [{'name': 'a', 'attributes': {'x': {'int': 0}}}]",
                                "'devices': [{'name': 'a', 'attributes': {'x': {'int': 1}, 'y': {'int': 2}}}]",
                                "'devices': [{'name': 'a', 'attributes': {'x': {'int': 2}, 'y': {'int': 1}}}]")
                        .map(SliceDigestTest::digest))
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(ints = {34, 35, 37})
    void aSliceIsSentAsTheClientWouldWriteItAndReadBackAsItIsReduced(int minor) {
        List<Gpu> gpus = node(H100, 2);
        var catalog = catalog(version(minor, 3), gpus, gpuClass("gpu", "{offers: [Whole, MIG, MPS, TimeSlicing]}"));

        assertThat(IdleSlices.of("node-1", gpus, catalog)).isNotEmpty().allSatisfy(slice -> {
            String sent = SliceJson.text(slice);
            assertThat(JSON.unmarshal(sent, JsonNode.class))
                    .isEqualTo(JSON.unmarshal(JSON.asJson(slice), JsonNode.class));

            ReducedSlice read = JSON.unmarshal(sent, ReducedSlice.class);
            assertThat(read.getMetadata()).isEqualTo(slice.getMetadata());
            assertThat(read.getSpec()).isEqualTo(SliceDigest.reduce(slice).getSpec());
        });
    }

    private static String digest(String fields) {
        return SliceDigest.of(
                JSON.unmarshal("{'spec': {%s}}".formatted(fields).replace('\'', '"'), ReducedSlice.class));
    }

    private static ResourceSlice slice(String devices) {
        return JSON.unmarshal("{\"spec\": {\"devices\": %s}}".formatted(devices), ResourceSlice.class);
    }
}

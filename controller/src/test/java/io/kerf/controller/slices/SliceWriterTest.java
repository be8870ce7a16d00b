package io.kerf.controller.slices;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.slot;
import static io.kerf.controller.Fixtures.version;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.mockwebserver.http.MockResponse;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.MockServers;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import io.kerf.mockapi.MockApiServer;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SliceWriterTest {
    private static final String NODE = "node-1";
    private static final List<Gpu> GPUS = node(H100, 1);
    private static final Catalog CATALOG = Plans.defaultCatalog(ALL_GATES, GPUS);

    @AutoClose
    private final MockApiServer server = MockServers.start(new KubernetesCrudDispatcher() {
        @Override
        public MockResponse handleGet(String path) {
            // It would find no slice by a field of the spec.
            return super.handleGet(path.replaceFirst("fieldSelector=[^&]*&", ""));
        }
    });

    private final SliceWriter writer = new SliceWriter(server.client(), () -> {}, _ -> {});

    @Test
    void theEchoOfAWriteNeedsNoWorkButEveryChangeDoes() {
        writer.write(NODE, inputs(GPUS), List.of(), true);
        List<ResourceSlice> stored = stored();

        assertThat(writer.isSettled(NODE, inputs(node(H100, 1)), stored)).isTrue();
        assertThat(writer.isSettled(NODE, inputs(GPUS, slot(0, "1g.10gb", 6)), stored))
                .isFalse();
        assertThat(writer.isSettled(
                        NODE, inputs(List.of(new Card(H100, 0).sick().build())), stored))
                .isFalse();
        assertThat(writer.isSettled(NODE, inputs(GPUS), List.of())).isFalse();

        stored.getFirst().getSpec().getDevices().removeLast();
        server.client().resource(stored.getFirst()).update();
        assertThat(writer.isSettled(NODE, inputs(GPUS), stored())).isFalse();
    }

    @Test
    void aPrepareNeedsNoWorkButAPodOfTheDevicePluginDoes() {
        writer.write(NODE, inputs(GPUS), List.of(), true);
        DeviceName device = DeviceName.exclusive(slot(0, "1g.10gb", 6));

        assertThat(List.of("uid", Holder.FROM_PLUGIN + "uid"))
                .map(uid -> new Card(H100, 0)
                        .heldBy(new Holder(device, "team", "claim", uid))
                        .build())
                .map(gpu -> writer.isSettled(NODE, inputs(List.of(gpu)), stored()))
                .containsExactly(true, false);
    }

    @Test
    void aNewCatalogNeedsWorkOnlyIfItCallsForOtherSlices() {
        writer.write(NODE, inputs(GPUS), List.of(), true);
        Occupancy idle = inputs(GPUS).occupancy();

        Catalog larger = catalog(ALL_GATES, node(H100, 8), gpuClass("gpu", "{}"));
        Catalog shared = catalog(ALL_GATES, GPUS, gpuClass("gpu", "{offers: [Whole, MPS]}"));
        Catalog selective = catalog(ALL_GATES, GPUS, gpuClass("gpu", "{vendor: nvidia}"));
        Catalog newer = Plans.defaultCatalog(version(35, 0), GPUS);

        assertThat(List.of(larger, shared, selective, newer))
                .map(each -> writer.isSettled(
                        NODE, new SliceInputs(GPUS, idle, inputs(GPUS).partitioning(), each), stored()))
                .containsExactly(true, false, false, false);
    }

    @Test
    void aWatchThatLagsCostsNoSecondWriteAndHidesNoChange() {
        var own = new OwnWrites(InstantSource.fixed(Instant.EPOCH));
        var ahead = new SliceWriter(server.client(), () -> {}, own::add);
        ahead.write(NODE, inputs(GPUS), List.of(), true);
        assertThat(ahead.isSettled(NODE, inputs(GPUS), own.laidOver(NODE, List.of(), "0")))
                .isTrue();

        List<ResourceSlice> watched = stored();
        String version = watched.getFirst().getMetadata().getResourceVersion();
        ahead.write(
                NODE, inputs(List.of(new Card(H100, 0).sick().build())), own.laidOver(NODE, watched, version), true);
        assertThat(stored()).map(SliceDigest::of).doesNotContain(SliceDigest.of(watched.getFirst()));
        ahead.write(NODE, inputs(GPUS), own.laidOver(NODE, watched, version), true);

        assertThat(stored()).map(SliceDigest::of).containsExactly(SliceDigest.of(watched.getFirst()));
    }

    @Test
    void slicesThatWereHeldBackAreStillOwed() {
        List<Gpu> more = node(H100, 5);
        writer.write(NODE, inputs(more), List.of(), true);
        server.client().resource(stored().getLast()).delete();

        writer.write(NODE, inputs(more), stored(), false);

        assertThat(stored()).hasSize(1);
        assertThat(writer.isSettled(NODE, inputs(more), stored())).isFalse();
    }

    @Test
    void neitherARestartNorAnAllocationCostsARequest() {
        writer.write(NODE, inputs(GPUS), List.of(), true);
        List<ResourceSlice> stored = stored().stream().map(SliceDigest::reduce).toList();
        int before = server.requests();

        var successor = new SliceWriter(server.client(), () -> {}, _ -> {});
        successor.write(NODE, inputs(GPUS), stored, true);
        successor.write(NODE, inputs(GPUS, slot(0, "1g.10gb", 6)), stored, true);

        assertThat(server.requests()).isEqualTo(before);
    }

    @Test
    void aSliceThatTheApiServerKeptOnlyInPartHasTheGatesProbed() {
        var probes = new AtomicInteger();
        var probing = new SliceWriter(server.client(), probes::incrementAndGet, _ -> {});
        probing.write(NODE, inputs(GPUS), List.of(), true);
        List<ResourceSlice> watched = stored();
        watched.getFirst().getSpec().setSharedCounters(List.of());

        assertThat(probing.isSettled(NODE, inputs(GPUS), watched)).isFalse();
        assertThatThrownBy(() -> probing.write(NODE, inputs(GPUS), watched, true))
                .hasMessageContaining("a feature gate may have gone off");
        assertThat(probes).hasValue(1);
    }

    @Test
    void theCacheFindsInAListAndInAWatchWhatWasWritten() {
        writer.write(NODE, inputs(GPUS), List.of(), true);
        var cache = new SliceCache(server.client());
        cache.start();
        assertThat(writer.isSettled(NODE, inputs(GPUS), cache.on(NODE))).isTrue();
        assertThat(cache.nodesWithCounters()).containsExactly(NODE);

        SliceInputs sick = inputs(List.of(new Card(H100, 0).sick().build()));
        writer.write(NODE, sick, cache.on(NODE), true);
        await().until(() -> writer.isSettled(NODE, sick, cache.on(NODE)));
    }

    @Test
    void aRefusalNamesTheSliceAndKeepsItsCode() {
        writer.write(NODE, inputs(GPUS), List.of(), true);

        assertThatThrownBy(() -> writer.write(NODE, inputs(GPUS), List.of(), true))
                .hasMessageContaining(stored().getFirst().getMetadata().getName())
                .isInstanceOfSatisfying(
                        KubernetesClientException.class,
                        e -> assertThat(e.getCode()).isEqualTo(409));
    }

    private static SliceInputs inputs(List<Gpu> gpus, DeviceId... allocated) {
        return new SliceInputs(
                gpus, new Occupancy(List.of(allocated), Map.of()), Partitioning.dynamic(gpus, CATALOG), CATALOG);
    }

    private List<ResourceSlice> stored() {
        return server.client().resources(ResourceSlice.class).list().getItems();
    }
}

package io.kerf.controller.gpuclass;

import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.SecondVendor.whole;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.kerf.api.Names;
import io.kerf.controller.Fixtures;
import io.kerf.controller.Fixtures.Card;
import io.kerf.controller.MockServers;
import io.kerf.kube.runtime.WorkQueue;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.mockapi.MockApiServer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class EarlierVendorsTest {
    @AutoClose
    private final MockApiServer server = MockServers.start();

    private final KubernetesClient client = server.client();

    @AfterEach
    void stopTheReconcilers() {
        WorkQueue.closeAll(Duration.ofSeconds(30));
    }

    @Test
    void theyAreThoseServedBeforeTheUpgradeAndOutlastTheirGpus() {
        Instant upgrade = upgrade();
        var earlier = new EarlierVendors(
                client,
                "kerf",
                List.of(
                        gpu("metax", upgrade.minusSeconds(1), true),
                        gpu("amd", upgrade, true),
                        gpu("theirs", upgrade.minusSeconds(1), false)));
        assertThat(earlier.vendors()).containsExactly("metax");

        earlier.keep();

        awaitStored("metax");
        assertThat(new EarlierVendors(client, "kerf", List.of()).vendors()).containsExactly("metax");
    }

    @Test
    void noneIsWrittenTooAndAgainIfItIsLost() {
        Instant upgrade = upgrade();
        new EarlierVendors(client, "kerf", List.of()).keep();
        awaitStored("");
        assertThat(new EarlierVendors(client, "kerf", List.of(gpu("amd", upgrade.minusSeconds(9), true))).vendors())
                .isEmpty();

        stored().delete();
        upgrade();

        awaitStored("");
    }

    @Test
    void aRollbackMakesNoEarlierVendorOfOneThatHadItsOwnClass() {
        client.resource(VendorClass.next("amd", List.of(whole("amd", 0)), gpuClass("gpu", "{}"), null)
                        .orElseThrow())
                .create();
        client.resource(gpuClass("metax", "{vendor: MetaX}")).create();
        Instant before = upgrade().minusSeconds(9);

        assertThat(new EarlierVendors(client, "kerf", List.of(gpu("amd", before, true), gpu("metax", before, true)))
                        .vendors())
                .containsExactly("metax");
    }

    private Instant upgrade() {
        var empty = new ConfigMapBuilder()
                .withNewMetadata()
                .withNamespace("kerf")
                .withName(EarlierVendors.CONFIG_MAP)
                .endMetadata()
                .build();
        return Instant.parse(client.resource(empty).create().getMetadata().getCreationTimestamp());
    }

    private Resource<ConfigMap> stored() {
        return client.configMaps().inNamespace("kerf").withName(EarlierVendors.CONFIG_MAP);
    }

    private void awaitStored(String vendors) {
        stored().waitUntilCondition(
                        each -> each != null && vendors.equals(each.getData().get(EarlierVendors.KEY)),
                        30,
                        TimeUnit.SECONDS);
    }

    private static PhysicalGPU gpu(String vendor, Instant created, boolean managed) {
        PhysicalGPU object = Fixtures.object(
                new Card(H100, 0).labelled(Names.VENDOR_LABEL, vendor).build());
        object.getMetadata().setCreationTimestamp(created.toString());
        if (!managed) {
            object.setStatus(null);
        }
        return object;
    }
}

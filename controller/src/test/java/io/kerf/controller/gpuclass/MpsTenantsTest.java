package io.kerf.controller.gpuclass;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.kerf.kube.config.MpsTenantConfig;
import io.kerf.kube.v1alpha1.GPUClass;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MpsTenantsTest {
    private static final String ACROSS = ", mps: {acrossNamespaces: true}";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        offers: [MIG, MPS, TimeSlicing] | team-1g10gb-mps-percent
        sharing: {strategy: MPS}        | team
        """)
    void aClassSelectsTheDevicesOfItsGroupOnlyIfItIsAcrossNamespaces(String spec, String name) {
        DeviceClass apart = deviceClass(spec, name);
        DeviceClass together = deviceClass(spec + ACROSS, name);

        assertThat(tenants(apart)).isEmpty();
        assertThat(selector(apart)).contains(DeviceClasses.MPS_TENANT + " != \"*team\"");
        assertThat(tenants(together)).containsExactly(new MpsTenantConfig(name, "team"));
        assertThat(selector(together)).contains(DeviceClasses.MPS_TENANT + " in [\"\", \"*team\"]");
        assertThat(together.getSpec().getExtendedResourceName()).isNull();
    }

    @Test
    void theClasssOtherResourcesHaveNoTenant() {
        String spec = "offers: [MPS, TimeSlicing]";

        assertThat(deviceClass(spec + ACROSS, "team-ts-percent")).isEqualTo(deviceClass(spec, "team-ts-percent"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"offers: [Whole]", "sharing: {strategy: TimeSlicing}", "vendor: nvidia"})
    void withoutMpsTheSettingIsRefused(String spec) {
        GPUClass written = gpuClass("team", "{" + spec + ACROSS + "}");

        assertThat(catalog(ALL_GATES, node(H100, 1), written)
                        .outcomeOf(written)
                        .orElseThrow()
                        .problem()
                        .message())
                .contains("acrossNamespaces needs MPS");
    }

    private static DeviceClass deviceClass(String spec, String name) {
        Catalog catalog = catalog(ALL_GATES, node(H100, 1), gpuClass("team", "{" + spec + "}"));
        return DeviceClasses.of(((Catalog.Lookup.Found) catalog.find(name)).offer(), ALL_GATES);
    }

    private static String selector(DeviceClass deviceClass) {
        return deviceClass.getSpec().getSelectors().getFirst().getCel().getExpression();
    }

    private static List<MpsTenantConfig> tenants(DeviceClass deviceClass) {
        return deviceClass.getSpec().getConfig().stream()
                .flatMap(config -> MpsTenantConfig.read(config.getOpaque().getParameters()).stream())
                .toList();
    }
}

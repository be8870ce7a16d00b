package io.kerf.controller.admission.claim;

import static io.kerf.controller.Fixtures.ALL_GATES;
import static io.kerf.controller.Fixtures.H100;
import static io.kerf.controller.Fixtures.catalog;
import static io.kerf.controller.Fixtures.gpuClass;
import static io.kerf.controller.Fixtures.node;
import static io.kerf.controller.Fixtures.yaml;
import static io.kerf.controller.admission.Patches.changed;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.Names;
import io.kerf.controller.Fixtures;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.HandWrittenClasses;
import io.kerf.kube.config.MpsTenantConfig;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class MpsTenantSelectorTest {
    private static final String TENANT = "device.attributes[\"gpu.deckhouse.io\"].?mpsTenant.orValue(\"\")";
    private static final String THIRTY = "capacity: {requests: {sharePercent: 30}}";

    private final Catalog catalog =
            catalog(ALL_GATES, node(H100, 8), gpuClass("gpu", "{offers: [Whole, MIG, MPS, TimeSlicing]}"));
    private final HandWrittenClasses handWritten = Fixtures.HAND_WRITTEN;
    private final MpsTenantSelector selector = new MpsTenantSelector(catalog, handWritten);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        gpu-mps-percent        | ["", "team", "*gpu"]
        gpu-1g10gb-mps-percent | ["", "team", "*gpu"]
        careless               | ["", "team"]
        not-there-yet          | ["", "team"]
        gpu-ts-percent         |
        nic                    |
        """)
    void aShareThatMayBeOfAnMpsDeviceIsKeptToItsTenant(String deviceClass, String tenants) {
        JsonNode claim = yaml("""
            spec:
              devices:
                requests:
                  - {name: a, exactly: {deviceClassName: %1$s, %2$s}}
                  - {name: b, firstAvailable: [{name: x, deviceClassName: gpu}, {name: y, deviceClassName: %1$s, %2$s}]}
            """.formatted(deviceClass, THIRTY));
        List<String> added = tenants == null ? List.of() : List.of(TENANT + " in " + tenants);

        assertThat(ClaimSummary.parse(created("team", claim)).requests())
                .map(ClaimRequest::selectors)
                .containsExactly(added, List.of(), added);
    }

    @Test
    void aSecondApplyChangesNothingAndACopyBelongsToItsOwnNamespace() {
        JsonNode manifest = claim(THIRTY + ", selectors: [{cel: {expression: 'true'}}]");
        JsonNode stored = created("team", manifest);

        assertThat(stored.findValuesAsString("expression")).hasSize(2).startsWith("true");
        assertThat(changed(manifest, MpsTenantSelector.keep(stored, manifest))).isEqualTo(stored);
        assertThat(MpsTenantSelector.keep(manifest, manifest)).isEqualTo(AdmissionResponse.allow());
        assertThat(created("team", stored)).isEqualTo(stored);
        assertThat(created("other", stored)).isEqualTo(created("other", manifest));
    }

    @Test
    void theSelectorIsNotTakenToShortenTheSearch() {
        JsonNode claim = yaml("spec: {devices: {requests: [%s]}}"
                .formatted(IntStream.range(0, 12)
                        .mapToObj(i ->
                                "{name: r%d, exactly: {deviceClassName: gpu-mps-percent, %s}}".formatted(i, THIRTY))
                        .collect(Collectors.joining(", "))));

        assertThat(new ClaimAdmission(catalog, handWritten).decide(ClaimSummary.parse(created("team", claim))))
                .isInstanceOf(AdmissionResponse.Denied.class);
    }

    @Test
    void aClaimCannotJoinAGroupByCarryingTheConfigOfAClass() {
        JsonNode claim = claim(THIRTY);
        claim.withArray("/spec/devices/config")
                .addObject()
                .putObject("opaque")
                .put("driver", Names.DRIVER)
                .set("parameters", new MpsTenantConfig("gpu-mps-percent", "gpu").write());

        assertThat(new ClaimAdmission(catalog, handWritten).decide(ClaimSummary.parse(claim)))
                .isInstanceOf(AdmissionResponse.Denied.class);
    }

    private JsonNode created(String namespace, JsonNode claim) {
        return changed(claim, selector.add(namespace, claim));
    }

    private static JsonNode claim(String more) {
        return yaml("spec: {devices: {requests: [{name: a, exactly: {deviceClassName: gpu-mps-percent, %s}}]}}"
                .formatted(more));
    }
}

package io.kerf.controller.snapshot;

import static io.kerf.controller.Fixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.kube.runtime.Clients;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnavailableReasonTest {
    @ParameterizedTest
    @CsvSource(textBlock = """
        True,  True,    DriverLoaded,      True,    false,
        True,  True,    DriverLoaded,      True,    true,  CORDONED
        True,  True,    DriverLoaded,      False,   true,  UNHEALTHY
        True,  False,   DriverUnavailable, Unknown, false, NO_DRIVER
        True,  False,   Maintenance,       Unknown, false, MAINTENANCE
        True,  False,   LayoutChanging,    True,    false, LAYOUT
        True,  False,   LayoutMissing,     True,    false, LAYOUT_MISSING
        True,  False,   LayoutUnknown,     True,    false, LAYOUT_UNKNOWN
        False, Unknown, NotManaged,        Unknown, false, UNMANAGED
        """)
    void theFirstThingToMendIsNamed(
            String managed, String driver, String why, String healthy, String cordoned, UnavailableReason expected) {
        PhysicalGPU object = Clients.serialization()
                .convertValue(yaml("""
            metadata: {labels: {gpu.deckhouse.io/cordoned: "%s"}}
            status:
              conditions:
                - {type: Managed, status: "%s"}
                - {type: DriverReady, status: "%s", reason: %s}
                - {type: HardwareHealthy, status: "%s"}
            """.formatted(cordoned, managed, driver, why, healthy)), PhysicalGPU.class);

        assertThat(UnavailableReason.of(object).orElse(null)).isEqualTo(expected);
    }
}

package io.kerf.controller.gpuclass;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceClassBuilder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HandWrittenClassTest {
    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
        device.driver == 'gpu.deckhouse.io'                                                  ; KERF
        device.attributes['gpu.deckhouse.io'].deviceType == 'physical'                       ; KERF
        device.driver.endsWith('.deckhouse.io')                                              ; KERF
        device.driver == 'gpu.' + 'deckhouse.io'                                             ; ANY_DRIVER
        device.driver == 'nic.example.com' || device.driver.matches('^gpu[.]d')              ; KERF
        cel.bind(d, device.driver, d == 'gpu.deckhouse.io')                                  ; KERF
        device.driver != 'nic.example.com'                                                   ; ANY_DRIVER
        !(device.driver == 'nic.example.com')                                                ; ANY_DRIVER
        device.attributes['resource.kubernetes.io'].pcieRoot == 'pci0'                       ; ANY_DRIVER
        true                                                                                 ; ANY_DRIVER
        !device.driver.startsWith('nic.')                                                    ; ANY_DRIVER
        'pcieRoot' in device.attributes['resource.kubernetes.io']                            ; ANY_DRIVER
        !has(device.attributes['nic.example.com'].rdma)                                      ; ANY_DRIVER
        device.attributes['nic.example.com'].?rdma.orValue(true)                             ; ANY_DRIVER
        device.driver == 'nic.example.com' ? device.attributes['nic.example.com'].up : true  ; ANY_DRIVER
        ) what no parser reads                                                               ; ANY_DRIVER
        device.driver != 'gpu.deckhouse.io'                                                  ; OTHER_DRIVERS
        device.driver.startsWith('nic.')                                                     ; OTHER_DRIVERS
        'nic.example.com' in device.attributes                                               ; OTHER_DRIVERS
        device.driver == 'nic.example.com'                                                   ; OTHER_DRIVERS
        device.driver == 'nic.example.com' // not gpu.deckhouse.io                           ; OTHER_DRIVERS
        device.driver == 'nic.gpu.deckhouse.io'                                              ; OTHER_DRIVERS
        'nic.example.com' == device.driver                                                   ; OTHER_DRIVERS
        device.driver in ['nic.example.com']                                                 ; OTHER_DRIVERS
        device.attributes["nic.example.com"].rdma                                            ; OTHER_DRIVERS
        device.attributes["nic.example.com"].?rdma.orValue(false)                            ; OTHER_DRIVERS
        device.capacity['nic.example.com'].speed.isGreaterThan(quantity('1G'))               ; OTHER_DRIVERS
        cel.bind(nic, device.attributes['nic.example.com'], nic.rdma && semver(nic.v).major() > 1) ; OTHER_DRIVERS
        """)
    void aClassIsJudgedByWhatItsSelectorsCanMatch(String selector, HandWrittenClass.Scope scope) {
        assertThat(selecting(selector).scope()).isEqualTo(scope);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
        device.attributes['gpu.deckhouse.io'].deviceType == 'share' && device.attributes['gpu.deckhouse.io'].sharingStrategy == 'MPS' ; true
        device.attributes['gpu.deckhouse.io'].sharingStrategy == 'MPS'         ; true
        device.attributes['gpu.deckhouse.io'].sharingStrategy == 'TimeSlicing' ; false
        device.attributes['gpu.deckhouse.io'].deviceType == 'share'            ; false
        """)
    void aClassIsOneOfMpsSharesIfItCanSelectNothingElse(String selector, boolean onlyMps) {
        assertThat(selecting(selector).onlyMps()).isEqualTo(onlyMps);
    }

    private static HandWrittenClass selecting(String selector) {
        return HandWrittenClass.of(new DeviceClassBuilder()
                .withNewSpec()
                .addNewSelector()
                .withNewCel(selector)
                .endSelector()
                .endSpec()
                .build());
    }
}

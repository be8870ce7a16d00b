package io.kerf.kube.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.resource.v1.OpaqueDeviceConfiguration;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.kerf.api.config.SharingConfig;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeviceConfigsTest {
    @Test
    void readsMpsLimits() throws InvalidConfigException {
        DeviceConfig config = read("""
            kind: MigDeviceConfig, sharing: {strategy: mps, mpsConfig: {defaultActiveThreadPercentage: 25,
            defaultPinnedDeviceMemoryLimit: 4Gi, defaultPerDevicePinnedMemoryLimit: {0: 1073741824}}}\
            """.replace('\n', ' '));

        assertThat(config)
                .isEqualTo(new DeviceConfig(
                        DeviceConfig.Kind.MIG, new SharingConfig.Mps(null, 25, 4096L, Map.of("0", 1024L))));
    }

    @Test
    void readsATimeSliceInterval() throws InvalidConfigException {
        assertThat(read("kind: GpuConfig, sharing: {strategy: TimeSlicing, timeSlicingConfig: {interval: Long}}")
                        .sharing())
                .isEqualTo(new SharingConfig.TimeSlicing(SharingConfig.Interval.LONG));
    }

    @Test
    void whatIsWrittenReadsBack() throws InvalidConfigException {
        for (SharingConfig sharing : List.of(
                new SharingConfig.Mps(50, 25, 4096L, Map.of("0", 512L)),
                new SharingConfig.Mps(50, null, null, Map.of()),
                new SharingConfig.TimeSlicing(SharingConfig.Interval.SHORT),
                new SharingConfig.TimeSlicing(null))) {
            var config = new DeviceConfig(DeviceConfig.Kind.GPU, sharing);
            assertThat(DeviceConfigs.read(DeviceConfigs.write(config))).isEqualTo(config);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        kind: Gpu                                                       | kind is "Gpu"; it must be one of GpuConfig, MigDeviceConfig, VfioDeviceConfig
        kind: GpuConfig, shareing: {}                                   | unknown field "shareing"; valid fields there: apiVersion, kind, sharing
        kind: VfioDeviceConfig, sharing: {}                             | unknown field "sharing"
        kind: GpuConfig, sharing: MPS                                   | sharing is "MPS"; it must be an object
        kind: GpuConfig, sharing: {}                                    | sharing.strategy is missing; it must be one of MPS, TimeSlicing
        kind: MigDeviceConfig, sharing: {timeSlicingConfig: {}}         | unknown field "sharing.timeSlicingConfig"
        kind: GpuConfig, sharing: {strategy: TimeSlicing, mpsConfig: {}} | a device has one strategy
        kind: GpuConfig, sharing: {strategy: MPS, mpsConfig: {threads: 1}} | valid fields there: defaultActiveThreadPercentage,
        kind: GpuConfig, sharing: {strategy: MPS, mpsConfig: {defaultActiveThreadPercentage: 101}}     | from 1 to 100
        kind: GpuConfig, sharing: {strategy: MPS, mpsConfig: {defaultPinnedDeviceMemoryLimit: 4GB}}    | such as 4Gi
        kind: GpuConfig, sharing: {strategy: MPS, mpsConfig: {defaultPinnedDeviceMemoryLimit: 4096}}   | at least 1Mi
        kind: GpuConfig, sharing: {strategy: MPS, mpsConfig: {defaultPinnedDeviceMemoryLimit: '1e99'}} | such as 4Gi
        """)
    void aFaultIsNamedWithTheValidChoices(String fields, String message) {
        assertThatThrownBy(() -> read(fields))
                .isInstanceOf(InvalidConfigException.class)
                .hasMessageContaining(message);
    }

    private static DeviceConfig read(String fields) throws InvalidConfigException {
        String yaml = "parameters: {apiVersion: %s, %s}".formatted(DeviceConfig.API_VERSION, fields);
        return DeviceConfigs.read(new KubernetesSerialization()
                .unmarshal(yaml, OpaqueDeviceConfiguration.class)
                .getParameters());
    }
}

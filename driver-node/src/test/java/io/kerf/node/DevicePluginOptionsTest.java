package io.kerf.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Optional;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class DevicePluginOptionsTest {

    @Test
    void onlyDevicePluginModeNeedsAnAdapterThatHasIt() {
        DevicePluginOptions on =
                CommandLine.populateCommand(new DevicePluginOptions(), "--device-plugin-namespace=kerf");

        assertThat(new DevicePluginOptions().settings(Optional.empty())).isEmpty();
        assertThat(on.settings(Optional.of(new FakeAdapter()))).isPresent();
        assertThatThrownBy(() -> on.settings(Optional.empty())).hasMessageContaining("must have devicePlugin");
    }
}

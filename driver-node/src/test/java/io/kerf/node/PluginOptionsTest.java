package io.kerf.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Optional;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class PluginOptionsTest {

    @Test
    void onlyDevicePluginModeNeedsAnAdapterThatHasIt() {
        PluginOptions on = CommandLine.populateCommand(new PluginOptions(), "--device-plugin-namespace=kerf");

        assertThat(new PluginOptions().settings(Optional.empty())).isEmpty();
        assertThat(on.settings(Optional.of(new FakeAdapter()))).isPresent();
        assertThatThrownBy(() -> on.settings(Optional.empty())).hasMessageContaining("must have devicePlugin");
    }
}

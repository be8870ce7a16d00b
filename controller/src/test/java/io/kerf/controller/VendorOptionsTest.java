package io.kerf.controller;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class VendorOptionsTest {
    @Test
    void aNewVendorIsNeverTakenForAnEarlierOne() {
        assertThat(parse("--adapters=amd,metax,nvidia", "--new-vendors=amd").mayBeEarlier())
                .containsExactly("metax", "nvidia");
    }

    @Test
    void earlierVendorsCountOnlyWhileNoValueReplacesThem() {
        List<String> earlier = List.of("metax");

        assertThat(parse("--default-vendors=nvidia", "--keep-earlier-vendors")
                        .settings(earlier)
                        .defaults())
                .containsExactlyInAnyOrder("metax", "nvidia");
        assertThat(parse("--default-vendors=nvidia").settings(earlier).defaults())
                .containsExactly("nvidia");
    }

    private static VendorOptions parse(String... arguments) {
        return CommandLine.populateCommand(new VendorOptions(), arguments);
    }
}

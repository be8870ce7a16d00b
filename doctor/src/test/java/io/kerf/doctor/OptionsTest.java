package io.kerf.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.Features.Gate;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.ParameterException;

class OptionsTest {
    private static final class Flags {
        @Mixin
        NodeOptions node = new NodeOptions();

        @Mixin
        ClusterOptions cluster = new ClusterOptions();
    }

    @Test
    void gatesAreNamedAsInKubernetes() {
        Flags flags = CommandLine.populateCommand(
                new Flags(), "--kubernetes=1.36", "--gates=DRAPartitionableDevices, draextendedresource");

        assertThat(flags.cluster.assumptions(VendorNames.NONE).features())
                .isEqualTo(new Features(36, 0, Set.of(Gate.PARTITIONABLE_DEVICES, Gate.EXTENDED_RESOURCE)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --kubernetes=1.33.4        | not a version from 1.34 on
            --kubernetes=latest        | such as 1.35.2
            --gates=DRAMagic           | DRAPartitionableDevices
            --offers=Whole,Half        | Half
            --exclude-cards=0          | neither a PCI address
            --timeout=0                | at least 1 second
            --host-root=/no/such/place | is not a folder
            """)
    void badInputIsRefusedWithItsCause(String flag, String cause) {
        Flags flags = CommandLine.populateCommand(new Flags(), flag);

        assertThatExceptionOfType(ParameterException.class)
                .isThrownBy(() -> {
                    flags.cluster.assumptions(VendorNames.NONE);
                    flags.node.site();
                })
                .withMessageContainingAll(flag.substring(0, flag.indexOf('=')), cause);
    }
}

package io.kerf.node.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.api.adapter.PciFilter;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PciBusTest {
    private static final PciAddress GPU = PciAddress.parse("0000:18:00.0");

    private Path device;
    private PciBus bus;

    @BeforeEach
    void plug(@TempDir Path sys) throws IOException {
        device = Files.createDirectories(sys.resolve("devices/pci0000:17/" + GPU));
        Files.writeString(device.resolve("vendor"), "0x10de\n");
        Files.writeString(device.resolve("device"), "0x2330\n");
        Files.writeString(device.resolve("class"), "0x030200\n");
        Files.createSymbolicLink(
                Files.createDirectories(sys.resolve("bus/pci/devices")).resolve(GPU.toString()), device);
        bus = new PciBus(sys, List.of(new Vendor("nvidia", "10de", List.of(), List.of(), Map.of())));
        assertThat(bus.scan()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"vendor", "class", "device", "numa_node"})
    void aGpuThatCannotBeReadHasNeitherLeftNorChanged(String file) throws IOException {
        makeUnreadable(file);

        assertThatThrownBy(bus::scan).hasMessageContainingAll("cannot read the PCI device", GPU.toString());
        assertThat(bus.vendorIdOf(GPU)).contains("10de");
    }

    @ParameterizedTest
    @CsvSource({"740f, 038000, 1", "7fff, 120000, 1", "744c, 038000, 0", "744c, 030000, 0", "740f, 040300, 0"})
    void aFilterLeavesOutTheVendorsOtherGpus(String id, String classCode, int found) throws IOException {
        Files.writeString(device.resolve("device"), "0x" + id + "\n");
        Files.writeString(device.resolve("class"), "0x" + classCode + "\n");
        var filter = new PciFilter(List.of("740f"), List.of("1200"));
        var vendor = new Vendor("some", "10de", List.of(), List.of(), Map.of(), filter);

        assertThat(new PciBus(device.resolve("../../.."), List.of(vendor)).scan())
                .hasSize(found);
    }

    @Test
    void aGpuThatLeavesDuringTheScanIsLeftOut() throws IOException {
        Files.move(device, device.resolveSibling("gone"));

        assertThat(bus.scan()).isEmpty();
    }

    /** The subsystem picks a layout's rules. */
    @Test
    void aSubsystemThatCannotBeReadIsNotTakenForNone() throws IOException {
        assertThat(bus.subsystemOf(GPU)).isEmpty();
        makeUnreadable("subsystem_device");

        assertThatThrownBy(() -> bus.subsystemOf(GPU)).isInstanceOf(UncheckedIOException.class);
    }

    private void makeUnreadable(String file) throws IOException {
        Files.deleteIfExists(device.resolve(file));
        Files.createDirectory(device.resolve(file));
    }
}

package io.kerf.node.adapters;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.PciFilter;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.host.VendorRuntime;
import io.kerf.cdi.ContainerEdits.DeviceNode;
import io.kerf.contract.RemoteAdapter;
import io.kerf.node.FakeAdapter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SupportedVendorsTest {
    private final FakeAdapter builtIn = new FakeAdapter();

    @TempDir
    Path directory;

    @Test
    void eachKeyIsAnAdapterThatKnowsItsVendorWithoutASocket() throws IOException {
        mount("1234", "name: acme\nbuiltIn: true\n");
        mount("0xABCD", "\uFEFF# Ours.\r\nname: Zed\r\nrivalResources: zed.io/\r\npauseMarks: {zed.io/state: off}\r\n");

        List<Adapter> adapters = read();

        assertThat(adapters).hasSize(2).contains(builtIn);
        assertThat(adapters.getFirst().vendor())
                .isEqualTo(new Vendor("zed", "abcd", List.of("zed.io/"), List.of(), Map.of("zed.io/state", "off")));
    }

    @Test
    void anEntryMayNameSomeGpusAndAskForLabels() throws IOException {
        mount(
                "abcd",
                "{name: zed, pciDeviceIDs: [0x740F, 7408], pciClasses: 1200, nodeLabels: true, rivalImages: zed/plugin}");

        Adapter zed = read().getFirst();

        assertThat(zed.vendor().rivalImages()).containsExactly("zed/plugin");
        assertThat(zed.vendor().pciFilter()).isEqualTo(new PciFilter(List.of("740f", "7408"), List.of("1200")));
        assertThat(zed.labels()).isPresent();
    }

    @Test
    void aKeyWithADotTakesThePlaceOfTheKeyWithout() throws IOException {
        mount("abcd", "{name: zed}");
        mount(".abcd", "{name: zed, nodeLabels: true}");
        mount(".abce", "{name: why}");

        List<Adapter> adapters = read();

        assertThat(adapters).map(adapter -> adapter.vendor().pciId()).containsExactly("abcd", "abce");
        assertThat(adapters.getFirst().labels()).isPresent();
    }

    @Test
    void theBuiltInVendorKeepsItsRivalsInAContainer() throws IOException {
        mount("1234", "{name: acme, builtIn: false}");

        assertThat(read())
                .singleElement()
                .isInstanceOf(RemoteAdapter.class)
                .extracting(Adapter::vendor)
                .isEqualTo(FakeAdapter.VENDOR);
    }

    @Test
    void anEntryGivesTheOptionalPartsWithoutASocketAndOnlyOneMayHaveEach() throws IOException {
        mount("abcd", """
                name: zed
                layouts: {label: zed.io/layout}
                devicePlugin: {configLabel: zed.io/config, rivalSockets: zed-}
                containerRuntime: {program: zed, variable: ZEDS, noDevices: none, controlDevice: {path: /dev/zed, major: 9, minor: 0}}
                """);
        Adapter zed = read().getFirst();
        assertThat(zed.layouts().orElseThrow().requestLabel()).isEqualTo("zed.io/layout");
        assertThat(zed.devicePlugin().orElseThrow().rivalSockets()).containsExactly("zed-");
        assertThat(zed.containerRuntime())
                .contains(new VendorRuntime(
                        "abcd", "zed", "ZEDS", "none", new DeviceNode("/dev/zed", 9, 0), null, null, null));

        mount("abce", "{name: why, layouts: {label: why.io/layout}}");
        var features = new AdapterFeatures(read());
        assertThat(features.withDevicePlugin())
                .map(adapter -> adapter.vendor().name())
                .contains("zed");
        assertThatIllegalArgumentException()
                .isThrownBy(features::withLayouts)
                .withMessage("only one adapter may have a layouts.label outside gpu.deckhouse.io, but [zed, why] do");
    }

    @Test
    void anyNumberMayHaveLayoutsUnderKerfsDomain() throws IOException {
        mount("abcd", "{name: zed, layouts: {label: zed.io/layout}}");
        mount("abce", "{name: why, layouts: {label: gpu.deckhouse.io/why-mode}}");
        mount("abcf", "{name: ex, layouts: {label: gpu.deckhouse.io/ex-mode}}");
        assertThat(new AdapterFeatures(read()).withLayouts()).hasSize(3);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            abcd | {name: zed, pciDeviceIDs: [74]}    | the PCI device id "74" must be four hexadecimal digits
            abcd | {name: zed, pciClasses: ["0403"]}  | the PCI class 0403 is neither
            zed  | name: zed                          | four hexadecimal digits
            .zed | name: zed                          | four hexadecimal digits
            abcd | ''                                 | name is missing
            abcd | zed                                | must be a map
            abcd | name: ../zed                       | "../zed" must be at most 40
            abcd | {name: zed, rivalImages: ["z:1"]}  | with no tag or digest
            abcd | {name: zed, image: x}              | image is unknown
            abcd | {name: zed, rivalResources: [""]}  | rivalResources[0] is empty
            abcd | {name: zed, builtIn: true}         | builtIn is only for acme, under the key 1234
            abcd | {name: zed, layouts: {}}           | layouts.label is missing
            abcd | {name: zed, layouts: {label: gpu.deckhouse.io/cordon}} | must begin with gpu.deckhouse.io/zed-
            abcd | {name: zed, layouts: {label: a}}   | must be a domain, a slash
            abcd | {name: zed, devicePlugin: {configLabel: k8s.io/a}} | in a domain of Kubernetes or Kerf
            abcd | {name: zed, containerRuntime: {program: zed}}      | containerRuntime.variable is missing
            abcd | name: acme                         | another key has the name acme
            """)
    void aBadEntryIsRefusedWithItsKeyAndTheCause(String key, String text, String cause) throws IOException {
        mount("1234", "{name: acme, builtIn: true}");
        mount(key, text);

        assertThatIOException()
                .isThrownBy(this::read)
                .withMessageStartingWith("gpu-supported-vendors, key " + key)
                .withMessageContaining(cause);
    }

    /** As the kubelet lays out a ConfigMap. */
    private void mount(String key, String text) throws IOException {
        Path file = Files.createDirectories(directory.resolve("..data")).resolve(key);
        Files.createSymbolicLink(directory.resolve(key), Files.writeString(file, text));
    }

    private List<Adapter> read() throws IOException {
        return new SupportedVendors(builtIn, directory.resolve("..sockets"), Duration.ofSeconds(20)).read(directory);
    }
}

package io.kerf.adapter.nvidia.plugin;

import static io.kerf.api.plugin.MigStrategy.MIXED;
import static io.kerf.api.plugin.MigStrategy.NONE;
import static io.kerf.api.plugin.MigStrategy.SINGLE;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.device.Capabilities;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.api.device.Strategy;
import io.kerf.api.plugin.MigStrategy;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.api.plugin.PluginOffers;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.api.plugin.PluginPolicy.Sharing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NvidiaPluginSchemeTest {
    private static final String A100 = "NVIDIA-A100-SXM4-80GB";
    private static final PluginGpu WHOLE = card(1, "NVIDIA A100-SXM4-80GB");

    @TempDir
    Path sys;

    private static PluginGpu card(int bus, String product, String... profiles) {
        List<Profile> shapes = List.of(
                new Profile(ProfileName.of("1g.10gb"), 9728, 14, 1, List.of(0, 1), List.of(), 0),
                new Profile(ProfileName.of("1g.10gb+me"), 9728, 14, 1, List.of(0, 1), List.of("media"), 0));
        List<Partition> partitions = IntStream.range(0, profiles.length)
                .mapToObj(at -> new Partition(new Slot(ProfileName.of(profiles[at]), at), "MIG-" + bus + at))
                .toList();
        return new PluginGpu(
                new PciInfo(new PciAddress(0, bus, 0, 0), "0302", "10de", "20b2", 0, ""),
                "GPU-" + bus,
                "550.54.08",
                new Capabilities(
                        product,
                        "Ampere",
                        "CUDA",
                        "8.0",
                        81920,
                        new Capabilities.PartitionSupport(shapes),
                        List.of(),
                        0),
                !partitions.isEmpty(),
                partitions);
    }

    private static PluginGpu cut(int bus, String... profiles) {
        return card(bus, "NVIDIA A100-SXM4-80GB", profiles);
    }

    private static PluginPolicy exclusive(MigStrategy naming) {
        return new PluginPolicy(naming, null, false);
    }

    private static PluginPolicy shared(Strategy strategy, boolean renamed) {
        return new PluginPolicy(SINGLE, new Sharing(strategy, Map.of("nvidia.com/gpu", 4), 1, renamed, false), false);
    }

    private static List<String> offers(PluginPolicy policy, PluginGpu... cards) {
        return ((PluginOffers.Offered) ResourceNames.offers(List.of(cards), policy))
                .offers().stream()
                        .map(offer -> "%s %s x%d".formatted(offer.resource(), offer.uuid(), offer.replicas()))
                        .toList();
    }

    /** Without their domain. */
    private Map<String, String> labels(PluginPolicy policy, PluginGpu... cards) {
        var details = Map.of("cuda", "12.4", "vgpu", "false", "1g.10gb copy", "1", "1g.10gb jpeg", "0");
        return new NvidiaPluginScheme(sys, Instant.ofEpochSecond(1700000000))
                .labels(List.of(cards), Map.of(cards[0].pci().address(), details), policy).entrySet().stream()
                        .collect(toMap(label -> label.getKey().substring("nvidia.com/".length()), Map.Entry::getValue));
    }

    private static Map<String, String> parse(String pairs) {
        return List.of(pairs.strip().split("\\s+", -1)).stream()
                .map(pair -> pair.split("=", -1))
                .collect(toMap(pair -> pair[0], pair -> pair[1]));
    }

    @Test
    void eachStrategyHasItsNames() {
        PluginGpu two = cut(2, "1g.10gb", "1g.10gb+me");
        assertThat(offers(exclusive(NONE), WHOLE, two))
                .containsExactly("nvidia.com/gpu GPU-1 x1", "nvidia.com/gpu GPU-2 x1");
        assertThat(offers(exclusive(MIXED), WHOLE, two))
                .containsExactly(
                        "nvidia.com/gpu GPU-1 x1",
                        "nvidia.com/mig-1g.10gb MIG-20 x1",
                        "nvidia.com/mig-1g.10gb.me MIG-21 x1");
        assertThat(offers(exclusive(SINGLE), WHOLE)).containsExactly("nvidia.com/gpu GPU-1 x1");
        assertThat(offers(shared(Strategy.TIME_SLICING, true), cut(1, "1g.10gb")))
                .containsExactly("nvidia.com/gpu.shared MIG-10 x4");
    }

    @Test
    void singleNeedsAllGpusCutAlike() {
        assertThat(ResourceNames.unevenness(List.of(WHOLE, cut(2, "1g.10gb"))))
                .contains("GPU 0000:01:00.0 has MIG off");
        assertThat(ResourceNames.offers(List.of(cut(1, "1g.10gb", "1g.10gb+me")), exclusive(SINGLE)))
                .isInstanceOf(PluginOffers.Impossible.class);
        assertThat(labels(exclusive(SINGLE), WHOLE, cut(2, "1g.10gb")))
                .containsAllEntriesOf(
                        parse("gpu.product=" + A100 + "-MIG-INVALID gpu.count=0 gpu.replicas=0 gpu.memory=0"));
    }

    @Test
    void withoutAPolicyTheLabelsDescribeOnlyTheGpus() throws IOException {
        Files.writeString(
                Files.createDirectories(sys.resolve("class/dmi/id")).resolve("product_name"),
                "Standard PC (Q35 + ICH9, 2009)\n");
        assertThat(labels(null, WHOLE, cut(2, "1g.10gb"))).isEqualTo(parse("""
            gpu.present=true gpu.product=NVIDIA-A100-SXM4-80GB gpu.count=2 gpu.memory=81920 gpu.family=ampere
            gpu.compute.major=8 gpu.compute.minor=0 gpu.mode=compute gpu.machine=Standard-PC-Q35-ICH9-2009
            mig.capable=true vgpu.present=false gfd.timestamp=1700000000
            cuda.driver-version.full=550.54.08 cuda.driver-version.major=550 cuda.driver-version.minor=54
            cuda.driver-version.revision=08 cuda.driver.major=550 cuda.driver.minor=54 cuda.driver.rev=08
            cuda.runtime-version.full=12.4 cuda.runtime-version.major=12 cuda.runtime-version.minor=4
            cuda.runtime.major=12 cuda.runtime.minor=4
            """));
    }

    @Test
    void sharingShowsInTheProductUnlessItShowsInTheResource() {
        assertThat(labels(exclusive(NONE), WHOLE))
                .containsAllEntriesOf(parse("gpu.replicas=1 gpu.sharing-strategy=none mps.capable=false"))
                .doesNotContainKey("mig.strategy");
        assertThat(labels(shared(Strategy.TIME_SLICING, false), WHOLE))
                .containsAllEntriesOf(parse("gpu.product=" + A100
                        + "-SHARED gpu.count=1 gpu.replicas=4 gpu.sharing-strategy=time-slicing mig.strategy=single"));
        assertThat(labels(shared(Strategy.MPS, true), WHOLE))
                .containsAllEntriesOf(parse("gpu.product=" + A100 + " gpu.sharing-strategy=mps mps.capable=true"));
    }

    @Test
    void partitionsReplaceTheGpusUnderSingleAndStandBesideThemUnderMixed() {
        PluginGpu[] cards = {cut(1, "1g.10gb", "1g.10gb"), cut(2, "1g.10gb")};
        String facts = """
            X.product=NVIDIA-A100-SXM4-80GB-MIG-1g.10gb X.count=3 X.replicas=1 X.sharing-strategy=none X.memory=9728
            X.multiprocessors=14 X.slices.gi=1 X.slices.ci=1 X.engines.copy=1 X.engines.jpeg=0
            """;
        assertThat(labels(exclusive(SINGLE), cards)).containsAllEntriesOf(parse(facts.replace("X.", "gpu.")));
        assertThat(labels(exclusive(MIXED), cards))
                .containsAllEntriesOf(parse(facts.replace("X.", "mig-1g.10gb.")))
                .containsAllEntriesOf(parse("gpu.product=" + A100 + " gpu.count=2 gpu.memory=81920 gpu.replicas=0"));
    }

    @Test
    void everyValueFitsALabel() {
        String odd = "_Prototype (rev. B) " + "x".repeat(70);
        Map<String, String> labels = labels(shared(Strategy.MPS, false), card(2, odd), card(3, odd));
        assertThat(labels.get("gpu.product")).startsWith("Prototype-rev.-B-x");
        assertThat(labels).containsEntry("gpu.count", "2").containsEntry("gpu.machine", "unknown");
        assertThat(labels.values()).allMatch(value -> value.matches("\\p{Alnum}([\\w.-]{0,61}\\p{Alnum})?"));
    }

    @Test
    void aLabelPromisesOnlyWhatEveryGpuOfTheNodeHas() {
        var t4 = new PluginGpu(
                card(3, "").pci(),
                "GPU-3",
                "550.54.08",
                new Capabilities("Tesla T4", "Turing", "CUDA", "7.5", 15360, null, List.of(), 0),
                false,
                List.of());
        Map<String, String> promised = parse("""
            gpu.product=mixed gpu.family=mixed gpu.compute.major=mixed gpu.compute.minor=mixed gpu.memory=15360 gpu.count=3
            """);
        assertThat(labels(null, WHOLE, cut(2), t4)).containsAllEntriesOf(promised);
        assertThat(labels(shared(Strategy.TIME_SLICING, false), WHOLE, cut(2), t4))
                .containsAllEntriesOf(promised);
        assertThat(labels(exclusive(MIXED), cut(1, "1g.10gb"), cut(2, "1g.10gb"), t4))
                .containsAllEntriesOf(promised)
                .containsAllEntriesOf(parse("gpu.replicas=1 mig-1g.10gb.product=" + A100 + "-MIG-1g.10gb"));
    }

    @Test
    void aProfileThatTwoModelsHaveNamesNeither() {
        PluginGpu[] cards = {cut(1, "1g.10gb"), card(2, "NVIDIA A800-SXM4-80GB", "1g.10gb")};
        assertThat(labels(exclusive(SINGLE), cards))
                .containsAllEntriesOf(parse("gpu.product=mixed gpu.family=ampere gpu.memory=9728 gpu.count=2"));
        assertThat(labels(exclusive(MIXED), cards)).containsEntry("mig-1g.10gb.product", "mixed");
    }

    @Test
    void aResourceOfWhichAContainerGetsOneSaysSoUnderItsOwnName() {
        assertThat(labels(shared(Strategy.MPS, false), WHOLE)).containsEntry("gpu.max-per-container", "1");
        assertThat(labels(shared(Strategy.MPS, true), WHOLE))
                .containsEntry("gpu.shared.max-per-container", "1")
                .doesNotContainKey("gpu.max-per-container");
        assertThat(labels(shared(Strategy.TIME_SLICING, false), WHOLE)).doesNotContainKey("gpu.max-per-container");
    }
}

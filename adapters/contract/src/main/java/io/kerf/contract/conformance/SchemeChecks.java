package io.kerf.contract.conformance;

import static io.kerf.contract.conformance.Checks.expect;
import static io.kerf.contract.conformance.Checks.expectSame;
import static io.kerf.contract.conformance.ProtocolChecks.ADAPTER;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.DevicePluginScheme;
import io.kerf.api.adapter.LabelScheme;
import io.kerf.api.adapter.LayoutScheme;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.api.device.Strategy;
import io.kerf.api.layout.GpuLayout;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutPresets;
import io.kerf.api.layout.LayoutRule;
import io.kerf.api.layout.PciModel;
import io.kerf.api.layout.PlacementSolver;
import io.kerf.api.plugin.MigStrategy;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.contract.conformance.Checks.Breach;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The checks of layouts, Device Plugin names and node labels, for an adapter that serves them. They only compute. */
final class SchemeChecks {
    private static final String NODE = "conformance";
    private static final String MALFORMED = "\u0001{[";

    private final Checks checks;
    private final Adapter adapter;
    private final Map<PciAddress, Card> gpus;

    private interface Reading {
        void run() throws InvalidFileException, AdapterException;
    }

    /** Takes an adapter whose entry has all those parts, whichever it serves. */
    SchemeChecks(Checks checks, Adapter adapter, Map<PciAddress, Card> gpus) {
        this.checks = checks;
        this.adapter = adapter;
        this.gpus = gpus;
    }

    void run() {
        LayoutScheme layouts = adapter.layouts().orElseThrow();
        if (serves("has a preset that leaves GPUs whole, or no layouts", () -> layouts.presets(NODE, Map.of()))) {
            checks.check(
                    ADAPTER,
                    "says what is wrong with a file of layouts",
                    () -> expectInvalid(() -> layouts.read(MALFORMED)));
            gpus.forEach((address, gpu) -> checks.check(
                    address, "has presets that fit it, and that its file gives back", () -> presets(layouts, gpu)));
        }
        DevicePluginScheme plugin = adapter.devicePlugin().orElseThrow();
        var plain = new PluginPolicy(MigStrategy.MIXED, null, false);
        if (!gpus.isEmpty()
                && serves("has valid Device Plugin resources, or none", () -> plugin.offers(described(), plain))) {
            checks.check(
                    ADAPTER,
                    "says what is wrong with a device plugin's config",
                    () -> expectInvalid(() -> plugin.readConfig(MALFORMED, MigStrategy.NONE, _ -> {})));
            checks.check(
                    ADAPTER,
                    "gives the same valid resources and labels twice, under each policy",
                    () -> policies(plugin));
        }
        LabelScheme labels = adapter.labels().orElseThrow();
        if (!gpus.isEmpty() && serves("has valid node labels, or none", () -> labels.labels(described(), Map.of()))) {
            checks.check(
                    ADAPTER,
                    "gives the same valid node labels twice",
                    () -> expectSame(
                            "the labels",
                            labels.labels(described(), details()),
                            labels.labels(described(), details())));
        }
    }

    private boolean serves(String rule, Checks.Step call) {
        return checks.ask(ADAPTER, rule, () -> {
                    try {
                        call.run();
                        return true;
                    } catch (AdapterException e) {
                        if (e.reason() != Reason.UNSUPPORTED) {
                            throw e;
                        }
                        return false;
                    }
                })
                .orElse(false);
    }

    private static void expectInvalid(Reading reading) throws AdapterException, Breach {
        try {
            reading.run();
        } catch (InvalidFileException expected) {
            return;
        }
        throw new Breach("a malformed file was accepted");
    }

    private void presets(LayoutScheme scheme, Card gpu) throws AdapterException, Breach {
        // The contract does not carry a GPU's device id.
        var model = new PciModel(adapter.vendor().pciId(), "0000", "");
        scheme.knownProfiles(model);
        var models = Map.of(model, gpu.capabilities().profiles());
        LayoutPresets presets = scheme.presets(NODE, models);
        expectSame("the presets", presets, scheme.presets(NODE, models));
        var solver = new PlacementSolver(gpu.capabilities().profiles());
        for (Layout preset : presets.layouts()) {
            GpuLayout wanted = preset.ruleFor(0, model).map(LayoutRule::shape).orElse(GpuLayout.WHOLE);
            expect(
                    solver.place(wanted).isPresent()
                            && (!gpu.capabilities().partitionsUniformly()
                                    || wanted.isModeOf(gpu.capabilities().profiles())),
                    "it has no room for the preset %s, which is %s".formatted(preset.name(), wanted));
        }
        if (presets.file().isEmpty()) {
            return;
        }
        try {
            expect(
                    withoutLines(presets.layouts()).equals(withoutLines(scheme.read(presets.file()))),
                    "the presets' file holds other layouts than the presets");
        } catch (InvalidFileException e) {
            throw new Breach("the presets' file is refused: " + e.getMessage());
        }
    }

    private static Map<String, List<LayoutRule>> withoutLines(List<Layout> layouts) {
        Map<String, List<LayoutRule>> rules = new HashMap<>();
        layouts.forEach(layout -> rules.put(
                layout.name(),
                layout.rules().stream()
                        .map(rule -> new LayoutRule(rule.indexes(), rule.models(), rule.shape(), 0))
                        .toList()));
        return rules;
    }

    private void policies(DevicePluginScheme scheme) throws AdapterException, Breach {
        List<PluginGpu> described = described();
        Map<PciAddress, Map<String, String>> details = details();
        expectSame("the labels", scheme.labels(described, Map.of(), null), scheme.labels(described, Map.of(), null));
        var sliced = new PluginPolicy.Sharing(Strategy.TIME_SLICING, Map.of(), 2, true, false);
        for (MigStrategy strategy : MigStrategy.values()) {
            for (PluginPolicy policy :
                    List.of(new PluginPolicy(strategy, null, false), new PluginPolicy(strategy, sliced, false))) {
                expectSame("the offers", scheme.offers(described, policy), scheme.offers(described, policy));
                expectSame(
                        "the labels",
                        scheme.labels(described, details, policy),
                        scheme.labels(described, details, policy));
            }
        }
    }

    private Map<PciAddress, Map<String, String>> details() throws AdapterException {
        Map<PciAddress, Map<String, String>> details = new HashMap<>();
        for (PciAddress address : gpus.keySet()) {
            details.put(address, adapter.labelDetails(address));
        }
        return details;
    }

    private List<PluginGpu> described() {
        return gpus.entrySet().stream()
                .sorted(Map.Entry.comparingByKey())
                .map(entry -> described(entry.getKey(), entry.getValue()))
                .toList();
    }

    private PluginGpu described(PciAddress address, Card gpu) {
        var pci = new PciInfo(address, "0302", adapter.vendor().pciId(), "0000", -1, "");
        return new PluginGpu(
                pci, gpu.uuid(), gpu.driverVersion(), gpu.capabilities(), gpu.partitioned(), gpu.partitions());
    }
}

package io.kerf.contract.wire;

import static io.kerf.contract.wire.Fields.labelValue;
import static io.kerf.contract.wire.Fields.labels;
import static io.kerf.contract.wire.Fields.matching;
import static io.kerf.contract.wire.Fields.name;
import static io.kerf.contract.wire.Fields.prose;
import static io.kerf.contract.wire.Fields.require;
import static io.kerf.contract.wire.Fields.within;
import static java.util.stream.Collectors.toMap;

import io.kerf.api.device.Profile;
import io.kerf.api.layout.GpuLayout;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutPresets;
import io.kerf.api.layout.LayoutRule;
import io.kerf.api.layout.PciModel;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Layouts, and the models of GPU that they are for. */
public final class LayoutMessages {
    private static final int MAX_NUMBER = 999;
    private static final int MAX_PROFILE = 64;
    private static final Pattern SUBSYSTEM = Pattern.compile("([0-9a-f]{8})?");

    private LayoutMessages() {}

    public static LayoutsV1.PciModel write(PciModel model) {
        return LayoutsV1.PciModel.newBuilder()
                .setVendor(model.vendor())
                .setDevice(model.device())
                .setSubsystem(model.subsystem())
                .build();
    }

    public static PciModel read(LayoutsV1.PciModel model) {
        return new PciModel(
                VendorMessages.pciId(model.getVendor()),
                matching(
                        "the PCI device id",
                        model.getDevice(),
                        VendorMessages.PCI_ID,
                        "four hexadecimal digits in lower case"),
                matching(
                        "subsystem",
                        model.getSubsystem(),
                        SUBSYSTEM,
                        "empty, or eight hexadecimal digits in lower case"));
    }

    public static LayoutsV1.GetKnownProfilesResponse writeProfiles(List<Profile> profiles) {
        return LayoutsV1.GetKnownProfilesResponse.newBuilder()
                .addAllProfiles(profiles.stream().map(CardMessages::write).toList())
                .build();
    }

    public static List<Profile> read(LayoutsV1.GetKnownProfilesResponse message) {
        return CardMessages.profiles(message.getProfilesList());
    }

    public static LayoutsV1.GetPresetsRequest write(String node, Map<PciModel, List<Profile>> models) {
        var request = LayoutsV1.GetPresetsRequest.newBuilder().setNode(node);
        models.forEach((model, profiles) -> request.addModelsBuilder()
                .setModel(write(model))
                .addAllProfiles(profiles.stream().map(CardMessages::write).toList()));
        return request.build();
    }

    public static Map<PciModel, List<Profile>> read(LayoutsV1.GetPresetsRequest request) {
        return request.getModelsList().stream()
                .collect(toMap(
                        each -> read(each.getModel()),
                        each -> CardMessages.profiles(each.getProfilesList()),
                        (one, _) -> one));
    }

    public static LayoutsV1.GetPresetsResponse write(LayoutPresets presets) {
        return LayoutsV1.GetPresetsResponse.newBuilder()
                .addAllLayouts(write(presets.layouts()))
                .setFile(presets.file())
                .putAllLabels(presets.labels())
                .build();
    }

    /** The answer to a request without models names the default label, which says that every GPU is whole. */
    public static LayoutPresets read(LayoutsV1.GetPresetsResponse message, boolean withoutModels) {
        List<Layout> layouts = read(message.getLayoutsList());
        require(!layouts.isEmpty(), "there is no preset");
        for (Layout layout : layouts) {
            require(!labelValue("a preset's name", layout.name()).isEmpty(), "a preset's name is empty");
        }
        require(
                !withoutModels
                        || (layouts.size() == 1
                                && layouts.getFirst().rules().stream()
                                        .noneMatch(rule -> rule.shape().partitioned())),
                "without models, the only preset must be the one that leaves every GPU whole");
        return new LayoutPresets(layouts, message.getFile(), labels(message.getLabelsMap()));
    }

    public static List<LayoutsV1.Layout> write(List<Layout> layouts) {
        return layouts.stream()
                .map(layout -> LayoutsV1.Layout.newBuilder()
                        .setName(layout.name())
                        .addAllRules(layout.rules().stream()
                                .map(LayoutMessages::write)
                                .toList())
                        .build())
                .toList();
    }

    private static LayoutsV1.LayoutRule write(LayoutRule rule) {
        return LayoutsV1.LayoutRule.newBuilder()
                .addAllIndexes(rule.indexes())
                .addAllModels(rule.models().stream().map(LayoutMessages::write).toList())
                .setPartitioned(rule.shape().partitioned())
                .putAllCounts(rule.shape().counts())
                .setLine(rule.line())
                .build();
    }

    /** A name is the administrator's. One that no label can hold is never asked for, and fails no other layout. */
    public static List<Layout> read(List<LayoutsV1.Layout> layouts) {
        return layouts.stream()
                .map(layout -> new Layout(
                        prose(layout.getName()),
                        layout.getRulesList().stream().map(LayoutMessages::read).toList()))
                .toList();
    }

    private static LayoutRule read(LayoutsV1.LayoutRule rule) {
        require(
                rule.getPartitioned() || rule.getCountsCount() == 0,
                "counts must be empty unless a rule is partitioned");
        rule.getCountsMap()
                .forEach((profile, count) -> within(
                        "the count of " + name("a profile in counts", profile, MAX_PROFILE),
                        count.intValue(),
                        0,
                        MAX_NUMBER));
        return new LayoutRule(
                rule.getIndexesList().stream()
                        .map(index -> within("an index", index.intValue(), 0, MAX_NUMBER))
                        .toList(),
                rule.getModelsList().stream().map(LayoutMessages::read).toList(),
                new GpuLayout(rule.getPartitioned(), rule.getCountsMap()),
                within("line", rule.getLine(), 0, Integer.MAX_VALUE));
    }
}

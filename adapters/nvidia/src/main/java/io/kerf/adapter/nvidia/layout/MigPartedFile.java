package io.kerf.adapter.nvidia.layout;

import io.kerf.api.device.ProfileName;
import io.kerf.api.layout.GpuLayout;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutRule;
import io.kerf.api.layout.PciModel;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.api.yaml.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The file format of mig-parted, version v1. */
public final class MigPartedFile {
    private static final int MAX_NUMBER = 999;
    private static final Pattern FILTER = Pattern.compile("0x(\\p{XDigit}{4})(\\p{XDigit}{4})(?::0x(\\p{XDigit}{8}))?");

    /** Also those that Kerf cannot cut, which fail only a layout that gives them to a GPU of the node. */
    private static final Pattern ANY_PROFILE =
            Pattern.compile("(\\d{1,2}c\\.)?\\d{1,2}g\\.\\d{1,4}gb([-+][-+.,a-z]{1,20})?");

    /** A compute instance as large as its GPU instance is the plain partition. */
    private static final Pattern FILLED = Pattern.compile("^(\\d+)c\\.(?=\\1g)");

    private MigPartedFile() {}

    public static List<Layout> read(Value file) throws InvalidFileException {
        file.allowOnly("version", "mig-configs");
        file.get("version").oneOf(List.of("v1"));
        List<Layout> layouts = new ArrayList<>();
        for (var config : file.get("mig-configs").entries().entrySet()) {
            List<LayoutRule> rules = new ArrayList<>();
            for (Value entry : config.getValue().items()) {
                LayoutRule rule = rule(entry);
                // An empty list of devices, as a template may leave, matches none.
                if (!entry.get("devices").isList() || !rule.indexes().isEmpty()) {
                    rules.add(rule);
                }
            }
            if (config.getValue().items().isEmpty()) {
                throw config.getValue().mustBe("a list of at least one entry");
            }
            layouts.add(new Layout(config.getKey(), rules));
        }
        return layouts;
    }

    private static LayoutRule rule(Value entry) throws InvalidFileException {
        entry.allowOnly("devices", "device-filter", "mig-enabled", "mig-devices");
        return new LayoutRule(
                indexes(entry.get("devices")), models(entry.get("device-filter")), shape(entry), entry.line());
    }

    private static List<Integer> indexes(Value devices) throws InvalidFileException {
        if (!devices.isList()
                && !devices.isMap()
                && !devices.isAbsent()
                && devices.text().equalsIgnoreCase("all")) {
            return List.of();
        }
        if (!devices.isList()) {
            throw devices.mustBe("all, or a list of indexes such as [0, 1]");
        }
        List<Integer> indexes = new ArrayList<>();
        for (Value index : devices.items()) {
            indexes.add(index.integer(0, MAX_NUMBER));
        }
        return indexes;
    }

    private static List<PciModel> models(Value filters) throws InvalidFileException {
        List<PciModel> models = new ArrayList<>();
        for (Value filter : filters.oneOrMore()) {
            Matcher ids = FILTER.matcher(filter.text().toLowerCase(Locale.ROOT));
            if (ids.matches()) {
                models.add(new PciModel(ids.group(2), ids.group(1), ids.group(3) == null ? "" : ids.group(3)));
            } else if (filters.isList() || !filter.text().isEmpty()) {
                throw filter.mustBe("a PCI device and vendor id, such as \"0x20B210DE\"");
            }
        }
        return models;
    }

    private static GpuLayout shape(Value entry) throws InvalidFileException {
        boolean enabled = entry.get("mig-enabled").bool();
        Value devices = entry.get("mig-devices");
        if (enabled && devices.isAbsent()) {
            throw devices.mustBe("a map from profile to count, or {} for no partitions");
        }
        Map<String, Integer> counts = new HashMap<>();
        for (var count : devices.entries().entrySet()) {
            if (!enabled) {
                throw count.getValue().error("asks for partitions, but mig-enabled is false");
            }
            String profile = profile(count.getKey(), count.getValue());
            if (counts.put(profile, count.getValue().integer(0, MAX_NUMBER)) != null) {
                throw count.getValue().error("names the profile %s a second time".formatted(profile));
            }
        }
        return new GpuLayout(enabled, counts);
    }

    private static String profile(String key, Value count) throws InvalidFileException {
        String name = FILLED.matcher(key.strip().toLowerCase(Locale.ROOT)).replaceFirst("");
        return ProfileName.parse(name)
                .map(ProfileName::toString)
                .or(() -> Optional.of(name).filter(ANY_PROFILE.asMatchPredicate()))
                .orElseThrow(() -> count.error("is not a profile such as 1g.10gb"));
    }

    /** For layouts whose names need no quotes, as the presets'. */
    public static String write(List<Layout> layouts) {
        var text = new StringBuilder("version: v1\nmig-configs:\n");
        for (Layout layout : layouts) {
            text.append("  %s:\n".formatted(layout.name()));
            layout.rules().forEach(rule -> write(rule, text));
        }
        return text.toString();
    }

    private static void write(LayoutRule rule, StringBuilder text) {
        text.append("    - devices: %s\n".formatted(rule.indexes().isEmpty() ? "all" : rule.indexes()));
        if (!rule.models().isEmpty()) {
            text.append(rule.models().stream()
                    .map(MigPartedFile::filter)
                    .collect(Collectors.joining("\", \"", "      device-filter: [\"", "\"]\n")));
        }
        GpuLayout shape = rule.shape();
        text.append("      mig-enabled: %s\n".formatted(shape.partitioned()));
        if (shape.partitioned()) {
            text.append(shape.counts().isEmpty() ? "      mig-devices: {}\n" : "      mig-devices:\n");
            shape.counts().forEach((profile, count) -> text.append("        \"%s\": %d\n".formatted(profile, count)));
        }
    }

    private static String filter(PciModel model) {
        String id = "0x" + (model.device() + model.vendor()).toUpperCase(Locale.ROOT);
        return model.subsystem().isEmpty() ? id : id + ":0x" + model.subsystem().toUpperCase(Locale.ROOT);
    }
}

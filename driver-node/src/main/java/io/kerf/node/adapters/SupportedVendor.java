package io.kerf.node.adapters;

import io.kerf.api.Names;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.host.VendorRuntime;
import io.kerf.api.layout.LayoutLabels;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.api.yaml.Value;
import io.kerf.api.yaml.Yaml;
import io.kerf.cdi.ContainerEdits.DeviceNode;
import io.kerf.contract.VendorEntry;
import io.kerf.contract.wire.Fields;
import io.kerf.contract.wire.VendorMessages;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One entry of the ConfigMap {@code gpu-supported-vendors}.
 *
 * @param builtIn whether its adapter runs inside kerf-node rather than behind a socket
 */
record SupportedVendor(VendorEntry entry, boolean builtIn) {
    private static final int MAX_MAJOR = (1 << 12) - 1;
    private static final int MAX_MINOR = (1 << 20) - 1;

    /** The key is a PCI vendor id. */
    static SupportedVendor parse(String key, String text) throws InvalidFileException {
        String pciId = VendorMessages.pciId(id(key));
        Value entry = Yaml.read(text)
                .allowOnly(
                        "name",
                        "builtIn",
                        "pciDeviceIDs",
                        "pciClasses",
                        "nodeLabels",
                        "rivalResources",
                        "rivalDrivers",
                        "rivalImages",
                        "pauseMarks",
                        "layouts",
                        "devicePlugin",
                        "containerRuntime");
        Map<String, String> pauseMarks = new HashMap<>();
        for (var mark : entry.get("pauseMarks").entries().entrySet()) {
            pauseMarks.put(mark.getKey(), word(mark.getValue()));
        }
        Vendor vendor = new Vendor(
                VendorMessages.name(entry.get("name").text().toLowerCase(Locale.ROOT)),
                pciId,
                words(entry.get("rivalResources")),
                words(entry.get("rivalDrivers")),
                Map.copyOf(pauseMarks),
                VendorMessages.pciFilter(ids(entry.get("pciDeviceIDs")), ids(entry.get("pciClasses"))),
                repositories(entry.get("rivalImages")));
        if (isSet(entry.get("nodeLabels")) && !entry.get("devicePlugin").isAbsent()) {
            throw entry.get("nodeLabels").error("cannot go with devicePlugin, which has the vendor's labels already");
        }
        Value layouts = entry.get("layouts").allowOnly("label");
        return new SupportedVendor(
                new VendorEntry(
                        vendor,
                        layouts.isAbsent() ? null : layoutLabel(vendor, layouts.get("label")),
                        devicePlugin(entry.get("devicePlugin")),
                        containerRuntime(pciId, entry.get("containerRuntime")),
                        isSet(entry.get("nodeLabels"))),
                isSet(entry.get("builtIn")));
    }

    private static List<String> repositories(Value list) throws InvalidFileException {
        for (Value item : list.oneOrMore()) {
            if (!item.text().matches("[a-z0-9]([a-z0-9._/-]*[a-z0-9])?")) {
                throw item.error("must be an image's repository, with no tag or digest");
            }
        }
        return words(list);
    }

    private static boolean isSet(Value flag) throws InvalidFileException {
        return !flag.isAbsent() && flag.bool();
    }

    private static List<String> ids(Value list) throws InvalidFileException {
        return words(list).stream().map(SupportedVendor::id).toList();
    }

    /** Takes an id also as sysfs or a data sheet writes it. */
    private static String id(String text) {
        return text.toLowerCase(Locale.ROOT).replaceFirst("^0x", "");
    }

    private static String layoutLabel(Vendor vendor, Value label) throws InvalidFileException {
        if (!new LayoutLabels(label.text()).isPrimary()) {
            String own = "%s/%s-".formatted(Names.DRIVER, vendor.name());
            if (!label.text().startsWith(own)) {
                throw label.error("must begin with %s, or be in the vendor's own domain".formatted(own));
            }
            Fields.qualified("the labels that answer layouts.label", new LayoutLabels(label.text()).layout());
            return Fields.qualified("layouts.label", label.text());
        }
        Fields.vendorName("the state label of layouts.label", new LayoutLabels(label.text()).state());
        return Fields.vendorName("layouts.label", label.text());
    }

    private static VendorEntry.@Nullable DevicePlugin devicePlugin(Value plugin) throws InvalidFileException {
        plugin.allowOnly("configLabel", "rivalSockets");
        return plugin.isAbsent()
                ? null
                : new VendorEntry.DevicePlugin(
                        Fields.vendorName(
                                "devicePlugin.configLabel",
                                plugin.get("configLabel").text()),
                        words(plugin.get("rivalSockets")));
    }

    private static @Nullable VendorRuntime containerRuntime(String pciId, Value runtime) throws InvalidFileException {
        if (runtime.isAbsent()) {
            return null;
        }
        runtime.allowOnly("program", "variable", "noDevices", "controlDevice", "impliedRequest", "optOut");
        Value device = runtime.get("controlDevice").allowOnly("path", "major", "minor");
        Value implied = runtime.get("impliedRequest").allowOnly("with", "without");
        Value optOut = runtime.get("optOut").allowOnly("file", "setting");
        return new VendorRuntime(
                pciId,
                word(runtime.get("program")),
                word(runtime.get("variable")),
                word(runtime.get("noDevices")),
                new DeviceNode(
                        word(device.get("path")),
                        device.get("major").integer(1, MAX_MAJOR),
                        device.get("minor").integer(0, MAX_MINOR)),
                implied.isAbsent()
                        ? null
                        : new VendorRuntime.ImpliedRequest(word(implied.get("with")), word(implied.get("without"))),
                optOut.isAbsent()
                        ? null
                        : new VendorRuntime.OptOut(word(optOut.get("file")), word(optOut.get("setting"))),
                null);
    }

    private static List<String> words(Value list) throws InvalidFileException {
        List<String> words = new ArrayList<>();
        for (Value item : list.oneOrMore()) {
            words.add(word(item));
        }
        return List.copyOf(words);
    }

    /** An empty prefix or mark would match everything, and take the vendor's GPUs out of service. */
    private static String word(Value value) throws InvalidFileException {
        if (value.text().isEmpty()) {
            throw value.error("is empty");
        }
        return value.text();
    }
}

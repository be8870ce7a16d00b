package io.kerf.adapter.nvidia.plugin;

import io.kerf.api.device.Strategy;
import io.kerf.api.plugin.MigStrategy;
import io.kerf.api.plugin.PluginPolicy;
import io.kerf.api.plugin.PluginPolicy.Sharing;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.api.yaml.Value;
import io.kerf.api.yaml.Yaml;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The config file of NVIDIA's device plugin. Flags come and go with its releases, so one that is unknown gets a note;
 * any other unknown key is an error, since a misspelt one would silently change how GPUs are shared.
 */
final class ConfigFile {
    private static final int MAX_MPS_REPLICAS = 48;

    /** They say where NVIDIA's plugin finds things and how it injects devices, which Kerf does in its own way. */
    private static final List<String> PLUMBING = List.of(
            "failOnInitError",
            "nvidiaDriverRoot",
            "nvidiaDevRoot",
            "mpsRoot",
            "useNodeFeatureAPI",
            "deviceDiscoveryStrategy",
            "gfd");

    private static final List<String> INJECTION = List.of(
            "deviceListStrategy",
            "deviceIDStrategy",
            "passDeviceSpecs",
            "cdiAnnotationPrefix",
            "nvidiaCTKPath",
            "containerDriverRoot");

    private final Consumer<String> notes;

    private ConfigFile(Consumer<String> notes) {
        this.notes = notes;
    }

    static PluginPolicy read(String text, MigStrategy otherwise, Consumer<String> notes) throws InvalidFileException {
        Value file = Yaml.read(text).allowOnly("version", "flags", "resources", "sharing", "imex");
        if (!file.get("version").isAbsent()) {
            file.get("version").oneOf(List.of("v1"));
        }
        var reader = new ConfigFile(notes);
        reader.noteUnused(file);
        Value naming = file.get("flags").get("migStrategy");
        Value order = file.get("flags").get("plugin").get("sharedDevicesAllocationPolicy");
        return new PluginPolicy(
                naming.isAbsent() ? otherwise : naming.oneOf(List.of(MigStrategy.values())),
                reader.sharing(file.get("sharing").allowOnly("timeSlicing", "mps")),
                !order.isAbsent()
                        && order.oneOf(List.of("distributed", "packed")).equals("packed"));
    }

    private void noteUnused(Value file) throws InvalidFileException {
        for (var flag : file.get("flags").entries().entrySet()) {
            switch (flag.getKey()) {
                case "migStrategy" -> {}
                case "plugin" -> noteUnknown(flag.getValue());
                case "gdsEnabled", "gdrcopyEnabled", "mofedEnabled" -> {
                    if (isOn(flag.getValue())) {
                        note(flag.getValue(), "Kerf does not give containers those devices");
                    }
                }
                default -> {
                    if (!PLUMBING.contains(flag.getKey())) {
                        note(flag.getValue(), "Kerf knows no such flag");
                    }
                }
            }
        }
        if (!file.get("resources").entries().isEmpty()) {
            note(file.get("resources"), "resources cannot be renamed");
        }
        Value channels = file.get("imex").allowOnly("channelIDs", "required").get("channelIDs");
        if (!channels.items().isEmpty()) {
            note(channels, "Kerf does not give containers IMEX channels");
        }
    }

    private void noteUnknown(Value pluginFlags) throws InvalidFileException {
        pluginFlags.entries().forEach((key, value) -> {
            if (!INJECTION.contains(key) && !key.equals("sharedDevicesAllocationPolicy")) {
                note(value, "Kerf knows no such flag");
            }
        });
    }

    private @Nullable Sharing sharing(Value methods) throws InvalidFileException {
        Sharing timeSlicing = method(methods.get("timeSlicing"), Strategy.TIME_SLICING, PluginPolicy.MAX_REPLICAS);
        Sharing mps = method(methods.get("mps"), Strategy.MPS, MAX_MPS_REPLICAS);
        if (timeSlicing != null && mps != null) {
            throw methods.get("mps").error("cannot be set beside sharing.timeSlicing; a node shares in one way");
        }
        return mps != null ? mps : timeSlicing;
    }

    private @Nullable Sharing method(Value method, Strategy strategy, int most) throws InvalidFileException {
        method.allowOnly("renameByDefault", "failRequestsGreaterThanOne", "resources");
        Map<String, Integer> replicas = new HashMap<>();
        for (Value entry : method.get("resources").items()) {
            entry.allowOnly("name", "replicas", "rename", "devices");
            if (replicas.put(resource(entry.get("name")), entry.get("replicas").integer(2, most)) != null) {
                throw entry.get("name").error("names a resource that is listed above already");
            }
            note(entry.get("rename"), "only renameByDefault renames a resource");
            note(entry.get("devices"), "all devices of a resource are shared alike");
        }
        Value oneAtMost = method.get("failRequestsGreaterThanOne");
        if (!isOn(oneAtMost) && strategy == Strategy.MPS) {
            note(oneAtMost, "a container can have only one MPS replica");
        }
        boolean renamed = isOn(method.get("renameByDefault"));
        return replicas.isEmpty() ? null : new Sharing(strategy, replicas, 1, renamed, isOn(oneAtMost));
    }

    private String resource(Value name) throws InvalidFileException {
        String resource = name.text().contains("/") ? name.text() : ResourceNames.DOMAIN + name.text();
        if (!resource.equals(ResourceNames.GPU) && !resource.startsWith(ResourceNames.MIG)) {
            note(name, "the resources are %s and %sPROFILE".formatted(ResourceNames.GPU, ResourceNames.MIG));
        }
        return resource;
    }

    private static boolean isOn(Value value) throws InvalidFileException {
        return !value.isAbsent() && value.bool();
    }

    private void note(Value value, String why) {
        if (!value.isAbsent()) {
            notes.accept(String.valueOf(value.error("has no effect: " + why).getMessage()));
        }
    }
}

package io.kerf.cdi;

import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.core.io.SerializedString;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.util.RawValue;

/** A spec as runtimes read it. They refuse unknown fields, so each one is spelt out here. */
final class SpecJson {
    private static final int READ_WRITE_FOR_ALL = 0b110_110_110;

    /**
     * Before runc 1.3, a hook with no environment of its own inherits the container's. It runs as root on the host, so
     * LD_PRELOAD in a pod would be enough to take the node.
     */
    private static final List<String> HOOK_ENVIRONMENT =
            List.of("PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");

    private record Encoded(ContainerEdits edits, RawValue json) {}

    /** The common edits are most of a spec, and usually those of the one before. */
    private volatile Encoded common = encode(ContainerEdits.NONE);

    byte[] of(Spec spec) {
        ObjectNode json = JsonMapper.shared().createObjectNode();
        json.put("cdiVersion", spec.cdiVersion()).put("kind", spec.kind().toString());
        for (Spec.Device device : spec.devices()) {
            append(json, "devices").put("name", device.name()).set("containerEdits", toJson(device.edits()));
        }
        Encoded encoded = common;
        if (!encoded.edits().equals(spec.commonEdits())) {
            encoded = encode(spec.commonEdits());
            common = encoded;
        }
        return JsonMapper.shared().writeValueAsBytes(json.putRawValue("containerEdits", encoded.json()));
    }

    private static Encoded encode(ContainerEdits edits) {
        return new Encoded(
                edits, new RawValue(new SerializedString(JsonMapper.shared().writeValueAsString(toJson(edits)))));
    }

    static List<String> deviceNames(byte[] spec) {
        try {
            return JsonMapper.shared()
                    .readTree(spec)
                    .path("devices")
                    .valueStream()
                    .map(device -> device.path("name").asString(""))
                    .toList();
        } catch (JacksonException damaged) {
            return List.of();
        }
    }

    private static ObjectNode toJson(ContainerEdits edits) {
        ObjectNode json = JsonMapper.shared().createObjectNode();
        putStrings(json, "env", edits.env());
        for (ContainerEdits.DeviceNode node : edits.deviceNodes()) {
            append(json, "deviceNodes")
                    .put("path", node.path())
                    .put("type", "c")
                    .put("major", node.major())
                    .put("minor", node.minor())
                    .put("fileMode", READ_WRITE_FOR_ALL);
        }
        for (ContainerEdits.Mount mount : edits.mounts()) {
            ObjectNode entry = append(json, "mounts")
                    .put("hostPath", mount.hostPath())
                    .put("containerPath", mount.containerPath());
            putStrings(entry, "options", mount.options());
        }
        for (ContainerEdits.Hook hook : edits.hooks()) {
            ObjectNode entry =
                    append(json, "hooks").put("hookName", hook.hookName()).put("path", hook.path());
            putStrings(entry, "args", hook.args());
            putStrings(entry, "env", HOOK_ENVIRONMENT);
        }
        return json;
    }

    private static ObjectNode append(ObjectNode owner, String list) {
        return owner.withArrayProperty(list).addObject();
    }

    private static void putStrings(ObjectNode owner, String list, List<String> values) {
        values.forEach(value -> owner.withArrayProperty(list).add(value));
    }
}

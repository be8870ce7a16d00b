package io.kerf.node.layout;

import static java.util.stream.Collectors.toMap;

import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.node.layout.LayoutCheckpoint.Change;
import io.kerf.node.layout.LayoutCheckpoint.Failure;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The format of {@code layout.json}. The first release wrote it without a version, and ignores fields that it does not know. */
final class LayoutCheckpointJson {
    private static final int VERSION = 1;

    private LayoutCheckpointJson() {}

    static byte[] write(LayoutCheckpoint checkpoint) {
        ObjectNode json = JsonMapper.shared()
                .createObjectNode()
                .put("version", VERSION)
                .put("request", checkpoint.request())
                .put("handedOver", checkpoint.mayDestroy())
                .putNull("applied")
                .putNull("change")
                .putNull("failure");
        if (checkpoint.predatesRelease()) {
            json.put("predatesRelease", true);
        }
        if (checkpoint.applied() != null) {
            write(checkpoint.applied(), json.putObject("applied"));
        }
        if (checkpoint.change() != null) {
            write(checkpoint.change(), json.putObject("change"));
        }
        if (checkpoint.failure() != null) {
            ObjectNode failure = json.putObject("failure")
                    .put("message", checkpoint.failure().message());
            write(checkpoint.failure().layout(), failure.putObject("goal"));
        }
        return JsonMapper.shared().writeValueAsBytes(json);
    }

    private static void write(Change change, ObjectNode json) {
        write(change.layout(), json.putObject("goal"));
        change.gpus().stream().map(PciAddress::toString).forEach(json.putArray("cards")::add);
        write(change.before(), json.putObject("before"));
        json.put("since", change.since()).put("rebootFrom", change.rebootFrom());
    }

    private static void write(ResolvedLayout layout, ObjectNode json) {
        write(
                layout.gpus(),
                json.put("name", layout.name()).put("source", layout.source()).putObject("cards"));
    }

    private static void write(Map<PciAddress, MigConfig> configs, ObjectNode json) {
        new TreeMap<>(configs).forEach((gpu, config) -> {
            ObjectNode entry = json.putObject(gpu.toString()).put("partitioned", config.partitioned());
            write(config.slots(), entry.putArray("slots"));
            write(config.unusable(), entry.putArray("unusable"));
        });
    }

    private static void write(List<Slot> slots, ArrayNode json) {
        slots.forEach(slot ->
                json.addObject().put("profile", slot.profile().toString()).put("start", slot.start()));
    }

    /** Throws a JacksonException or an IllegalArgumentException for anything but this format. */
    static LayoutCheckpoint read(byte[] bytes) {
        JsonNode json = JsonMapper.shared().readTree(bytes);
        if (json.has("version") && json.get("version").intValue() != VERSION) {
            throw new IllegalArgumentException("its version is %s, not %d".formatted(json.get("version"), VERSION));
        }
        return new LayoutCheckpoint(
                text(json, "request"),
                json.required("handedOver").booleanValue(),
                // A change under way is one that the first release had accepted.
                json.has("version") ? json.path("predatesRelease").asBoolean(false) : !json.hasNonNull("change"),
                json.hasNonNull("applied") ? layout(json.get("applied")) : null,
                json.hasNonNull("change") ? change(json.get("change")) : null,
                json.hasNonNull("failure") ? failure(json.get("failure")) : null);
    }

    private static Change change(JsonNode json) {
        return new Change(
                layout(json.required("goal")),
                json.required("cards")
                        .valueStream()
                        .map(gpu -> PciAddress.parse(gpu.asString()))
                        .toList(),
                json.required("since").longValue(),
                configs(json.required("before")),
                text(json, "rebootFrom"));
    }

    private static Failure failure(JsonNode json) {
        return new Failure(layout(json.required("goal")), text(json, "message"));
    }

    private static ResolvedLayout layout(JsonNode json) {
        return new ResolvedLayout(text(json, "name"), text(json, "source"), configs(json.required("cards")));
    }

    private static Map<PciAddress, MigConfig> configs(JsonNode json) {
        return json.propertyStream()
                .collect(toMap(entry -> PciAddress.parse(entry.getKey()), entry -> config(entry.getValue())));
    }

    private static MigConfig config(JsonNode json) {
        return new MigConfig(
                json.required("partitioned").booleanValue(),
                slots(json.required("slots")),
                slots(json.required("unusable")));
    }

    private static List<Slot> slots(JsonNode json) {
        return json.valueStream()
                .map(slot -> new Slot(
                        ProfileName.of(text(slot, "profile")),
                        slot.required("start").intValue()))
                .toList();
    }

    private static String text(JsonNode json, String field) {
        return json.required(field).asString();
    }
}

package io.kerf.kube.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.kerf.api.config.SharingConfig;
import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.Strategy;
import io.kerf.kube.config.DeviceConfig.Kind;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads opaque configs strictly, for admission and for prepare alike: a misspelt limit must not pass as no limit. */
public final class DeviceConfigs {
    private static final String MAX_SHARE = "maxSharePercent";
    private static final String THREADS = "defaultActiveThreadPercentage";
    private static final String MEMORY = "defaultPinnedDeviceMemoryLimit";
    private static final String MEMORY_BY_DEVICE = "defaultPerDevicePinnedMemoryLimit";

    /** Twice what a valid config needs. */
    private static final int MAX_DEPTH = 8;

    /** The API server's own limit. */
    private static final int MAX_BYTES = 10 * 1024;

    private DeviceConfigs() {}

    /** Reads {@code opaque.parameters}, given as a JSON tree or as whatever the Kubernetes client made of it. */
    public static DeviceConfig read(@Nullable Object parameters) throws InvalidConfigException {
        JsonNode tree = tree(parameters);
        requireSmall(tree);
        Field config = new Field("", tree);
        config.allowOnly("apiVersion", "kind", "sharing");
        config.get("apiVersion").oneOf(List.of(DeviceConfig.API_VERSION));
        Kind kind = config.get("kind").oneOf(List.of(Kind.values()));
        if (kind == Kind.VFIO) {
            config.allowOnly("apiVersion", "kind");
        }
        Field sharing = config.get("sharing");
        return new DeviceConfig(kind, sharing.isAbsent() ? null : sharing(sharing, kind));
    }

    static JsonNode tree(@Nullable Object parameters) {
        return switch (parameters) {
            case null -> MissingNode.getInstance();
            case JsonNode node -> node;
            default -> JsonMapper.shared().valueToTree(parameters);
        };
    }

    /** Goes level by level: whatever recurses, printing included, must not meet a deep tree. */
    private static void requireSmall(JsonNode tree) throws InvalidConfigException {
        List<JsonNode> level = List.of(tree);
        for (int depth = 0; !level.isEmpty(); depth++) {
            if (depth > MAX_DEPTH) {
                throw new InvalidConfigException(
                        "the config is nested deeper than the limit of %d levels".formatted(MAX_DEPTH));
            }
            level = level.stream().flatMap(JsonNode::valueStream).toList();
        }
        int bytes = tree.toString().getBytes(UTF_8).length;
        if (bytes > MAX_BYTES) {
            throw new InvalidConfigException(
                    "the config has %d bytes, and the limit is %d".formatted(bytes, MAX_BYTES));
        }
    }

    /** The parameters that {@link #read} turns back into this config. */
    public static JsonNode write(DeviceConfig config) {
        ObjectNode parameters = JsonMapper.shared()
                .createObjectNode()
                .put("apiVersion", DeviceConfig.API_VERSION)
                .put("kind", config.kind().toString());
        if (config.sharing() == null) {
            return parameters;
        }
        ObjectNode sharing = parameters
                .putObject("sharing")
                .put("strategy", config.sharing().strategy().toString());
        switch (config.sharing()) {
            case SharingConfig.Mps mps -> {
                ObjectNode limits = sharing.putObject("mpsConfig")
                        .put(MAX_SHARE, mps.maxSharePercent())
                        .put(THREADS, mps.threadPercent())
                        .put(MEMORY, mps.memoryLimitMiB() == null ? null : mps.memoryLimitMiB() + "Mi");
                mps.memoryLimitMiBByDevice()
                        .forEach((device, limit) ->
                                limits.withObjectProperty(MEMORY_BY_DEVICE).put(device, limit + "Mi"));
                limits.removeNulls();
            }
            case SharingConfig.TimeSlicing timeSlicing -> {
                if (timeSlicing.interval() != null) {
                    sharing.putObject("timeSlicingConfig")
                            .put("interval", timeSlicing.interval().toString());
                }
            }
        }
        return parameters;
    }

    private static SharingConfig sharing(Field sharing, Kind kind) throws InvalidConfigException {
        // The time-slice interval is a setting of the whole GPU, so a partition has none.
        if (kind == Kind.MIG) {
            sharing.allowOnly("strategy", "mpsConfig");
        } else {
            sharing.allowOnly("strategy", "mpsConfig", "timeSlicingConfig");
        }
        Strategy strategy = sharing.get("strategy").oneOf(List.of(Strategy.values()));
        Field mps = sharing.get("mpsConfig");
        Field timeSlicing = sharing.get("timeSlicingConfig");
        Field other = strategy == Strategy.MPS ? timeSlicing : mps;
        if (!other.isAbsent()) {
            throw new InvalidConfigException("%s does not go with sharing.strategy %s: a device has one strategy"
                    .formatted(other.path(), strategy));
        }
        return switch (strategy) {
            case MPS -> mps(mps);
            case TIME_SLICING -> timeSlicing(timeSlicing);
        };
    }

    private static SharingConfig mps(Field mps) throws InvalidConfigException {
        mps.allowOnly(THREADS, MEMORY, MEMORY_BY_DEVICE, MAX_SHARE);
        Map<String, Long> byDevice = new HashMap<>();
        for (String device : mps.get(MEMORY_BY_DEVICE).keys()) {
            byDevice.put(device, mps.get(MEMORY_BY_DEVICE).get(device).mebibytes());
        }
        return new SharingConfig.Mps(
                mps.get(MAX_SHARE).isAbsent() ? null : mps.get(MAX_SHARE).percent(),
                mps.get(THREADS).isAbsent() ? null : mps.get(THREADS).percent(),
                mps.get(MEMORY).isAbsent() ? null : mps.get(MEMORY).mebibytes(),
                Map.copyOf(byDevice));
    }

    private static SharingConfig timeSlicing(Field timeSlicing) throws InvalidConfigException {
        timeSlicing.allowOnly("interval");
        Field interval = timeSlicing.get("interval");
        return new SharingConfig.TimeSlicing(interval.isAbsent() ? null : interval.oneOf(List.of(Interval.values())));
    }
}

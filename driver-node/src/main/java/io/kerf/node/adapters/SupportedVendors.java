package io.kerf.node.adapters;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.yaml.InvalidFileException;
import io.kerf.api.yaml.Yaml;
import io.kerf.contract.RemoteAdapter;
import io.kerf.contract.VendorEntry;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Makes adapters of the ConfigMap {@code gpu-supported-vendors}, as the kubelet mounts it: a file for each key. */
public final class SupportedVendors {
    private final Adapter builtIn;
    private final Path sockets;
    private final Duration callTimeout;

    /** Each adapter listens on {@code NAME/adapter.sock} in the folder of sockets. */
    public SupportedVendors(Adapter builtIn, Path sockets, Duration callTimeout) {
        this.builtIn = builtIn;
        this.sockets = sockets;
        this.callTimeout = callTimeout;
    }

    /**
     * One bad entry fails them all. To pass over it would delete that vendor's PhysicalGPUs, with their labels, whereas
     * a kerf-node that does not start leaves its predecessor serving.
     */
    public List<Adapter> read(Path directory) throws IOException {
        List<Adapter> adapters = new ArrayList<>();
        Set<String> names = new HashSet<>();
        for (Map.Entry<String, Path> entry : entries(directory).entrySet()) {
            Path file = entry.getValue();
            try {
                SupportedVendor supported = SupportedVendor.parse(entry.getKey(), text(file));
                String name = supported.entry().vendor().name();
                if (!names.add(name)) {
                    throw new IllegalArgumentException("another key has the name " + name);
                }
                adapters.add(adapter(supported));
            } catch (InvalidFileException | IllegalArgumentException e) {
                throw new IOException(
                        "gpu-supported-vendors, key %s: %s".formatted(file.getFileName(), e.getMessage()), e);
            }
        }
        return adapters;
    }

    /**
     * A key with a dot before it takes the place of the key without. The first release passes over such keys, and would
     * not start again during an upgrade if it found a field that it lacks. Names with two dots are the kubelet's own.
     */
    private static Map<String, Path> entries(Path directory) throws IOException {
        Map<String, Path> byVendorId = new TreeMap<>();
        try (Stream<Path> files = Files.list(directory)) {
            for (Path file : files.toList()) {
                String key = String.valueOf(file.getFileName());
                if (!key.startsWith(".")) {
                    byVendorId.putIfAbsent(key, file);
                } else if (!key.startsWith("..")) {
                    byVendorId.put(key.substring(1), file);
                }
            }
        }
        return byVendorId;
    }

    private static String text(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(Yaml.MAX_CHARACTERS + 1);
            if (bytes.length > Yaml.MAX_CHARACTERS) {
                throw new IllegalArgumentException("it is longer than %d bytes".formatted(Yaml.MAX_CHARACTERS));
            }
            return new String(bytes, UTF_8);
        }
    }

    private Adapter adapter(SupportedVendor supported) {
        VendorEntry entry = supported.entry();
        Vendor own = builtIn.vendor();
        if (!supported.builtIn()) {
            Path socket = sockets.resolve(entry.vendor().name()).resolve("adapter.sock");
            return new RemoteAdapter(
                    entry.vendor().pciId().equals(own.pciId()) ? withDefaults(entry) : entry, socket, callTimeout);
        }
        if (!entry.equals(new VendorEntry(
                new Vendor(own.name(), own.pciId(), List.of(), List.of(), Map.of()), null, null, null, false))) {
            throw new IllegalArgumentException(
                    "builtIn is only for %s, under the key %s, and with no other field but the name"
                            .formatted(own.name(), own.pciId()));
        }
        return builtIn;
    }

    /** What the built-in adapter knows of its vendor's own software holds wherever the adapter runs. */
    private VendorEntry withDefaults(VendorEntry entry) {
        return new VendorEntry(
                withRivalsOf(builtIn.vendor(), entry.vendor()),
                entry.layoutLabel(),
                entry.devicePlugin(),
                entry.containerRuntime() != null
                        ? entry.containerRuntime()
                        : builtIn.containerRuntime().orElse(null),
                entry.nodeLabels());
    }

    private static Vendor withRivalsOf(Vendor own, Vendor listed) {
        Map<String, String> marks = new HashMap<>(own.pauseMarks());
        marks.putAll(listed.pauseMarks());
        return new Vendor(
                listed.name(),
                listed.pciId(),
                union(own.rivalResources(), listed.rivalResources()),
                union(own.rivalDrivers(), listed.rivalDrivers()),
                Map.copyOf(marks),
                listed.pciFilter(),
                union(own.rivalImages(), listed.rivalImages()));
    }

    private static List<String> union(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).distinct().toList();
    }
}

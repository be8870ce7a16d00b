package io.kerf.adapter.amd;

import io.kerf.adapter.amd.SysfsFolder.Errno;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.PciAddress;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** Finds a GPU's nodes in KFD's topology. Only these can compute: the DRM nodes of unused partitions exist too. */
final class KfdTopology {
    private static final Pattern PROPERTY = Pattern.compile("^(\\w+) (\\d{1,20}) *$", Pattern.MULTILINE);
    private static final Duration PAUSE = Duration.ofMillis(200);
    private static final int MAX_READINGS = 25;

    private final SysfsFolder sys;
    private final SysfsFolder topology;
    private final Map<PciAddress, List<KfdNode>> settled = new ConcurrentHashMap<>();

    private record Reading(String generation, List<KfdNode> nodes) {}

    KfdTopology(SysfsFolder sys) {
        this.sys = sys;
        this.topology = sys.folder("class/kfd/kfd/topology");
    }

    /**
     * The GPU's nodes, by their index. The kernel removes and rebuilds the whole tree, many times, when any GPU changes
     * its mode. So another number of nodes than expected is believed only once the tree has stood still.
     */
    List<KfdNode> nodesOf(PciAddress gpu, int renderMinor, int expected) throws IOException, AdapterException {
        if (!sys.has("class/kfd/kfd")) {
            throw new AdapterException(Reason.DRIVER_UNAVAILABLE, "amdgpu has no KFD, so no GPU can compute");
        }
        Reading previous = null;
        for (int count = 0; count < MAX_READINGS; count++) {
            var reading = new Reading(topology.read("generation_id").orElse(""), read(gpu, renderMinor));
            if (reading.nodes().size() == expected
                    || reading.nodes().equals(settled.get(gpu))
                    || reading.equals(previous)) {
                settled.put(gpu, reading.nodes());
                return reading.nodes();
            }
            previous = reading;
            pause();
        }
        throw new AdapterException(Reason.BUSY, "KFD's topology keeps changing");
    }

    private static void pause() throws AdapterException {
        try {
            Thread.sleep(PAUSE);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AdapterException(Reason.BUSY, "interrupted while KFD's topology changed", e);
        }
    }

    private List<KfdNode> read(PciAddress gpu, int renderMinor) throws IOException, AdapterException {
        SortedMap<Integer, KfdNode> nodes = new TreeMap<>();
        boolean denied = false;
        for (String name : topology.folder("nodes").names()) {
            SysfsFolder folder = topology.folder("nodes/" + name);
            try {
                Map<String, Long> properties = properties(folder, "properties");
                if (belongs(properties, gpu, renderMinor)) {
                    KfdNode node = node(folder, properties, gpu);
                    nodes.put(node.index(), node);
                }
            } catch (IOException e) {
                if (!Errno.EPERM.caused(e)) {
                    throw e;
                }
                denied = true;
            }
        }
        if (denied && nodes.isEmpty()) {
            throw new AdapterException(
                    Reason.DRIVER_UNAVAILABLE,
                    "KFD shows a GPU only to a process that may open its render node; run this container privileged");
        }
        return List.copyOf(nodes.values());
    }

    /** A partition has its number where the PCI function would be. It differs from another function in being no PCI device. */
    private boolean belongs(Map<String, Long> node, PciAddress gpu, int renderMinor) {
        long minor = node.getOrDefault("drm_render_minor", 0L);
        return node.getOrDefault("simd_count", 0L) > 0
                && minor > 0
                && node.getOrDefault("domain", 0L).intValue() == gpu.domain()
                && (node.getOrDefault("location_id", 0L) & 0xFFF8) == ((gpu.bus() << 8) | (gpu.device() << 3))
                && (minor == renderMinor || !sys.has("class/drm/renderD%d/device/vendor".formatted(minor)));
    }

    private static KfdNode node(SysfsFolder folder, Map<String, Long> node, PciAddress gpu) throws IOException {
        long location = node.getOrDefault("location_id", 0L);
        int simdsPerComputeUnit = Math.max(1, small(node, "simd_per_cu"));
        return new KfdNode(
                // Some drivers number partitions in the top four bits instead.
                (int) ((location >>> 28) | (location & 7 & ~gpu.function())),
                small(node, "drm_render_minor"),
                folder.tryNumber("gpu_id").orElse(0L),
                Math.max(1, small(node, "num_xcc")),
                small(node, "simd_count") / simdsPerComputeUnit,
                simdsPerComputeUnit,
                properties(folder, "mem_banks/0/properties").getOrDefault("size_in_bytes", 0L),
                small(node, "gfx_target_version"),
                node.getOrDefault("unique_id", 0L),
                node.getOrDefault("hive_id", 0L));
    }

    private static int small(Map<String, Long> properties, String key) {
        return properties.getOrDefault(key, 0L).intValue();
    }

    private static Map<String, Long> properties(SysfsFolder folder, String file) throws IOException {
        Map<String, Long> properties = new HashMap<>();
        try {
            PROPERTY.matcher(folder.read(file).orElse(""))
                    .results()
                    .forEach(line -> properties.put(line.group(1), Long.parseUnsignedLong(line.group(2))));
        } catch (NumberFormatException e) {
            throw new IOException(folder.path().resolve(file) + " holds a number of more than 64 bits", e);
        }
        return properties;
    }
}

package io.kerf.adapter.amd;

import static io.kerf.adapter.amd.ComputePartitionMode.SPX;
import static java.util.stream.Collectors.joining;

import io.kerf.adapter.amd.SysfsFolder.Errno;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName;
import io.kerf.cdi.ContainerEdits.DeviceNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads GPUs from amdgpu's files, and sets their compute partition mode. It opens no device, which would block that. */
final class AmdgpuDriver {
    static final String AVAILABLE_MODES = "available_compute_partition";
    static final String MEMORY_MODE = "current_memory_partition";

    private static final String MODE = "current_compute_partition";
    private static final String RENDER = "renderD";
    private static final Pattern DRM_NODE = Pattern.compile("(card|renderD)\\d{1,7}");
    private static final Pattern NUMBERS = Pattern.compile("(\\d{1,4}):(\\d{1,7})");
    private static final int MAX_TEXT = 64;

    private final SysfsFolder sys;
    private final SysfsFolder bound;
    private final KfdTopology topology;

    AmdgpuDriver(SysfsFolder sys) {
        this.sys = sys;
        this.bound = sys.folder("bus/pci/drivers/amdgpu");
        this.topology = new KfdTopology(sys);
    }

    static AdapterException resetting() {
        return new AdapterException(Reason.BUSY, "amdgpu is resetting it");
    }

    /** The GPU's folder, if amdgpu has the GPU. */
    SysfsFolder folder(PciAddress gpu) throws AdapterException {
        if (!bound.has(gpu.toString())) {
            throw new AdapterException(
                    Reason.DRIVER_UNAVAILABLE,
                    sys.has("bus/pci/drivers/amdgpu")
                            ? "amdgpu is not bound to it; see the kernel's log"
                            : "amdgpu is not loaded; install AMD's driver");
        }
        return bound.folder(gpu.toString());
    }

    /** Its place among all of amdgpu's devices, in the order of their addresses. */
    int index(PciAddress gpu) throws IOException {
        return bound.names().stream()
                .filter(name -> name.contains(":"))
                .toList()
                .indexOf(gpu.toString());
    }

    /** Both are empty where the module has none, as the version of the one that comes with the kernel. */
    String version() {
        return text(sys.folder("module/amdgpu"), "version").orElse("");
    }

    String sourceVersion() {
        return text(sys.folder("module/amdgpu"), "srcversion").orElse("");
    }

    AmdGpu read(PciAddress address) throws IOException, AdapterException {
        SysfsFolder folder = folder(address);
        Optional<String> uniqueId = readOutsideReset(folder, "unique_id").filter(id -> id.matches("\\p{XDigit}{16}"));
        ComputePartitionMode mode = mode(folder);
        List<ComputePartitionMode> available = Stream.of(
                        readOutsideReset(folder, AVAILABLE_MODES).orElse("").split(",", -1))
                .flatMap(name -> ComputePartitionMode.parse(name).stream())
                .toList();
        InstinctModel model = InstinctModel.of(folder.read("device").orElse("").replace("0x", ""));
        List<KfdNode> nodes = topology.nodesOf(address, renderMinor(folder), mode.partitions(model.dies()));
        if (nodes.isEmpty()) {
            throw new AdapterException(Reason.CARD_LOST, "KFD's topology does not list it; see the kernel's log");
        }
        long kfdId = nodes.getFirst().uniqueId();
        var gpu = new AmdGpu(
                address,
                "GPU-" + uniqueId.orElse(kfdId == 0 ? address.dashed() : "%016x".formatted(kfdId)),
                text(folder, "product_name").orElse(model.name()),
                model,
                // A guest may be told the host's mode, though it has only one of the partitions.
                available.isEmpty() && nodes.size() == 1 ? SPX : mode,
                available,
                folder.tryNumber("mem_info_vram_total").orElse(0L),
                nodes);
        if (mode(folder) != mode || !gpu.isConsistent()) {
            throw new AdapterException(Reason.BUSY, "KFD's topology does not match its mode " + mode + " yet");
        }
        if (gpu.memoryBytes() == 0) {
            throw new IOException("neither mem_info_vram_total nor KFD's topology tells its memory");
        }
        return gpu;
    }

    void switchMode(PciAddress address, @Nullable ProfileName profile) throws IOException, AdapterException {
        AmdGpu gpu = read(address);
        ComputePartitionMode wanted = gpu.modeOf(profile)
                .orElseThrow(() -> new AdapterException(Reason.UNSUPPORTED, "it has no partitions of " + profile));
        if (wanted == gpu.mode()) {
            return;
        }
        SysfsFolder folder = folder(address);
        if (!gpu.available().contains(wanted)) {
            String others = gpu.available().stream().map(Enum::name).collect(joining(", "));
            throw refusal(folder, wanted, others.isEmpty() ? "" : "; it offers " + others);
        }
        try {
            folder.write(MODE, wanted.name());
        } catch (IOException e) {
            if (Errno.EPERM.caused(e)) {
                throw resetting();
            } else if (Errno.EINVAL.caused(e)) {
                throw refusal(folder, wanted, "");
            } else if (Errno.EBUSY.caused(e)) {
                throw new AdapterException(
                        Reason.BUSY,
                        "a process has /dev/kfd open; a monitor counts, and for older drivers so does work on another GPU");
            }
            throw e;
        }
        ComputePartitionMode reached = read(address).mode();
        if (reached != wanted) {
            throw new IOException("amdgpu accepted %s, but the GPU is in %s".formatted(wanted, reached));
        }
    }

    private static AdapterException refusal(SysfsFolder gpu, ComputePartitionMode mode, String more) {
        String memory = text(gpu, MEMORY_MODE)
                .map(name -> " in the memory partition mode " + name)
                .orElse("");
        return new AdapterException(Reason.UNSUPPORTED, "amdgpu does not allow %s%s%s".formatted(mode, memory, more));
    }

    /** The node through which every program reaches KFD. Its major is chosen when the driver is loaded. */
    DeviceNode kfdNode() throws IOException, AdapterException {
        if (!sys.has("class/kfd/kfd")) {
            throw new AdapterException(Reason.DRIVER_UNAVAILABLE, "amdgpu is not loaded, or has no KFD");
        }
        return deviceNode("/dev/kfd", sys.folder("class/kfd/kfd"));
    }

    /** The primary and the render node. A partition's are those of a platform device, but the first has the GPU's. */
    List<DeviceNode> drmNodes(KfdNode node) throws IOException {
        SysfsFolder drm = sys.folder("class/drm/%s%d/device/drm".formatted(RENDER, node.renderMinor()));
        if (!drm.has(RENDER + node.renderMinor())) {
            throw new IOException("%s has no %s%d".formatted(drm.path(), RENDER, node.renderMinor()));
        }
        List<DeviceNode> nodes = new ArrayList<>();
        for (String name : drm.names()) {
            if (DRM_NODE.matcher(name).matches()) {
                nodes.add(deviceNode("/dev/dri/" + name, drm.folder(name)));
            }
        }
        return nodes;
    }

    private static DeviceNode deviceNode(String path, SysfsFolder folder) throws IOException {
        Matcher numbers = NUMBERS.matcher(folder.read("dev").orElse(""));
        if (!numbers.matches()) {
            throw new IOException(folder.path().resolve("dev") + " holds no device number");
        }
        return new DeviceNode(path, Integer.parseInt(numbers.group(1)), Integer.parseInt(numbers.group(2)));
    }

    private static int renderMinor(SysfsFolder gpu) throws IOException, AdapterException {
        return gpu.folder("drm").names().stream()
                .filter(name ->
                        name.startsWith(RENDER) && DRM_NODE.matcher(name).matches())
                .map(name -> Integer.parseInt(name.substring(RENDER.length())))
                .findFirst()
                .orElseThrow(() -> new AdapterException(Reason.DRIVER_UNAVAILABLE, "it has no render node yet"));
    }

    private static ComputePartitionMode mode(SysfsFolder gpu) throws IOException, AdapterException {
        String name = readOutsideReset(gpu, MODE).orElse(SPX.name());
        Optional<ComputePartitionMode> mode = ComputePartitionMode.parse(name);
        if (mode.isEmpty() && gpu.has(AVAILABLE_MODES)) {
            throw new IOException("its %s is %s".formatted(MODE, name));
        }
        return mode.orElse(SPX);
    }

    private static Optional<String> readOutsideReset(SysfsFolder gpu, String file)
            throws IOException, AdapterException {
        try {
            return gpu.read(file);
        } catch (IOException e) {
            if (Errno.EPERM.caused(e) || Errno.EBUSY.caused(e)) {
                throw resetting();
            }
            throw new IOException("%s: %s".formatted(file, e.getMessage()), e);
        }
    }

    /** Words for people, cut to what the contract carries. */
    static Optional<String> text(SysfsFolder folder, String file) {
        return folder.tryRead(file)
                .map(text -> text.replaceAll("[^ -~]", "").strip())
                .filter(text -> !text.isEmpty())
                .map(text -> text.substring(0, Math.min(text.length(), MAX_TEXT)));
    }
}

package io.kerf.adapter.nvidia;

import io.kerf.api.device.PciAddress;
import io.kerf.cdi.ContainerEdits.DeviceNode;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The driver's device nodes, numbered from the kernel's own tables. The host's {@code /dev} is no guide: its nodes appear
 * only once some program has needed them.
 */
final class DeviceNodes {
    static final String NO_UVM = "the nvidia-uvm kernel module, which CUDA needs, is not loaded;"
            + " kerf-node runs \"modprobe nvidia-uvm\" by itself, and the PhysicalGPU's DriverReady tells if that fails";

    private static final String UVM = "nvidia-uvm";
    private static final int CONTROL_MINOR = 255;
    private static final int MODESET_MINOR = 254;
    private static final int UVM_MINOR = 0;
    private static final int UVM_TOOLS_MINOR = 1;
    private static final Pattern NUMBER = Pattern.compile("\\d{1,9}");
    private static final Pattern NUMBERS = Pattern.compile("(\\d+):(\\d+)\\s*");

    private final HostPaths paths;

    DeviceNodes(HostPaths paths) {
        this.paths = paths;
    }

    /** What every user of any GPU needs. */
    List<DeviceNode> common() throws IOException {
        String devices = proc("devices");
        int major = gpuMajor(devices);
        int uvm = major(devices, UVM).orElseThrow(() -> new FileNotFoundException(NO_UVM));
        return List.of(
                new DeviceNode("/dev/nvidiactl", major, CONTROL_MINOR),
                new DeviceNode("/dev/nvidia-modeset", major, MODESET_MINOR),
                new DeviceNode("/dev/nvidia-uvm", uvm, UVM_MINOR),
                new DeviceNode("/dev/nvidia-uvm-tools", uvm, UVM_TOOLS_MINOR));
    }

    boolean hasUvm() throws IOException {
        return major(proc("devices"), UVM).isPresent();
    }

    DeviceNode wholeGpu(int gpuMinor) throws IOException {
        return gpu(proc("devices"), gpuMinor);
    }

    /** None unless nvidia-drm is loaded. The names by path are nodes too, since a link would need a hook. */
    List<DeviceNode> graphics(PciAddress address) throws IOException {
        List<DeviceNode> nodes = new ArrayList<>();
        Path drm = paths.sysRoot().resolve("bus/pci/devices/" + address + "/drm");
        for (String name : paths.host().list(drm)) {
            Matcher numbers = NUMBERS.matcher(
                    paths.host().read(drm.resolve(name).resolve("dev")).orElse(""));
            if (numbers.matches()) {
                String byPath = "by-path/pci-%s-%s".formatted(address, name.startsWith("render") ? "render" : "card");
                for (String path : List.of(name, byPath)) {
                    nodes.add(new DeviceNode(
                            "/dev/dri/" + path,
                            Integer.parseInt(numbers.group(1)),
                            Integer.parseInt(numbers.group(2))));
                }
            }
        }
        return nodes;
    }

    /** The GPU, and the two capabilities that open one partition of it. */
    List<DeviceNode> partition(int gpuMinor, int gpuInstanceId, int computeInstanceId) throws IOException {
        String devices = proc("devices");
        int major = major(devices, "nvidia-caps").orElseThrow(() -> unlisted("nvidia-caps", "devices"));
        String table = "driver/nvidia-caps/mig-minors";
        String minors = proc(table);
        String gpuInstance = "gpu%d/gi%d".formatted(gpuMinor, gpuInstanceId);
        List<DeviceNode> nodes = new ArrayList<>(List.of(gpu(devices, gpuMinor)));
        for (String capability :
                List.of(gpuInstance + "/access", gpuInstance + "/ci" + computeInstanceId + "/access")) {
            int minor = minor(minors, capability).orElseThrow(() -> unlisted(capability, table));
            nodes.add(new DeviceNode("/dev/nvidia-caps/nvidia-cap" + minor, major, minor));
        }
        return nodes;
    }

    private DeviceNode gpu(String devices, int minor) throws IOException {
        return new DeviceNode("/dev/nvidia" + minor, gpuMajor(devices), minor);
    }

    /** Older drivers register as nvidia-frontend. */
    private int gpuMajor(String devices) throws IOException {
        return major(devices, "nvidia")
                .or(() -> major(devices, "nvidia-frontend"))
                .orElseThrow(() -> unlisted("nvidia", "devices"));
    }

    /** Each line has a number and a name. */
    private static Optional<Integer> major(String devices, String name) {
        int end = devices.indexOf(" " + name + "\n");
        int blockDevices = devices.indexOf("Block devices:");
        return end < 0 || (0 <= blockDevices && blockDevices < end)
                ? Optional.empty()
                : number(devices.substring(devices.lastIndexOf('\n', end) + 1, end));
    }

    /** Each line has a name and a number. There are 4,000, which a regular expression takes milliseconds over. */
    private static Optional<Integer> minor(String minors, String capability) {
        int line = minors.indexOf("\n" + capability + " ");
        int start = line + capability.length() + 1;
        return line < 0 ? Optional.empty() : number(minors.substring(start, minors.indexOf('\n', start)));
    }

    private static Optional<Integer> number(String text) {
        return Optional.of(text.strip()).filter(NUMBER.asMatchPredicate()).map(Integer::valueOf);
    }

    /** With a line break before and after every line. */
    private String proc(String name) throws IOException {
        Path file = paths.procRoot().resolve(name);
        return paths.host()
                .read(file)
                .map(text -> "\n" + text + "\n")
                .orElseThrow(() -> new FileNotFoundException("the host has no " + file));
    }

    private FileNotFoundException unlisted(String entry, String table) {
        return new FileNotFoundException(
                "%s does not list %s".formatted(paths.procRoot().resolve(table), entry));
    }
}

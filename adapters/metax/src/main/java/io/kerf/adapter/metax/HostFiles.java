package io.kerf.adapter.metax;

import io.kerf.api.device.PciAddress;
import io.kerf.api.host.Root;
import io.kerf.cdi.ContainerEdits.DeviceNode;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds MetaX's library and device nodes on the host. */
final class HostFiles {
    private static final String LIBRARY = "libmxsml.so";
    private static final List<Path> LIBRARY_FOLDERS =
            List.of(Path.of("opt/mxdriver/lib"), Path.of("opt/maca/lib"), Path.of("opt/mxn100/lib"));
    private static final Pattern DRM_NODE = Pattern.compile("(card|renderD)\\d+");
    private static final Pattern NUMBERS = Pattern.compile("(\\d{1,4}):(\\d{1,7})\\s*");
    private static final int FILE_TYPE = 0xF000;
    private static final int CHARACTER_DEVICE = 0x2000;

    private final Root host;
    private final Path driverRoot;
    private final Path sysRoot;

    HostFiles(Path hostRoot, Path driverRoot, Path sysRoot) {
        this.host = Root.ofHost(hostRoot);
        this.driverRoot = driverRoot;
        this.sysRoot = sysRoot;
    }

    Path library() throws IOException {
        for (Root root : roots()) {
            Optional<Root.Entry> library = root.firstFile(LIBRARY_FOLDERS, LIBRARY);
            if (library.isPresent()) {
                return library.get().local();
            }
        }
        throw new FileNotFoundException(
                "%s is in none of %s under %s; install MetaX's driver".formatted(LIBRARY, LIBRARY_FOLDERS, driverRoot));
    }

    /** The GPU's primary and render node. Their numbers follow neither from each other nor from the device id. */
    List<DeviceNode> drmNodes(PciAddress gpu) throws IOException {
        Path folder = sysRoot.resolve("bus/pci/devices/%s/drm".formatted(gpu));
        List<DeviceNode> nodes = new ArrayList<>();
        for (String name : host.list(folder)) {
            if (DRM_NODE.matcher(name).matches()) {
                Path file = folder.resolve(name).resolve("dev");
                Matcher numbers = NUMBERS.matcher(host.read(file).orElse(""));
                if (!numbers.matches()) {
                    throw new IOException(file + " holds no device number");
                }
                nodes.add(new DeviceNode(
                        "/dev/dri/" + name, Integer.parseInt(numbers.group(1)), Integer.parseInt(numbers.group(2))));
            }
        }
        if (nodes.stream().noneMatch(HostFiles::isRenderNode)) {
            throw new FileNotFoundException(
                    "it has no render node in %s; another kernel driver, or none, may be bound to it"
                            .formatted(folder));
        }
        return nodes;
    }

    static boolean isRenderNode(DeviceNode node) {
        return node.path().startsWith("/dev/dri/renderD");
    }

    /** The node through which every program reaches the driver. */
    DeviceNode controlNode() throws IOException {
        return node("mxcd");
    }

    DeviceNode sgpuNode(int minor) throws IOException {
        return node("sgpu%03d".formatted(minor));
    }

    /** The driver takes its majors at random, so they are read from the node itself. */
    private DeviceNode node(String name) throws IOException {
        for (Root root : roots()) {
            Path file = root.find(Path.of("dev", name)).map(Root.Entry::local).orElse(null);
            if (file != null && ((int) Files.getAttribute(file, "unix:mode") & FILE_TYPE) == CHARACTER_DEVICE) {
                // Linux puts 12 bits of major between the low 8 and the high 12 bits of minor.
                long number = (long) Files.getAttribute(file, "unix:rdev");
                return new DeviceNode("/dev/" + name, (int) ((number >> 8) & 0xFFF), (int)
                        ((number & 0xFF) | ((number >> 12) & 0xFFF00)));
            }
        }
        throw new FileNotFoundException("the host has no device /dev/" + name);
    }

    /** The host itself comes second, for a node on which the driver root is another vendor's container. */
    private List<Root> roots() throws IOException {
        return host.folder(driverRoot).map(top -> List.of(new Root(top), host)).orElse(List.of(host));
    }
}

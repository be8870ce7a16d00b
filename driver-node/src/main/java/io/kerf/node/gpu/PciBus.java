package io.kerf.node.gpu;

import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The GPUs of some vendors as sysfs shows them, with or without a driver. */
public final class PciBus {
    private static final Pattern ROOT_COMPLEX = Pattern.compile("pci\\p{XDigit}{4,}:\\p{XDigit}{2}");

    private final Path sys;
    private final Path devices;
    private final List<Vendor> vendors;
    private volatile List<PciInfo> lastScan = List.of();

    public PciBus(Path sys, List<Vendor> vendors) {
        this.sys = sys;
        this.devices = sys.resolve("bus/pci/devices");
        this.vendors = List.copyOf(vendors);
    }

    /** The GPUs in address order. Fails rather than leave out one that cannot be read. */
    public List<PciInfo> scan() throws IOException {
        if (!Files.isDirectory(sys.resolve("bus"))) {
            throw new IOException(sys + " is not a sysfs: check --host-root and --sys-root");
        }
        if (Files.notExists(devices)) {
            lastScan = List.of();
            return lastScan;
        }
        List<PciInfo> gpus = new ArrayList<>();
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(devices)) {
            for (Path entry : entries) {
                read(entry).ifPresent(gpus::add);
            }
        }
        gpus.sort(Comparator.comparing(PciInfo::address));
        lastScan = List.copyOf(gpus);
        return lastScan;
    }

    /** As the inventory last found them. It looks again only if that was none, which may be for want of a scan. */
    public List<PciInfo> latest() throws IOException {
        List<PciInfo> found = lastScan;
        return found.isEmpty() ? scan() : found;
    }

    /** True only if the bus can be seen and the GPU is not on it. */
    public boolean lacks(PciAddress gpu) {
        return Files.isDirectory(devices) && Files.notExists(devices.resolve(gpu.toString()));
    }

    /** The subsystem's device id followed by its vendor id; empty where the machine does not say. */
    public String subsystemOf(PciAddress gpu) {
        try {
            Path device = devices.resolve(gpu.toString());
            return id(device, "subsystem_device") + id(device, "subsystem_vendor");
        } catch (NoSuchFileException unknown) {
            return "";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Optional<String> vendorIdOf(PciAddress gpu) {
        for (PciInfo pci : lastScan) {
            if (pci.address().equals(gpu)) {
                return Optional.of(pci.vendorID());
            }
        }
        try {
            return Optional.of(id(devices.resolve(gpu.toString()), "vendor"));
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    private Optional<PciInfo> read(Path device) throws IOException {
        try {
            String vendorId = id(device, "vendor");
            Optional<Vendor> vendor = vendors.stream()
                    .filter(each -> each.pciId().equals(vendorId))
                    .findFirst();
            if (vendor.isEmpty()) {
                return Optional.empty();
            }
            String classCode = id(device, "class");
            String deviceId = id(device, "device");
            // An SR-IOV virtual function has the class of its GPU, but is only a part of it.
            if (!vendor.get().pciFilter().matches(deviceId, classCode) || Files.exists(device.resolve("physfn"))) {
                return Optional.empty();
            }
            return Optional.of(new PciInfo(
                    PciAddress.parse(String.valueOf(device.getFileName())),
                    classCode.substring(0, Math.min(4, classCode.length())),
                    vendorId,
                    deviceId,
                    numaNode(device),
                    pcieRoot(device)));
        } catch (IOException e) {
            if (Files.notExists(device)) {
                return Optional.empty();
            }
            throw new IOException("cannot read the PCI device %s: %s".formatted(device, e), e);
        }
    }

    private static String id(Path device, String file) throws IOException {
        String text = Files.readString(device.resolve(file)).strip();
        return text.startsWith("0x") ? text.substring(2) : text;
    }

    private static int numaNode(Path device) throws IOException {
        try {
            return Integer.parseInt(
                    Files.readString(device.resolve("numa_node")).strip());
        } catch (NoSuchFileException | NumberFormatException withoutNuma) {
            return -1;
        }
    }

    private static String pcieRoot(Path device) throws IOException {
        for (Path part : device.toRealPath()) {
            if (ROOT_COMPLEX.matcher(part.toString()).matches()) {
                return part.toString();
            }
        }
        return "";
    }
}

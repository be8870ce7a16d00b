package com.example.fictus;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.cdi.ContainerEdits;
import io.kerf.cdi.ContainerEdits.DeviceNode;
import io.kerf.contract.AdapterServer;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The least that an adapter can be. A Fictus GPU is used whole, through the render node of its DRM driver. */
public final class FictusAdapter implements Adapter {
    private static final Vendor VENDOR = new Vendor("fictus", "f1c7", List.of(), List.of(), Map.of());

    /** Fictus makes one model, with no partitions and no shares. A real adapter asks its vendor's library. */
    private static final Capabilities MODEL =
            new Capabilities("Fictus One", "One", "Vulkan", null, 16384, null, List.of(), 0);

    private final Path sys;

    FictusAdapter(Path sys) {
        this.sys = sys;
    }

    public static void main(String[] args) throws InterruptedException {
        AdapterServer.run(host -> new FictusAdapter(host.local(host.sysRoot())));
    }

    @Override
    public Vendor vendor() {
        return VENDOR;
    }

    /** The GPU has no serial number, so its address stands in for one. */
    @Override
    public Card inspect(PciAddress card) throws AdapterException {
        renderNode(card);
        return new Card("FICTUS-" + card.dashed(), "", MODEL, "", false, null, List.of());
    }

    @Override
    public ContainerEdits deviceEdits(DeviceId device) throws AdapterException {
        if (device.slot() != null) {
            throw new AdapterException(Reason.UNSUPPORTED, "GPU %s has no partitions".formatted(device.card()));
        }
        return new ContainerEdits(List.of(), List.of(renderNode(device.card())), List.of(), List.of());
    }

    /** Minor numbers change with a reboot, so they are read every time. */
    private DeviceNode renderNode(PciAddress card) throws AdapterException {
        Path drm = sys.resolve("bus/pci/devices").resolve(card.toString()).resolve("drm");
        if (Files.isDirectory(drm)) {
            try (DirectoryStream<Path> nodes = Files.newDirectoryStream(drm, "renderD*")) {
                for (Path node : nodes) {
                    String[] numbers =
                            Files.readString(node.resolve("dev")).strip().split(":", 2);
                    return new DeviceNode(
                            "/dev/dri/" + node.getFileName(),
                            Integer.parseInt(numbers[0]),
                            Integer.parseInt(numbers[1]));
                }
            } catch (IOException e) {
                throw new AdapterException(Reason.FAILED, "cannot read the nodes of %s: %s".formatted(card, e), e);
            }
        }
        throw new AdapterException(Reason.DRIVER_UNAVAILABLE, "the Fictus driver does not have the GPU " + card);
    }
}

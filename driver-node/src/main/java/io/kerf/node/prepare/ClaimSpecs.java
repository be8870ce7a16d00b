package io.kerf.node.prepare;

import static java.util.Objects.requireNonNull;

import io.kerf.api.Names;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.ShareLimits;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.device.Slot;
import io.kerf.cdi.ContainerEdits;
import io.kerf.cdi.Kind;
import io.kerf.cdi.Spec;
import io.kerf.cdi.SpecDirectory;
import io.kerf.node.hardware.LockedCard;
import io.kerf.node.hardware.LockedCards;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.ClaimRef;
import io.kerf.node.records.Hold;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One CDI file per claim. */
public final class ClaimSpecs {
    private static final Kind KIND = new Kind(Names.DRIVER, "claim");

    private final SpecDirectory directory;
    private final DeviceMetadata metadata;
    private final CharDevices charDevices;

    /**
     * @param metadataDirectory takes the files that specs mount, and has the same path here and on the host
     * @param dev the host's {@code /dev}, as this process sees it
     */
    public ClaimSpecs(Path directory, Path metadataDirectory, Path dev) {
        this.charDevices = new CharDevices(dev);
        this.metadata = new DeviceMetadata(metadataDirectory);
        this.directory = new SpecDirectory(directory, KIND);
    }

    /** Always asks the adapter afresh: minor numbers and library versions change with a reboot. */
    List<PreparedDevice> write(Allocation allocation, LockedCards cards, Map<PciAddress, ContainerEdits> vfioNodes)
            throws ClaimException, AdapterException, IOException {
        Map<String, Spec.Device> devices = new LinkedHashMap<>();
        List<PreparedDevice> prepared = new ArrayList<>();
        Map<Vendor, ContainerEdits> drivers = driverEdits(allocation, cards);
        // Common edits reach every container of the claim, so they will do only while all need the same.
        boolean uniform = drivers.size() == 1 && vfioNodes.isEmpty();
        ContainerEdits common = uniform ? drivers.values().iterator().next() : ContainerEdits.NONE;
        for (Grant grant : allocation.grants()) {
            String name = name(allocation.claim(), grant, prepared.size());
            if (grant.passthrough()) {
                ContainerEdits nodes =
                        requireNonNull(vfioNodes.get(grant.hardware().card()));
                devices.put(name, new Spec.Device(name, nodes.plus(metadata.write(allocation, grant.request()))));
            } else if (!devices.containsKey(name)) {
                LockedCard card = cards.get(grant.hardware().card());
                ContainerEdits driver = uniform ? ContainerEdits.NONE : requireNonNull(drivers.get(card.vendor()));
                ContainerEdits own = edits(allocation.claim(), grant, prepared.size(), card);
                devices.put(name, new Spec.Device(name, own.plus(driver)));
            }
            prepared.add(new PreparedDevice(
                    grant.request(), allocation.pool(), grant.device(), grant.shareId(), KIND.qualify(name)));
        }
        charDevices.add(common.deviceNodes());
        devices.values().forEach(device -> charDevices.add(device.edits().deviceNodes()));
        directory.write(allocation.claim().uid(), new Spec(KIND, List.copyOf(devices.values()), common));
        return prepared;
    }

    private static Map<Vendor, ContainerEdits> driverEdits(Allocation allocation, LockedCards cards)
            throws AdapterException {
        Map<Vendor, ContainerEdits> edits = new HashMap<>();
        for (PciAddress address : allocation.cards()) {
            LockedCard card = cards.get(address);
            if (!edits.containsKey(card.vendor()) && !allocation.passedThrough().contains(address)) {
                edits.put(card.vendor(), card.driverEdits());
            }
        }
        return edits;
    }

    private static ContainerEdits edits(ClaimRef claim, Grant grant, int position, LockedCard card)
            throws AdapterException {
        ContainerEdits edits = card.deviceEdits(grant.hardware());
        Share share = grant.share();
        if (share == null) {
            return edits;
        }
        ShareLimits limits = limits(share, grant.hardware(), card.inspect());
        return edits.plus(card.openShare(grant.device(), claim.uid(), position, limits));
    }

    /** A partition also answers to its GPU's UUID, since one that is cut on demand has none to write in a config. */
    private static ShareLimits limits(Share share, DeviceId device, Card card) {
        Slot slot = device.slot();
        if (slot == null) {
            return share.limits(card.capabilities().memoryMiB(), List.of(card.uuid()));
        }
        long memoryMiB = card.capabilities().profiles().stream()
                .filter(profile -> profile.name().equals(slot.profile()))
                .mapToLong(Profile::memoryMiB)
                .findFirst()
                .orElseThrow();
        Stream<String> own = card.partitions().stream()
                .filter(partition -> partition.slot().equals(slot))
                .flatMap(partition -> Stream.ofNullable(partition.uuid()));
        return share.limits(
                memoryMiB, Stream.concat(Stream.of(card.uuid()), own).toList());
    }

    public void remove(String uid) throws IOException {
        directory.remove(uid);
        metadata.remove(uid);
    }

    public boolean has(String uid) {
        return directory.has(uid);
    }

    public List<String> uids() throws IOException {
        return directory.ids().stream().filter(ClaimRef::isValidUid).toList();
    }

    /**
     * A stand-in for a record that cannot be read: it holds the devices that the claim's spec names, and says that Kerf
     * changed nothing.
     */
    ClaimRecord presume(ClaimRef claim) throws IOException {
        Pattern tail = Pattern.compile("((?<=-mps|-ts)-[0-9]+)?-" + Pattern.quote(claim.uid()) + "$");
        List<Hold> holds = directory.deviceNames(claim.uid()).stream()
                .flatMap(name -> DeviceName.parse(tail.matcher(name).replaceFirst("")).stream())
                .distinct()
                .map(device -> new Hold(device, false, device.hardware().slot() != null, 0, 0, null))
                .toList();
        return new ClaimRecord(claim, List.of(), holds, ClaimRecord.Phase.PREPARED);
    }

    public static String cdiId(Allocation lease) {
        return KIND.qualify(name(lease.claim(), lease.grants().getFirst(), 0));
    }

    /**
     * Runtimes cache specs by name, so the UID keeps the next claim on a device from getting this one's. The position
     * tells one claim's shares of a device apart.
     */
    private static String name(ClaimRef claim, Grant grant, int position) {
        return grant.device() + (grant.share() == null ? "" : "-" + position) + "-" + claim.uid();
    }
}

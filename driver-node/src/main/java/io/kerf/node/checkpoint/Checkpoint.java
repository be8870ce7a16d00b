package io.kerf.node.checkpoint;

import static java.util.Objects.requireNonNull;

import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Strategy;
import io.kerf.api.state.Capacity;
import io.kerf.api.state.Owner;
import io.kerf.api.state.Tenant;
import io.kerf.api.state.Usage;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What the node does, or is about to do, for one claim, or for one device of the device plugin. It states intent: only the hardware says what exists.
 *
 * @param pods the UIDs of the pods that the claim was last seen reserved for
 * @param devices none for devices with admin access
 */
public record Checkpoint(Owner owner, List<String> pods, List<PreparedDevice> devices, Phase phase) {
    public enum Phase {
        /** The kubelet has given an MPS replica to a container that may not start yet. Nothing is set up for it. */
        WAITING,
        PREPARED,
        /** The claim is gone, and what it held waits for its GPU to answer, or for room on the disk. */
        RELEASED
    }

    private static final Pattern UID = Pattern.compile("[A-Za-z0-9]([A-Za-z0-9-]{0,126}[A-Za-z0-9])?");

    public Checkpoint {
        requireValidUid(owner.uid());
        requireNonNull(owner.namespace(), "namespace");
        requireNonNull(owner.name(), "name");
        pods = List.copyOf(pods);
        devices = List.copyOf(devices);
    }

    /** A UID becomes part of file names and CDI ids, so only one that is safe there is accepted. */
    public static boolean isValidUid(String uid) {
        return UID.matcher(uid).matches();
    }

    public static void requireValidUid(String uid) {
        if (!isValidUid(uid)) {
            throw new IllegalArgumentException("a claim's UID must be 1 to 128 letters, digits and inner dashes");
        }
    }

    /** Empty for a checkpoint of a release that did not store it. */
    public Optional<String> vendorOf(PciAddress gpu) {
        return devicesOn(gpu).stream()
                .flatMap(prepared -> Stream.ofNullable(prepared.vendor()))
                .findFirst();
    }

    public boolean released() {
        return phase == Phase.RELEASED;
    }

    /** What one of its devices counts for. Only an owner that may have a container has a tenant. */
    public Usage usage(PreparedDevice prepared) {
        Capacity capacity = released()
                ? Capacity.NONE
                : new Capacity(prepared.percent(), 0, prepared.mps().clients());
        if (phase != Phase.PREPARED || prepared.device().strategy() != Strategy.MPS) {
            return new Usage(owner, prepared.device(), capacity, null);
        }
        String group = prepared.mps().tenantGroup();
        Tenant tenant = group == null ? new Tenant.Namespace(owner.namespace()) : new Tenant.Group(group);
        return new Usage(owner, prepared.device(), capacity, tenant);
    }

    public List<PciAddress> gpus() {
        return devices.stream()
                .map(prepared -> prepared.hardware().card())
                .distinct()
                .sorted()
                .toList();
    }

    public List<PreparedDevice> devicesOn(PciAddress gpu) {
        return devices.stream()
                .filter(prepared -> prepared.hardware().card().equals(gpu))
                .toList();
    }

    public Optional<OriginalBinding> bindingOf(PciAddress gpu) {
        return devicesOn(gpu).stream()
                .flatMap(prepared -> Stream.ofNullable(prepared.binding()))
                .findFirst();
    }

    public Checkpoint with(List<PreparedDevice> otherDevices, Phase otherPhase) {
        return new Checkpoint(owner, pods, otherDevices, otherPhase);
    }

    public Checkpoint withDevice(DeviceName device, UnaryOperator<PreparedDevice> change) {
        return with(
                devices.stream()
                        .map(prepared -> prepared.device().equals(device) ? change.apply(prepared) : prepared)
                        .toList(),
                phase);
    }

    /** No partition or binding outlives a boot, so one that is where the checkpoint says is someone else's now. */
    Checkpoint afterReboot() {
        return with(devices.stream().map(PreparedDevice::afterReboot).toList(), phase);
    }
}

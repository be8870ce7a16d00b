package io.kerf.api.adapter;

import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.api.host.Finding;
import io.kerf.api.host.VendorRuntime;
import io.kerf.cdi.ContainerEdits;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Everything that knows a vendor.
 *
 * <p>An adapter keeps no record of claims and decides nothing: it reads and changes hardware. Every change is
 * idempotent, so that the node can repeat it after a crash. The node makes one call at a time for each GPU, on a
 * platform thread, and stops waiting at a deadline; calls for different GPUs run at once and must not wait for each
 * other. An adapter opens the vendor's driver when a call first needs it, and tries again if that failed.
 *
 * <p>Three methods serve whole GPUs, and the rest are optional. {@code adapter.proto} is the same contract over gRPC.
 */
public interface Adapter {
    Vendor vendor();

    Card inspect(PciAddress card) throws AdapterException;

    /**
     * As {@link #inspect}, for the node's regular report, on which no change of the GPU rests. So an adapter inside the node
     * may answer from what its driver has not announced as changed.
     */
    default Card poll(PciAddress card) throws AdapterException {
        return inspect(card);
    }

    /** Enters or leaves the partitioned mode. A switch that does not take effect fails and leaves nothing pending. */
    default void setPartitioned(PciAddress card, boolean partitioned) throws AdapterException {
        throw new AdapterException(AdapterException.Reason.UNSUPPORTED, "cannot partition " + card);
    }

    /** Whether a change of mode waits for the GPU's next reset. The node then tries no switch of its own. Optional. */
    default boolean hasPendingMode(PciAddress card) throws AdapterException {
        return false;
    }

    /** Makes the partition, completes a half-made one, or returns the one that is there. */
    default Partition createPartition(PciAddress card, Slot slot) throws AdapterException {
        throw new AdapterException(AdapterException.Reason.UNSUPPORTED, "cannot partition " + card);
    }

    /** Removes the partition, whole or half made. Succeeds if it is not there. */
    default void destroyPartition(PciAddress card, Slot slot) throws AdapterException {
        throw new AdapterException(AdapterException.Reason.UNSUPPORTED, "cannot partition " + card);
    }

    /**
     * Puts a GPU whose partitions are uniform into a mode, which replaces all of them and may change their device nodes.
     * For such a GPU it stands in for the four calls above. It returns once {@link #inspect} shows the result, and does
     * not disturb a GPU that is in that mode already. A refusal leaves the GPU as it was: {@code BUSY} while it has work,
     * and {@code UNSUPPORTED} for a mode that it cannot have.
     *
     * @param profile absent for the whole GPU
     */
    default void setUniformPartitions(PciAddress card, @Nullable ProfileName profile) throws AdapterException {
        throw new AdapterException(AdapterException.Reason.UNSUPPORTED, "cannot partition " + card);
    }

    /** What a container needs to use any of this vendor's devices: control nodes, libraries, tools. Never partial. */
    default ContainerEdits driverEdits() throws AdapterException {
        return ContainerEdits.NONE;
    }

    /** What a container needs besides to use this device, which must exist, and no other. */
    ContainerEdits deviceEdits(DeviceId device) throws AdapterException;

    /**
     * The present values of the GPU's settings that {@link #startSharing} would change, in the adapter's own words. The
     * node stores them, for {@link #restoreSettings}. This and the six calls below matter only to an adapter whose GPUs
     * list a strategy.
     */
    default Map<String, String> sharingSettings(DeviceName device, @Nullable Interval interval)
            throws AdapterException {
        return Map.of();
    }

    /**
     * Returns once the device, which must exist, can serve shares by its strategy. Called for every share, so it must
     * not disturb those that run.
     *
     * @param interval absent to leave the GPU's as it is
     */
    default void startSharing(DeviceName device, @Nullable Interval interval) throws AdapterException {
        throw new AdapterException(AdapterException.Reason.UNSUPPORTED, "cannot share " + device.hardware());
    }

    /** What a container needs, besides the {@link #deviceEdits}, to use a share within its limits. */
    default ContainerEdits shareEdits(DeviceName device, ShareLimits limits) throws AdapterException {
        return ContainerEdits.NONE;
    }

    /**
     * The {@link #shareEdits} of one particular share, for a driver that has an object for each. Makes that object, or
     * finds the one that an earlier call made.
     *
     * @param claim the UID of the share's claim
     * @param position tells one claim's shares apart
     */
    default ContainerEdits openShare(DeviceName device, String claim, int position, ShareLimits limits)
            throws AdapterException {
        return shareEdits(device, limits);
    }

    /** Removes what {@link #openShare} made on the device for this claim. Succeeds if there is nothing. */
    default void closeShares(DeviceName device, String claim) throws AdapterException {}

    /** Ends whatever {@link #startSharing} left running, even if the GPU or its driver is gone. */
    default void stopSharing(DeviceName device) throws AdapterException {}

    /**
     * Those of the GPU's settings that differ from what it has when its kernel driver takes it afresh, as after a time in
     * a virtual machine. The node stores them, for {@link #restoreSettings}. This and {@link #vacate} are optional: the
     * node itself moves the GPU between kernel drivers.
     */
    default Map<String, String> passthroughSettings(PciAddress card) throws AdapterException {
        return Map.of();
    }

    /** Ends whatever of the vendor's own keeps an idle GPU open, since its kernel driver is about to lose it. */
    default void vacate(PciAddress card) throws AdapterException {}

    /** Puts back some or all of what {@link #sharingSettings} or {@link #passthroughSettings} returned. */
    default void restoreSettings(PciAddress card, Map<String, String> settings) throws AdapterException {}

    /**
     * The faults that have struck the GPU since the last call, each told once. The first call starts the watch, and
     * {@link #disconnect} ends it. It waits for nothing: the node polls, and remembers. This and {@link #diagnose} are
     * optional.
     */
    default List<Fault> newFaults(PciAddress card) throws AdapterException {
        return List.of();
    }

    default Diagnosis diagnose(PciAddress card) throws AdapterException {
        return Diagnosis.SILENT;
    }

    /**
     * The GPU's present readings. Optional. So that no claim waits for it, this alone is called beside the GPU's other
     * calls, though never twice at once for one GPU: it must change nothing, hold no lock that they need, and leave out
     * a partition that vanishes under it.
     */
    default Telemetry telemetry(PciAddress card) throws AdapterException {
        return Telemetry.NONE;
    }

    /**
     * Checks what the vendor's GPUs need of the host. Optional. It is called again and again, beside any other call, and
     * only reads a few files: it must work where the driver is missing or hangs.
     */
    default List<Finding> checkHost() throws AdapterException {
        return List.of();
    }

    /** The processes that wait for their turn at a shared device, whose pods the node then tells why. Optional. */
    default List<WaitingClient> waitingClients() throws AdapterException {
        return List.of();
    }

    /** Present if the node is to guard against such a runtime. Like {@link #vendor}, this and the next three are constant. */
    default Optional<VendorRuntime> containerRuntime() {
        return Optional.empty();
    }

    /** Present if a Node label may ask for a fixed set of partitions. */
    default Optional<LayoutScheme> layouts() {
        return Optional.empty();
    }

    /** Present if the GPUs can be served in Device Plugin mode. The node then has the vendor's labels in both modes. */
    default Optional<DevicePluginScheme> devicePlugin() {
        return Optional.empty();
    }

    /** Present if the node is to have the vendor's labels although there is no {@link #devicePlugin}. */
    default Optional<LabelScheme> labels() {
        return Optional.empty();
    }

    /** For {@link #layouts}: whether a reboot takes the GPU to a mode that it cannot switch to now. */
    default boolean switchesAtBoot(PciAddress card) throws AdapterException {
        return false;
    }

    /** Sets the mode that a GPU which {@link #switchesAtBoot} has after the next boot. Its present mode undoes that. */
    default void setModeAtBoot(PciAddress card, boolean partitioned) throws AdapterException {
        throw new AdapterException(AdapterException.Reason.UNSUPPORTED, "cannot switch %s by a reboot".formatted(card));
    }

    /** What the node's labels need of a GPU besides {@link #inspect}, in the adapter's own words. */
    default Map<String, String> labelDetails(PciAddress card) throws AdapterException {
        return Map.of();
    }

    /** Lets go of the vendor's driver, so that others can reconfigure the GPUs. A later call opens it again. */
    default void disconnect() {}
}

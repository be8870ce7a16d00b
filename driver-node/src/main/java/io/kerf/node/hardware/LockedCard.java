package io.kerf.node.hardware;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Diagnosis;
import io.kerf.api.adapter.Fault;
import io.kerf.api.adapter.ShareLimits;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.cdi.ContainerEdits;
import io.kerf.node.time.Deadline;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** The {@link Adapter}'s operations on one GPU, each bound by a deadline. */
public final class LockedCard {
    private final PciAddress address;
    private final CardLock lock;
    private final Lane lane;
    private final Connection connection;
    private final Deadline deadline;

    LockedCard(PciAddress address, CardLock lock, Lane lane, Connection connection, Deadline deadline) {
        this.address = address;
        this.lock = lock;
        this.lane = lane;
        this.connection = connection;
        this.deadline = deadline;
        connection.enter();
    }

    public PciAddress address() {
        return address;
    }

    public Vendor vendor() {
        return connection.vendor();
    }

    public Card inspect() throws AdapterException {
        return call("inspect it", adapter -> adapter.inspect(address));
    }

    public List<Fault> newFaults() throws AdapterException {
        return lane.call("read its errors", deadline, () -> connection.newFaults(address));
    }

    public Diagnosis diagnose() throws AdapterException {
        return call("read its health", adapter -> adapter.diagnose(address));
    }

    public void setPartitioned(boolean partitioned) throws AdapterException {
        call("switch its mode", adapter -> {
            adapter.setPartitioned(address, partitioned);
            return partitioned;
        });
    }

    public void createPartition(Slot slot) throws AdapterException {
        call("create partition " + slot, adapter -> adapter.createPartition(address, slot));
    }

    public void destroyPartition(Slot slot) throws AdapterException {
        call("destroy partition " + slot, adapter -> {
            adapter.destroyPartition(address, slot);
            return slot;
        });
    }

    public boolean switchesAtBoot() throws AdapterException {
        return call("inspect it", adapter -> adapter.switchesAtBoot(address));
    }

    public void setModeAtBoot(boolean partitioned) throws AdapterException {
        call("set its mode for the next boot", adapter -> {
            adapter.setModeAtBoot(address, partitioned);
            return partitioned;
        });
    }

    public Map<String, String> labelDetails() throws AdapterException {
        return call("describe it", adapter -> adapter.labelDetails(address));
    }

    public ContainerEdits driverEdits() throws AdapterException {
        return call("find the driver's files", Adapter::driverEdits);
    }

    public ContainerEdits deviceEdits(DeviceId device) throws AdapterException {
        return call("find the device nodes of " + device, adapter -> adapter.deviceEdits(device));
    }

    public Map<String, String> sharingSettings(DeviceName device, @Nullable Interval interval) throws AdapterException {
        return call("read its settings", adapter -> adapter.sharingSettings(device, interval));
    }

    public void startSharing(DeviceName device, @Nullable Interval interval) throws AdapterException {
        call("start sharing " + device, adapter -> {
            adapter.startSharing(device, interval);
            return device;
        });
    }

    public ContainerEdits openShare(DeviceName device, String claim, int position, ShareLimits limits)
            throws AdapterException {
        return call("open a share of " + device, adapter -> adapter.openShare(device, claim, position, limits));
    }

    public void closeShares(DeviceName device, String claim) throws AdapterException {
        call("close a share of " + device, adapter -> {
            adapter.closeShares(device, claim);
            return device;
        });
    }

    public void stopSharing(DeviceName device) throws AdapterException {
        call("stop sharing " + device, adapter -> {
            adapter.stopSharing(device);
            return device;
        });
    }

    public void restoreSettings(Map<String, String> settings) throws AdapterException {
        call("restore its settings", adapter -> {
            adapter.restoreSettings(address, settings);
            return settings;
        });
    }

    public Map<String, String> passthroughSettings() throws AdapterException {
        return call("read its settings", adapter -> adapter.passthroughSettings(address));
    }

    public void vacate() throws AdapterException {
        call("vacate it", adapter -> {
            adapter.vacate(address);
            return address;
        });
    }

    /** The operation completes the sentence "the call to ...". While one blocks, every call about the GPU fails at once. */
    public <T> T inKernel(String operation, Callable<T> call) throws AdapterException {
        return lane.call(operation, deadline, call);
    }

    /** Runs the check and then the unbind while the adapter has let go of the vendor's driver. */
    public void withoutDriver(String operation, KernelCall check, KernelCall unbind) throws AdapterException {
        inKernel(operation, () -> {
            connection.without(address, check, unbind);
            return address;
        });
    }

    /** A vendor's library knows only the GPUs that its driver had when it was opened. */
    public void reconnect() throws AdapterException {
        inKernel("open its driver afresh", () -> {
            connection.paused(address, () -> {});
            return address;
        });
    }

    private <T> T call(String operation, Connection.Call<T> call) throws AdapterException {
        return lane.call(operation, deadline, () -> connection.use(call));
    }

    Connection connection() {
        return connection;
    }

    void unlock() {
        connection.leave();
        lock.release();
    }
}

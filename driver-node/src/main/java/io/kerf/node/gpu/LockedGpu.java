package io.kerf.node.gpu;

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
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.cdi.ContainerEdits;
import io.kerf.node.time.Deadline;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** The {@link Adapter}'s operations on one GPU, each bound by a deadline. */
public final class LockedGpu {
    private final PciAddress address;
    private final Semaphore lock;
    private final GpuExecutor executor;
    private final AdapterSession session;
    private final Deadline deadline;

    LockedGpu(PciAddress address, Semaphore lock, GpuExecutor executor, AdapterSession session, Deadline deadline) {
        this.address = address;
        this.lock = lock;
        this.executor = executor;
        this.session = session;
        this.deadline = deadline;
        session.enter();
    }

    public PciAddress address() {
        return address;
    }

    public Vendor vendor() {
        return session.vendor();
    }

    public Card inspect() throws AdapterException {
        return call("inspect it", adapter -> adapter.inspect(address));
    }

    /** For a report only: its partitions may be as the driver last announced them. */
    public Card poll() throws AdapterException {
        return call("inspect it", adapter -> adapter.poll(address));
    }

    public List<Fault> newFaults() throws AdapterException {
        return executor.call("read its errors", deadline, () -> session.newFaults(address));
    }

    /** Starts the adapter's watch for errors, and keeps what it sees for {@link #newFaults}. */
    public void watchFaults() throws AdapterException {
        call("read its errors", _ -> {
            session.keepFaults(address);
            return address;
        });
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

    public void setUniformPartitions(@Nullable ProfileName profile) throws AdapterException {
        call("switch its mode", adapter -> {
            adapter.setUniformPartitions(address, profile);
            return address;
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

    boolean hasPendingMode() throws AdapterException {
        return call("inspect it", adapter -> adapter.hasPendingMode(address));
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
        return executor.call(operation, deadline, call);
    }

    /** Runs the check and then the unbind while the adapter has let go of the vendor's driver. */
    public void withoutDriver(String operation, KernelCall check, KernelCall unbind) throws AdapterException {
        inKernel(operation, () -> {
            session.without(address, check, unbind);
            return address;
        });
    }

    /** A vendor's library knows only the GPUs that its driver had when it was opened. */
    public void reconnect() throws AdapterException {
        inKernel("open its driver afresh", () -> {
            session.paused(address, () -> {});
            return address;
        });
    }

    private <T> T call(String operation, AdapterSession.Call<T> call) throws AdapterException {
        return executor.call(operation, deadline, () -> session.use(call));
    }

    AdapterSession session() {
        return session;
    }

    void unlock() {
        session.leave();
        lock.release();
    }
}

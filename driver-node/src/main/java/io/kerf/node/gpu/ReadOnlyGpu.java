package io.kerf.node.gpu;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Diagnosis;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.PciAddress;
import io.kerf.cdi.ContainerEdits;
import io.kerf.node.time.Clock;
import io.kerf.node.time.Deadline;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;

/**
 * Those of an {@link Adapter}'s operations on one GPU that change nothing, each bound by a deadline. It is for a process
 * beside kerf-node, and so may see a change half made.
 */
public final class ReadOnlyGpu {
    private final PciAddress address;
    private final Adapter adapter;
    private final Duration callTimeout;
    private final GpuExecutor executor;

    public ReadOnlyGpu(AdapterRegistry vendors, PciAddress address, Duration callTimeout) {
        this.address = address;
        this.adapter = vendors.adapterOf(address);
        this.callTimeout = callTimeout;
        this.executor = new GpuExecutor(
                "GPU " + address,
                Executors.newCachedThreadPool(Thread.ofPlatform().daemon().factory()),
                callTimeout,
                Clock.SYSTEM,
                () -> false);
    }

    public Vendor vendor() {
        return adapter.vendor();
    }

    public Card inspect() throws AdapterException {
        return read("inspect it", () -> adapter.inspect(address));
    }

    public Diagnosis diagnose() throws AdapterException {
        return read("read its health", () -> adapter.diagnose(address));
    }

    public ContainerEdits driverEdits() throws AdapterException {
        return read("find the driver's files", adapter::driverEdits);
    }

    /** The device must be on this GPU. */
    public ContainerEdits deviceEdits(DeviceId device) throws AdapterException {
        return read("find the device nodes of " + device, () -> adapter.deviceEdits(device));
    }

    /** For anything else that can block on the GPU, as some of its files in sysfs do. */
    public <T> T read(String operation, Callable<T> call) throws AdapterException {
        return executor.call(operation, Deadline.after(callTimeout.multipliedBy(2)), call);
    }
}

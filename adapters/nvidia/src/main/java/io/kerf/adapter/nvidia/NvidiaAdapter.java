package io.kerf.adapter.nvidia;

import static io.kerf.adapter.nvidia.GpuInspector.gpu;

import io.kerf.adapter.nvidia.layout.MigLayouts;
import io.kerf.adapter.nvidia.mps.MpsDaemons;
import io.kerf.adapter.nvidia.plugin.LabelDetails;
import io.kerf.adapter.nvidia.plugin.NvidiaPluginScheme;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.DevicePluginScheme;
import io.kerf.api.adapter.Diagnosis;
import io.kerf.api.adapter.Fault;
import io.kerf.api.adapter.LayoutScheme;
import io.kerf.api.adapter.ShareLimits;
import io.kerf.api.adapter.Telemetry;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.adapter.WaitingClient;
import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Slot;
import io.kerf.api.host.Finding;
import io.kerf.api.host.VendorRuntime;
import io.kerf.cdi.ContainerEdits;
import io.kerf.nvml.NvmlDevice;
import io.kerf.nvml.NvmlException;
import io.kerf.nvml.ReturnCode;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Serves NVIDIA GPUs. It holds no lock while it calls the driver about a GPU. */
public final class NvidiaAdapter implements Adapter {
    private final NvidiaDriver driver;
    private final GpuInspector inspector;
    private final Mps mps;
    private final MigOperations mig;
    private final ContainerEditor editor;
    private final SharingOperations sharing;
    private final HealthReader health;
    private final NvidiaHost host;
    private final DevicePluginScheme scheme;
    private final EventBacklog backlog = new EventBacklog();

    /** With MPS turned off. */
    public NvidiaAdapter(HostPaths paths) {
        this(paths, null);
    }

    public NvidiaAdapter(HostPaths paths, @Nullable MpsDaemons daemons) {
        this(new Mps(paths, daemons), paths, AdapterSettings.PLAIN);
    }

    /** The one that serves pods, from a container of the chart's. No other loads a module, or links a socket. */
    public static NvidiaAdapter onNode(HostPaths paths, @Nullable MpsDaemons daemons) {
        return new NvidiaAdapter(new Mps(paths, daemons), paths, AdapterSettings.onNode(System.getenv()));
    }

    /** One whose inspections start no program, and so take MPS to work wherever its files are. */
    public static NvidiaAdapter withoutTrials(HostPaths paths) {
        return new NvidiaAdapter(new Mps(paths, null, (_, _) -> true), paths, AdapterSettings.PLAIN);
    }

    NvidiaAdapter(Mps mps, HostPaths paths, AdapterSettings settings) {
        this.mps = mps;
        this.driver = new NvidiaDriver(paths, new DaemonSockets(paths, settings.ownRun()), this::forget);
        var memoryCap = new MemoryCapSupport(paths);
        this.inspector = new GpuInspector(paths, memoryCap);
        var uvm = new UvmModule(paths, settings.modprobe(), InstantSource.system());
        var fabricManager = new FabricManager(paths);
        this.mig = new MigOperations(driver, inspector, backlog, fabricManager);
        this.editor =
                new ContainerEditor(paths, driver, inspector, uvm, new DeviceNodes(paths), new DriverMounts(paths));
        this.sharing = new SharingOperations(paths, driver, inspector, mps, memoryCap);
        this.health = new HealthReader(
                driver,
                inspector,
                backlog,
                settings.xids(),
                new DiagnosisReader(uvm, fabricManager),
                paths.sharesPidNamespace());
        this.host = new NvidiaHost(paths);
        this.scheme = new NvidiaPluginScheme(
                Path.of(paths.hostRoot().toString(), paths.sysRoot().toString()), Instant.now());
    }

    @Override
    public Vendor vendor() {
        return Nvidia.VENDOR;
    }

    @Override
    public Card inspect(PciAddress address) throws AdapterException {
        inspector.forgetPartitions(address);
        return poll(address);
    }

    @Override
    public Card poll(PciAddress address) throws AdapterException {
        return driver.attempt("inspect " + address, nvml -> {
            try {
                return inspector.describe(nvml, address, mps);
            } catch (NvmlException e) {
                if (e.is(ReturnCode.GPU_IS_LOST)) {
                    // A GPU comes back only by a reset, which the watch would hinder and its events would predate.
                    nvml.events(address.toString()).stop();
                }
                throw e;
            }
        });
    }

    @Override
    public List<Fault> newFaults(PciAddress address) throws AdapterException {
        return health.newFaults(address);
    }

    @Override
    public Diagnosis diagnose(PciAddress address) throws AdapterException {
        return health.diagnose(address);
    }

    @Override
    public Telemetry telemetry(PciAddress address) throws AdapterException {
        return health.telemetry(address);
    }

    @Override
    public void setPartitioned(PciAddress address, boolean partitioned) throws AdapterException {
        mig.setPartitioned(address, partitioned);
    }

    @Override
    public Partition createPartition(PciAddress address, Slot slot) throws AdapterException {
        return mig.createPartition(address, slot);
    }

    @Override
    public void destroyPartition(PciAddress address, Slot slot) throws AdapterException {
        mig.destroyPartition(address, slot);
    }

    /** Spares the first claim the search. It reads the host's files, and does not open NVML. */
    public void findDriverFiles() throws IOException {
        editor.findDriverFiles();
    }

    @Override
    public ContainerEdits driverEdits() throws AdapterException {
        return editor.driverEdits();
    }

    @Override
    public ContainerEdits deviceEdits(DeviceId device) throws AdapterException {
        return editor.deviceEdits(device);
    }

    @Override
    public Map<String, String> sharingSettings(DeviceName device, @Nullable Interval interval) throws AdapterException {
        return sharing.sharingSettings(device, interval);
    }

    @Override
    public void startSharing(DeviceName device, @Nullable Interval interval) throws AdapterException {
        sharing.startSharing(device, interval);
    }

    @Override
    public ContainerEdits shareEdits(DeviceName device, ShareLimits limits) throws AdapterException {
        return sharing.shareEdits(device, limits);
    }

    @Override
    public ContainerEdits openShare(DeviceName device, String claim, int position, ShareLimits limits)
            throws AdapterException {
        return sharing.shareEdits(device, limits).plus(sharing.memoryCapEdits(device, claim + "-" + position, limits));
    }

    @Override
    public void stopSharing(DeviceName device) throws AdapterException {
        sharing.stopSharing(device);
    }

    @Override
    public Map<String, String> passthroughSettings(PciAddress address) throws AdapterException {
        return sharing.passthroughSettings(address);
    }

    @Override
    public void vacate(PciAddress address) throws AdapterException {
        sharing.vacate(address);
    }

    @Override
    public void restoreSettings(PciAddress address, Map<String, String> settings) throws AdapterException {
        sharing.restoreSettings(address, settings);
    }

    @Override
    public List<Finding> checkHost() throws AdapterException {
        try {
            return host.run();
        } catch (IOException e) {
            throw NvidiaDriver.failure(Reason.FAILED, "read the NVIDIA driver's files", e.toString(), e);
        }
    }

    @Override
    public List<WaitingClient> waitingClients() throws AdapterException {
        return sharing.waitingClients();
    }

    @Override
    public Optional<VendorRuntime> containerRuntime() {
        return Optional.of(Nvidia.RUNTIME);
    }

    @Override
    public Optional<LayoutScheme> layouts() {
        return Optional.of(new MigLayouts());
    }

    @Override
    public Optional<DevicePluginScheme> devicePlugin() {
        return Optional.of(scheme);
    }

    @Override
    public boolean hasPendingMode(PciAddress address) throws AdapterException {
        return mig.hasPendingMode(address);
    }

    @Override
    public boolean switchesAtBoot(PciAddress address) throws AdapterException {
        return mig.switchesAtBoot(address);
    }

    @Override
    public void setModeAtBoot(PciAddress address, boolean partitioned) throws AdapterException {
        mig.setModeAtBoot(address, partitioned);
    }

    @Override
    public Map<String, String> labelDetails(PciAddress address) throws AdapterException {
        return driver.attempt("describe " + address, nvml -> {
            NvmlDevice gpu = gpu(nvml, address);
            return LabelDetails.read(
                    nvml, gpu, inspector.facts(address, gpu).profiles().namesById());
        });
    }

    @Override
    public void disconnect() {
        driver.disconnect();
    }

    private void forget() {
        inspector.forget();
        backlog.forgetXids();
    }
}

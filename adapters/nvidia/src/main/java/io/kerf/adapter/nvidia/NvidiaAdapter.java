package io.kerf.adapter.nvidia;

import static io.kerf.adapter.nvidia.KnownCards.gpu;
import static java.util.Objects.requireNonNull;

import io.kerf.adapter.nvidia.layout.MigLayouts;
import io.kerf.adapter.nvidia.mps.MpsDaemons;
import io.kerf.adapter.nvidia.mps.MpsException;
import io.kerf.adapter.nvidia.plugin.Details;
import io.kerf.adapter.nvidia.plugin.NvidiaPluginScheme;
import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Diagnosis;
import io.kerf.api.adapter.Fault;
import io.kerf.api.adapter.ShareLimits;
import io.kerf.api.adapter.Telemetry;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.adapter.WaitingClient;
import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName.Variant;
import io.kerf.api.device.Slot;
import io.kerf.api.device.Strategy;
import io.kerf.api.host.Finding;
import io.kerf.api.host.VendorRuntime;
import io.kerf.api.layout.LayoutScheme;
import io.kerf.api.plugin.DevicePluginScheme;
import io.kerf.cdi.ContainerEdits;
import io.kerf.cdi.ContainerEdits.DeviceNode;
import io.kerf.nvml.Events.Event;
import io.kerf.nvml.Gpu;
import io.kerf.nvml.Mig;
import io.kerf.nvml.Nvml;
import io.kerf.nvml.NvmlException;
import io.kerf.nvml.ReturnCode;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Serves NVIDIA GPUs. It holds no lock while it calls the driver about a GPU. */
public final class NvidiaAdapter implements Adapter {
    /** Keeps NVIDIA's container runtime, where it is the default, from adding the GPUs that the image asks for. */
    private static final String NO_OTHER_DEVICES = "NVIDIA_VISIBLE_DEVICES=void";

    private final HostPaths paths;
    private final Driver driver;
    private final DeviceNodes deviceNodes;
    private final DriverMounts mounts;
    private final Mps mps;
    private final KnownCards cards;
    private final Xids xids;
    private final UvmModule uvm;
    private final FabricManager fabricManager;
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
        this.paths = paths;
        this.driver = new Driver(paths, new DaemonSockets(paths, settings.ownRun()), this::forget);
        this.cards = new KnownCards(paths);
        this.xids = settings.xids();
        this.uvm = new UvmModule(paths, settings.modprobe(), InstantSource.system());
        this.fabricManager = new FabricManager(paths);
        this.deviceNodes = new DeviceNodes(paths);
        this.mounts = new DriverMounts(paths);
        this.host = new NvidiaHost(paths);
        this.scheme = new NvidiaPluginScheme(
                Path.of(paths.hostRoot().toString(), paths.sysRoot().toString()), Instant.now());
    }

    @Override
    public List<Finding> checkHost() throws AdapterException {
        try {
            return host.run();
        } catch (IOException e) {
            throw Driver.failure(Reason.FAILED, "read the NVIDIA driver's files", e.toString(), e);
        }
    }

    @Override
    public List<WaitingClient> waitingClients() throws AdapterException {
        try {
            return mps.waitingClients();
        } catch (IOException e) {
            throw Driver.failure(Reason.FAILED, "list the clients that wait for MPS", e.toString(), e);
        }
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
    public boolean switchesAtBoot(PciAddress card) throws AdapterException {
        return driver.attempt("inspect " + card, nvml -> {
            CardFacts facts = cards.facts(card, gpu(nvml, card));
            return facts.canRepartition() && facts.switchesByReset();
        });
    }

    @Override
    public void setModeAtBoot(PciAddress card, boolean partitioned) throws AdapterException {
        driver.<@Nullable Void>attemptWithDaemons(
                "%s MIG mode on %s at the next boot".formatted(partitioned ? "enable" : "disable", card), nvml -> {
                    cards.migSwitch(card, gpu(nvml, card)).setAtBoot(partitioned);
                    return null;
                });
    }

    @Override
    public Map<String, String> labelDetails(PciAddress card) throws AdapterException {
        return driver.attempt("describe " + card, nvml -> {
            Gpu gpu = gpu(nvml, card);
            return Details.read(nvml, gpu, cards.facts(card, gpu).profiles().namesById());
        });
    }

    @Override
    public Vendor vendor() {
        return Nvidia.VENDOR;
    }

    @Override
    public Card inspect(PciAddress card) throws AdapterException {
        return driver.attempt("inspect " + card, nvml -> {
            try {
                return cards.describe(nvml, card, mps);
            } catch (NvmlException e) {
                if (e.is(ReturnCode.GPU_IS_LOST)) {
                    // A GPU comes back only by a reset, which the watch would hinder and its events would predate.
                    nvml.events(card.toString()).stop();
                }
                throw e;
            }
        });
    }

    @Override
    public List<Fault> newFaults(PciAddress card) throws AdapterException {
        return driver.attempt("read the errors of " + card, nvml -> {
            List<Event> events = backlog.drain(card, nvml.events(card.toString())).stream()
                    .filter(event -> !xids.ignores(event))
                    .distinct()
                    .toList();
            Map<Integer, Slot> slots = events.isEmpty() ? null : slotsIfReadable(nvml, card);
            return events.stream()
                    .flatMap(event -> Symptoms.fault(event, slots).stream())
                    .toList();
        });
    }

    /** Does not fail, because events that have been taken cannot be read again. */
    private @Nullable Map<Integer, Slot> slotsIfReadable(Nvml nvml, PciAddress card) {
        try {
            return cards.partitions(card, gpu(nvml, card)).slotsByInstanceId();
        } catch (NvmlException | IOException | Refusal unreadable) {
            return null;
        }
    }

    @Override
    public Diagnosis diagnose(PciAddress card) throws AdapterException {
        return driver.attempt(
                "read the health of " + card, nvml -> new Examiner(uvm, fabricManager).diagnose(gpu(nvml, card)));
    }

    @Override
    public Telemetry telemetry(PciAddress card) throws AdapterException {
        return driver.attempt("read the sensors of " + card, nvml -> {
            Gpu gpu = gpu(nvml, card);
            Optional<Integer> minor = gpu.optional().ask("its device file in metrics", gpu::minor);
            return Measures.telemetry(nvml.sensors(card.toString()).read(), minor, backlog.lastXid(card));
        });
    }

    @Override
    public void setPartitioned(PciAddress card, boolean partitioned) throws AdapterException {
        driver.<@Nullable Void>attemptWithDaemons(
                "%s MIG mode on %s".formatted(partitioned ? "enable" : "disable", card), nvml -> {
                    Gpu gpu = gpu(nvml, card);
                    // A switch may need a reset, which any hold on the GPU prevents. The next poll resumes the watch.
                    backlog.suspend(card, nvml.events(card.toString()));
                    if (cards.migSwitch(card, gpu).set(partitioned) && !partitioned) {
                        fabricManager.awaitAnswer(gpu);
                    }
                    return null;
                });
    }

    @Override
    public Partition createPartition(PciAddress card, Slot slot) throws AdapterException {
        return driver.attempt(
                "create %s on %s".formatted(slot, card),
                nvml -> cards.partitions(card, gpu(nvml, card)).create(slot));
    }

    @Override
    public void destroyPartition(PciAddress card, Slot slot) throws AdapterException {
        driver.<@Nullable Void>attempt("destroy %s on %s".formatted(slot, card), nvml -> {
            cards.partitions(card, gpu(nvml, card)).destroy(slot);
            return null;
        });
    }

    /** Spares the first claim the search. It reads the host's files, and does not open NVML. */
    public void findDriverFiles() throws IOException {
        Optional<String> version = paths.host().read(paths.sysRoot().resolve("module/nvidia/version"));
        if (version.isPresent()) {
            mounts.of(version.get().strip());
            deviceNodes.common();
        }
    }

    @Override
    public ContainerEdits driverEdits() throws AdapterException {
        // After a boot, a claim that was prepared before may come back ahead of the first look at its GPU.
        driver.attempt("load nvidia-uvm", _ -> uvm.load());
        return driver.attempt(
                "give the NVIDIA driver to a container",
                nvml -> new ContainerEdits(List.of(NO_OTHER_DEVICES), deviceNodes.common(), List.of(), List.of())
                        .plus(mounts.of(nvml.driverVersion())));
    }

    @Override
    public ContainerEdits deviceEdits(DeviceId device) throws AdapterException {
        return driver.attempt("give %s to a container".formatted(device), nvml -> {
            Gpu gpu = gpu(nvml, device.card());
            Slot slot = device.slot();
            List<DeviceNode> nodes = new ArrayList<>();
            if (slot == null) {
                nodes.add(deviceNodes.wholeCard(gpu.minor()));
            } else {
                Mig.Device partition = cards.partitions(device.card(), gpu).device(slot);
                nodes.addAll(
                        deviceNodes.partition(gpu.minor(), partition.gpuInstanceId(), partition.computeInstanceId()));
            }
            if (slot == null || slot.profile().variant() == Variant.GRAPHICS) {
                nodes.addAll(deviceNodes.graphics(device.card()));
            }
            return new ContainerEdits(List.of(), nodes, List.of(), List.of());
        });
    }

    @Override
    public Map<String, String> sharingSettings(DeviceName device, @Nullable Interval interval) throws AdapterException {
        return device.hardware().slot() != null
                ? Map.of()
                : driver.attempt(
                        sharing(device),
                        nvml -> settings(nvml, device.hardware().card()).read(interval != null));
    }

    @Override
    public void startSharing(DeviceName device, @Nullable Interval interval) throws AdapterException {
        driver.<@Nullable Void>attempt(sharing(device), nvml -> {
            DeviceId hardware = device.hardware();
            Slot slot = hardware.slot();
            if (slot == null) {
                settings(nvml, hardware.card()).apply(requireNonNull(device.strategy()), interval);
            }
            if (device.strategy() == Strategy.MPS) {
                Gpu gpu = gpu(nvml, hardware.card());
                String uuid = slot == null
                        ? gpu.uuid()
                        : cards.partitions(hardware.card(), gpu).device(slot).uuid();
                mps.start(hardware, uuid, nvml.driverVersion());
            }
            return null;
        });
    }

    @Override
    public ContainerEdits shareEdits(DeviceName device, ShareLimits limits) throws AdapterException {
        return device.strategy() == Strategy.MPS
                ? driver.attempt(sharing(device), _ -> mps.clientEdits(device.hardware(), limits))
                : ContainerEdits.NONE;
    }

    @Override
    public void stopSharing(DeviceName device) throws AdapterException {
        try {
            if (device.strategy() == Strategy.MPS) {
                mps.stop(device.hardware());
            }
        } catch (IOException e) {
            throw Driver.failure(
                    Reason.FAILED, "stop the MPS daemon of " + device.hardware(), MpsException.describe(e), e);
        }
    }

    @Override
    public Map<String, String> passthroughSettings(PciAddress card) throws AdapterException {
        return driver.attemptWithDaemons(
                "read the settings of " + card, nvml -> settings(nvml, card).unusual());
    }

    @Override
    public void vacate(PciAddress card) throws AdapterException {
        driver.<@Nullable Void>attemptWithDaemons("end the persistence mode of " + card, nvml -> {
            settings(nvml, card).endPersistence();
            return null;
        });
    }

    @Override
    public void restoreSettings(PciAddress card, Map<String, String> settings) throws AdapterException {
        driver.<@Nullable Void>attemptWithDaemons("restore the settings of " + card, nvml -> {
            settings(nvml, card).restore(settings);
            return null;
        });
    }

    private static String sharing(DeviceName device) {
        return "share %s by %s".formatted(device.hardware(), device.strategy());
    }

    private CardSettings settings(Nvml nvml, PciAddress card) throws NvmlException, Refusal {
        return new CardSettings(gpu(nvml, card), paths);
    }

    @Override
    public void disconnect() {
        driver.disconnect();
    }

    private void forget() {
        cards.forget();
        backlog.forgetXids();
    }
}

package io.kerf.adapter.amd;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.Diagnosis;
import io.kerf.api.adapter.Diagnosis.Recovery;
import io.kerf.api.adapter.Fault;
import io.kerf.api.adapter.LabelScheme;
import io.kerf.api.adapter.LayoutScheme;
import io.kerf.api.adapter.PciFilter;
import io.kerf.api.adapter.Telemetry;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Strategy;
import io.kerf.cdi.ContainerEdits;
import io.kerf.cdi.ContainerEdits.DeviceNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Serves AMD Instinct GPUs. A container gets device nodes alone, since ROCm's images bring their own libraries. */
public final class AmdAdapter implements Adapter {
    private static final Vendor VENDOR = new Vendor(
            "amd",
            "1002",
            List.of("amd.com/"),
            List.of("gpu.amd.com"),
            Map.of(),
            new PciFilter(InstinctModel.deviceIds(), List.of()));
    private static final Fault SHARED_MEMORY = Fault.ofCard(
            "PartitionMemoryNotCapped",
            "each partition may take the memory of the others; restore compute_partition_mem_alloc_mode to its default");

    private final AmdgpuDriver driver;
    private final AmdTelemetry telemetry;
    private final RasHealth health = new RasHealth();

    private interface Call<T> {
        T run() throws IOException, AdapterException;
    }

    /** Takes where this process sees the host's {@code /}, and where sysfs is on the host. */
    public AmdAdapter(Path hostRoot, Path sysRoot) {
        var sys = new SysfsFolder(Path.of(hostRoot.toString(), sysRoot.toString()));
        this.driver = new AmdgpuDriver(sys);
        this.telemetry = new AmdTelemetry(sys);
    }

    @Override
    public Vendor vendor() {
        return VENDOR;
    }

    @Override
    public Card inspect(PciAddress address) throws AdapterException {
        return attempt("inspect " + address, () -> driver.read(address).card(driver.version()));
    }

    @Override
    public void setUniformPartitions(PciAddress address, @Nullable ProfileName profile) throws AdapterException {
        attempt("change the compute partition mode of " + address, () -> {
            driver.switchMode(address, profile);
            return address;
        });
    }

    @Override
    public ContainerEdits driverEdits() throws AdapterException {
        return attempt("give /dev/kfd to a container", () -> edits(List.of(driver.kfdNode())));
    }

    @Override
    public ContainerEdits deviceEdits(DeviceId device) throws AdapterException {
        return attempt("give %s to a container".formatted(device), () -> edits(driver.drmNodes(node(device))));
    }

    /** The driver runs the queues of all processes side by side, so there is nothing to start. */
    @Override
    public void startSharing(DeviceName device, @Nullable Interval interval) throws AdapterException {
        attempt("share %s by %s".formatted(device.hardware(), device.strategy()), () -> {
            if (device.strategy() != Strategy.TIME_SLICING) {
                throw new AdapterException(Reason.UNSUPPORTED, "AMD GPUs are shared only by " + Strategy.TIME_SLICING);
            }
            if (interval != null && interval != Interval.DEFAULT) {
                throw new AdapterException(
                        Reason.UNSUPPORTED,
                        "AMD GPUs have no interval %s; remove timeSlicingConfig.interval".formatted(interval));
            }
            return node(device.hardware());
        });
    }

    @Override
    public List<Fault> newFaults(PciAddress address) throws AdapterException {
        return attempt("read the errors of " + address, () -> health.newFaults(address, driver.folder(address)));
    }

    @Override
    public Diagnosis diagnose(PciAddress address) throws AdapterException {
        return attempt(
                "read the health of " + address,
                () -> new Diagnosis(
                        Recovery.UNKNOWN,
                        RasHealth.presentFault(driver.folder(address)).orElse(null),
                        driver.read(address).sharesMemory() ? SHARED_MEMORY : null));
    }

    @Override
    public Telemetry telemetry(PciAddress address) throws AdapterException {
        return attempt(
                "read the sensors of " + address,
                () -> telemetry.read(driver.read(address), driver.folder(address), driver.index(address)));
    }

    @Override
    public Optional<LayoutScheme> layouts() {
        return Optional.of(new AmdLayouts());
    }

    @Override
    public Optional<LabelScheme> labels() {
        return Optional.of(new AmdLabels());
    }

    @Override
    public Map<String, String> labelDetails(PciAddress address) throws AdapterException {
        return attempt(
                "describe " + address,
                () -> AmdLabels.details(driver.read(address), driver.folder(address), driver.sourceVersion()));
    }

    @Override
    public void disconnect() {
        health.forget();
    }

    private KfdNode node(DeviceId device) throws IOException, AdapterException {
        AmdGpu gpu = driver.read(device.card());
        return gpu.nodeOf(device.slot())
                .orElseThrow(() -> new AdapterException(
                        Reason.FAILED, "the GPU is in the mode %s, and has no such device".formatted(gpu.mode())));
    }

    private static <T> T attempt(String what, Call<T> call) throws AdapterException {
        try {
            return call.run();
        } catch (AdapterException e) {
            throw new AdapterException(e.reason(), "cannot %s: %s".formatted(what, e.getMessage()), e);
        } catch (IOException | UncheckedIOException e) {
            throw new AdapterException(Reason.FAILED, "cannot %s: %s".formatted(what, e.getMessage()), e);
        }
    }

    private static ContainerEdits edits(List<DeviceNode> nodes) {
        return new ContainerEdits(List.of(), nodes, List.of(), List.of());
    }
}

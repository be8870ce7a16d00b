package io.kerf.node;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.LabelScheme;
import io.kerf.api.adapter.Telemetry;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.cdi.ContainerEdits;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** GPUs in memory that refuse what hardware refuses. Calls can be made to fail or hang. */
public final class FakeAdapter implements Adapter {
    public static final Vendor VENDOR = new Vendor(
            "acme", "1234", List.of("acme.com/gpu"), List.of("gpu.acme.com"), Map.of("acme.com/clients", "paused"));
    public static final Capabilities CAPABILITIES = new Capabilities(
            "ACME Big 80GB",
            "Big",
            "CUDA",
            "9.0",
            81920,
            new Capabilities.PartitionSupport(List.of(
                    new Profile(ProfileName.of("1g.10gb"), 9984, 16, 1, List.of(0, 1, 2, 3, 4, 5, 6), List.of(), 0),
                    new Profile(ProfileName.of("2g.20gb"), 20096, 32, 2, List.of(0, 2, 4), List.of(), 0),
                    new Profile(ProfileName.of("3g.40gb"), 40448, 60, 4, List.of(0, 4), List.of(), 0))),
            List.of(),
            0);

    /** Entries such as {@code createPartition 0000:18:00.0}. */
    final List<String> calls = new CopyOnWriteArrayList<>();

    final Set<PciAddress> partitioned = ConcurrentHashMap.newKeySet();
    final Set<DeviceId> partitions = ConcurrentHashMap.newKeySet();

    /** By the start of an entry in {@link #calls}. */
    public final Map<String, Reason> failures = new ConcurrentHashMap<>();

    public final Map<String, CompletableFuture<Void>> hangs = new ConcurrentHashMap<>();
    final Map<PciAddress, Telemetry> telemetry = new ConcurrentHashMap<>();
    public volatile Consumer<String> beforeCall = _ -> {};
    volatile boolean hidesProfilesUnlessPartitioned;
    volatile boolean connected;

    volatile LabelScheme labels;

    private final Vendor vendor;

    public FakeAdapter() {
        this(VENDOR);
    }

    FakeAdapter(Vendor vendor) {
        this.vendor = vendor;
    }

    @Override
    public Vendor vendor() {
        return vendor;
    }

    @Override
    public Optional<LabelScheme> labels() {
        return Optional.ofNullable(labels);
    }

    @Override
    public Card inspect(PciAddress gpu) throws AdapterException {
        enter("inspect " + gpu);
        Capabilities capabilities = hidesProfilesUnlessPartitioned && !partitioned.contains(gpu)
                ? new Capabilities(
                        "ACME Big 80GB",
                        "Big",
                        "CUDA",
                        "9.0",
                        81920,
                        new Capabilities.PartitionSupport(List.of()),
                        List.of(),
                        0)
                : CAPABILITIES;
        List<Partition> existing = on(gpu).map(device -> new Partition(device.slot(), "PART-" + device))
                .toList();
        return new Card("GPU-" + gpu, "1.0", capabilities, "0", partitioned.contains(gpu), null, existing);
    }

    @Override
    public void setPartitioned(PciAddress gpu, boolean wanted) throws AdapterException {
        enter("setPartitioned " + gpu);
        if (on(gpu).findAny().isPresent()) {
            throw new AdapterException(Reason.BUSY, "the GPU has partitions");
        }
        if (wanted) {
            partitioned.add(gpu);
        } else {
            partitioned.remove(gpu);
        }
    }

    @Override
    public Partition createPartition(PciAddress gpu, Slot slot) throws AdapterException {
        DeviceId device = new DeviceId(gpu, slot);
        enter("createPartition " + gpu + " " + slot);
        if (!partitioned.contains(gpu)
                || on(gpu).anyMatch(other ->
                        !other.equals(device) && CAPABILITIES.geometry().overlap(device, other))) {
            throw new AdapterException(Reason.FAILED, "no room for " + device);
        }
        partitions.add(device);
        return new Partition(slot, "PART-" + device);
    }

    @Override
    public void destroyPartition(PciAddress gpu, Slot slot) throws AdapterException {
        enter("destroyPartition " + gpu);
        partitions.remove(new DeviceId(gpu, slot));
    }

    @Override
    public ContainerEdits driverEdits() throws AdapterException {
        enter("driverEdits");
        return new ContainerEdits(List.of("DRIVER=" + vendor.name()), List.of(), List.of(), List.of());
    }

    @Override
    public ContainerEdits deviceEdits(DeviceId device) throws AdapterException {
        enter("deviceEdits " + device.card());
        if (device.slot() != null && !partitions.contains(device)) {
            throw new AdapterException(Reason.FAILED, device + " does not exist");
        }
        return new ContainerEdits(
                List.of(), List.of(new ContainerEdits.DeviceNode("/dev/" + device, 195, 0)), List.of(), List.of());
    }

    @Override
    public Telemetry telemetry(PciAddress gpu) throws AdapterException {
        enter("telemetry " + gpu);
        return telemetry.getOrDefault(gpu, Telemetry.NONE);
    }

    @Override
    public void disconnect() {
        connected = false;
    }

    /** The calls that change hardware. */
    List<String> changes() {
        return calls.stream().filter(call -> call.contains("Partition")).toList();
    }

    void cutByHand(String device) {
        partitioned.add(DeviceId.of(device).card());
        partitions.add(DeviceId.of(device));
    }

    private Stream<DeviceId> on(PciAddress gpu) {
        return partitions.stream()
                .filter(device -> device.card().equals(gpu))
                .sorted(Comparator.comparing(DeviceId::name));
    }

    private void enter(String call) throws AdapterException {
        connected = true;
        calls.add(call);
        beforeCall.accept(call);
        hangs.entrySet().stream()
                .filter(hang -> call.startsWith(hang.getKey()))
                .forEach(hang -> hang.getValue().join());
        for (Map.Entry<String, Reason> failure : failures.entrySet()) {
            if (call.startsWith(failure.getKey())) {
                throw new AdapterException(failure.getValue(), call + " failed: " + failure.getValue());
            }
        }
    }
}

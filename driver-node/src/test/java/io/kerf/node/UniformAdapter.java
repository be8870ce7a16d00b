package io.kerf.node;

import io.kerf.api.adapter.Adapter;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.Card;
import io.kerf.api.adapter.LayoutScheme;
import io.kerf.api.adapter.Vendor;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.api.layout.GpuLayout;
import io.kerf.api.layout.Layout;
import io.kerf.api.layout.LayoutPresets;
import io.kerf.api.layout.LayoutRule;
import io.kerf.api.layout.PciModel;
import io.kerf.cdi.ContainerEdits;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** GPUs in memory that a mode cuts. Its presets are {@code whole} and each profile's name. */
final class UniformAdapter implements Adapter, LayoutScheme {
    static final String LABEL = "gpu.deckhouse.io/zed-mode";
    static final Profile EIGHTHS = profile("1g.24gb", 1, 0, 1, 2, 3, 4, 5, 6, 7);
    static final Profile HALVES = profile("4g.96gb", 4, 0, 4);

    /** A GPU that is not here is whole. */
    final Map<PciAddress, Profile> modes = new ConcurrentHashMap<>();

    /** Entries such as {@code 0000:3b:00.0 1g.24gb}, also of those that fail. */
    final List<String> switches = new CopyOnWriteArrayList<>();

    /** By an entry of {@link #switches}. */
    final Map<String, Reason> refusals = new ConcurrentHashMap<>();

    volatile List<Profile> profiles = List.of(EIGHTHS, HALVES);
    volatile int mostShown = 8;
    volatile String modeLock;
    volatile String file = "";
    volatile Runnable afterSwitch = () -> {};

    private static Profile profile(String name, int size, Integer... starts) {
        return new Profile(ProfileName.of(name), size * 24576L, size * 38, size, List.of(starts), List.of(), 0);
    }

    @Override
    public Vendor vendor() {
        return new Vendor("zed", "abcd", List.of(), List.of(), Map.of());
    }

    @Override
    public Card inspect(PciAddress gpu) {
        Profile mode = modes.get(gpu);
        List<Partition> partitions = mode == null
                ? List.of()
                : mode.starts().stream()
                        .limit(mostShown)
                        .map(start -> new Slot(mode.name(), start))
                        .map(slot -> new Partition(slot, new DeviceId(gpu, slot).name()))
                        .toList();
        var support = new Capabilities.PartitionSupport(profiles, true);
        var capabilities = new Capabilities("Zed", "Z", "Zap", null, 196608, support, List.of(), 0);
        return new Card("ZED-" + gpu, "1", capabilities, "0", mode != null, modeLock, partitions);
    }

    @Override
    public void setUniformPartitions(PciAddress gpu, ProfileName name) throws AdapterException {
        String call = gpu + " " + (name == null ? "whole" : name);
        switches.add(call);
        if (refusals.containsKey(call)) {
            throw new AdapterException(refusals.get(call), call + " is refused");
        }
        if (name == null) {
            modes.remove(gpu);
        } else {
            modes.put(
                    gpu,
                    inspect(gpu)
                            .capabilities()
                            .profile(name)
                            .orElseThrow(() -> new AdapterException(Reason.UNSUPPORTED, "no mode gives " + name)));
        }
        afterSwitch.run();
    }

    @Override
    public void setPartitioned(PciAddress gpu, boolean partitioned) {
        switches.add(gpu + " on demand");
    }

    @Override
    public Partition createPartition(PciAddress gpu, Slot slot) {
        switches.add(gpu + " " + slot + " on demand");
        return new Partition(slot, null);
    }

    @Override
    public ContainerEdits deviceEdits(DeviceId device) {
        return new ContainerEdits(
                List.of(), List.of(new ContainerEdits.DeviceNode("/dev/" + device, 226, 0)), List.of(), List.of());
    }

    @Override
    public Optional<LayoutScheme> layouts() {
        return Optional.of(this);
    }

    @Override
    public String requestLabel() {
        return LABEL;
    }

    @Override
    public LayoutPresets presets(String node, Map<PciModel, List<Profile>> models) {
        List<Layout> presets = new ArrayList<>(List.of(layout("whole", GpuLayout.WHOLE)));
        models.values().stream()
                .flatMap(List::stream)
                .forEach(profile -> presets.add(layout(profile.name().toString(), GpuLayout.ofMode(profile))));
        return new LayoutPresets(presets, file, Map.of());
    }

    /** The file is a count, and gives the layout {@code own} that many of the smallest profile. */
    @Override
    public List<Layout> read(String text) {
        return List.of(layout("own", GpuLayout.of(Map.of("1g.24gb", Integer.valueOf(text)))));
    }

    private static Layout layout(String name, GpuLayout shape) {
        return new Layout(name, List.of(new LayoutRule(List.of(), List.of(), shape, 0)));
    }
}

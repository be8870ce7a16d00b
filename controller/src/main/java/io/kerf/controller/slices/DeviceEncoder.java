package io.kerf.controller.slices;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.resource.v1.CapacityRequestPolicy;
import io.fabric8.kubernetes.api.model.resource.v1.CapacityRequestPolicyRange;
import io.fabric8.kubernetes.api.model.resource.v1.Counter;
import io.fabric8.kubernetes.api.model.resource.v1.CounterSet;
import io.fabric8.kubernetes.api.model.resource.v1.CounterSetBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceAttribute;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceAttributeBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceCapacity;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceCounterConsumption;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceTaintBuilder;
import io.kerf.api.Names;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.Slot;
import io.kerf.api.device.Strategy;
import io.kerf.api.state.Tenant;
import io.kerf.controller.gpuclass.DeviceClasses;
import io.kerf.controller.gpuclass.MemorySelectors;
import io.kerf.controller.gpuclass.Selection;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.TaintRule;
import io.kerf.kube.resource.Claim;
import io.kerf.kube.resource.Quantities;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes devices in the API's terms. Each has every attribute but those of sharing, since a missing one is an error in CEL. */
final class DeviceEncoder {
    private static final String STANDARD_NUMA_NODE = "resource.kubernetes.io/numaNode";
    private static final int MAX_ATTRIBUTES_AND_CAPACITIES = 32;
    private static final int MAX_STRING_BYTES = 64;

    private static final Map<String, Function<Gpu, String>> GPU_STRINGS = Map.of(
            "vendor", Gpu::vendor,
            "device", gpu -> gpu.labels().getOrDefault(Names.DEVICE_LABEL, ""),
            "productName", gpu -> gpu.capabilities().productName(),
            "gpuUUID", gpu -> gpu.state().uuid(),
            "driverVersion", gpu -> gpu.state().driverVersion(),
            "pciAddress", gpu -> gpu.address().toString(),
            "nvlinkGroup", gpu -> gpu.state().linkGroup(),
            "resource.kubernetes.io/pciBusID", gpu -> gpu.address().toString(),
            "resource.kubernetes.io/pcieRoot", gpu -> gpu.pci().pcieRoot());
    private static final Map<String, ToIntFunction<Gpu>> GPU_NUMBERS = Map.of(
            "ccMajor", gpu -> gpu.computeCapability().major(),
            "ccMinor", gpu -> gpu.computeCapability().minor(),
            "numaNode", gpu -> gpu.pci().numaNode());
    private static final Map<String, Function<SliceDevice, String>> STRINGS = Map.of(
            "deviceType",
            DeviceEncoder::type,
            "migProfile",
            each -> profile(each.id().slot()));
    private static final Map<String, ToIntFunction<SliceDevice>> NUMBERS = Map.of(
            "ordinal", each -> each.access() instanceof SliceDevice.Exclusive exclusive ? exclusive.ordinal() : -1,
            "ordinalFromEnd",
                    each -> each.access() instanceof SliceDevice.Exclusive exclusive ? exclusive.ordinalFromEnd() : -1);

    private DeviceEncoder() {}

    /** The devices of one GPU hold the very same objects for its attributes: replace one, and never change it. */
    static List<Device> of(List<SliceDevice> entries) {
        Map<String, SortedMap<String, DeviceAttribute>> byGpu = new HashMap<>();
        return entries.stream()
                .map(entry -> of(entry, byGpu.computeIfAbsent(entry.gpu().name(), _ -> attributes(entry.gpu()))))
                .toList();
    }

    static Device of(SliceDevice entry) {
        return of(entry, attributes(entry.gpu()));
    }

    private static SortedMap<String, DeviceAttribute> attributes(Gpu gpu) {
        SortedMap<String, DeviceAttribute> attributes = new TreeMap<>();
        GPU_STRINGS.forEach((name, value) -> attributes.put(name, string(value.apply(gpu))));
        GPU_NUMBERS.forEach((name, value) -> attributes.put(name, number(value.applyAsInt(gpu))));
        // Left out when unknown, as the standard asks: a constraint would take two unknowns for a match.
        if (gpu.pci().numaNode() >= 0) {
            attributes.put(STANDARD_NUMA_NODE, number(gpu.pci().numaNode()));
        }
        return attributes;
    }

    private static Device of(SliceDevice entry, SortedMap<String, DeviceAttribute> ofGpu) {
        Map<String, DeviceAttribute> attributes = new TreeMap<>(ofGpu);
        STRINGS.forEach((name, value) -> attributes.put(name, string(value.apply(entry))));
        NUMBERS.forEach((name, value) -> attributes.put(name, number(value.applyAsInt(entry))));
        List<String> tokens = entry.tokens();
        for (int from = 0; from < tokens.size(); from += Selection.TOKENS_PER_ATTRIBUTE) {
            List<String> set = tokens.subList(from, Math.min(tokens.size(), from + Selection.TOKENS_PER_ATTRIBUTE));
            attributes.put(
                    Selection.DOMAIN + "/set" + from / Selection.TOKENS_PER_ATTRIBUTE, string(String.join(".", set)));
        }
        if (entry.name().strategy() == null
                && entry.gpu().staleNames().includeNameOf(entry.gpu().vendor(), entry.id())) {
            attributes.put(
                    DeviceClasses.STALE_NAME,
                    new DeviceAttributeBuilder().withBool(true).build());
        }
        if (entry.access() instanceof SliceDevice.Exclusive exclusive && exclusive.minRequestMiB() > 0) {
            attributes.put(MemorySelectors.MIN_REQUEST, number(exclusive.minRequestMiB()));
        }
        Device device = device(entry.name().toString(), attributes, entry.gpu().memoryMiB(entry.id()));
        device.setTaints(entry.gpu().copiedTaints(entry.name()).stream()
                .map(TaintRule::inSlice)
                .toList());
        if (entry.access() instanceof SliceDevice.Shared shared) {
            share(device, entry, shared);
        }
        Set<String> units = entry.access().units();
        if (!units.isEmpty()) {
            device.setConsumesCounters(List.of(consumption(counterSetName(entry.gpu()), units, 1)));
        }
        return device;
    }

    private static void share(Device device, SliceDevice entry, SliceDevice.Shared access) {
        device.setAllowMultipleAllocations(true);
        device.getAttributes()
                .put("sharingStrategy", string(String.valueOf(entry.name().strategy())));
        device.getAttributes()
                .put(
                        DeviceClasses.MEMORY_CAP,
                        string(entry.gpu().memoryCap(entry.name()).toString()));
        Map<String, DeviceCapacity> capacity = device.getCapacity();
        capacity.put(DeviceName.SHARE_PERCENT, divisible(count(100), count(100), count(1), count(1)));
        // Without a default of zero, each share would be charged all of the memory.
        capacity.put(
                DeviceName.MEMORY,
                divisible(
                        Quantities.ofMebibytes(entry.gpu().memoryMiB(entry.id())),
                        count(0),
                        count(0),
                        Quantities.ofMebibytes(1)));
        if (entry.name().strategy() == Strategy.MPS) {
            Tenant tenant = access.tenant();
            device.getAttributes().put(Tenant.ATTRIBUTE, string(tenant == null ? "" : tenant.attribute()));
            int clients = Math.max(
                    1, entry.gpu().capabilities().mpsClientsOf(entry.id().slot()));
            capacity.put(
                    DeviceName.MPS_CLIENTS,
                    divisible(count(clients), count(1), count(1), clients > 1 ? count(1) : null));
        }
        if (device.getAttributes().size() + capacity.size() > MAX_ATTRIBUTES_AND_CAPACITIES) {
            // Only an MPS device with nearly the most tokens comes to this. It means nothing on a shared device.
            device.getAttributes().remove("ordinalFromEnd");
        }
        if (access.gated()) {
            device.setBindingConditions(List.of(Claim.SHARE_GRANTED));
            device.setBindingFailureConditions(List.of(Claim.SHARE_REFUSED));
        }
    }

    private static DeviceCapacity divisible(Quantity value, Quantity unasked, Quantity least, @Nullable Quantity step) {
        var policy = new CapacityRequestPolicy();
        policy.setDefault(unasked);
        policy.setValidRange(new CapacityRequestPolicyRange(null, least, step));
        return new DeviceCapacity(policy, value);
    }

    /** A device that stands for no hardware, and whose capacity satisfies any request. */
    static Device placeholder(String name) {
        Map<String, DeviceAttribute> attributes = new TreeMap<>();
        DeviceAttribute blank = string("");
        DeviceAttribute unknown = number(-1);
        Stream.concat(GPU_STRINGS.keySet().stream(), STRINGS.keySet().stream())
                .forEach(key -> attributes.put(key, blank));
        Stream.concat(GPU_NUMBERS.keySet().stream(), NUMBERS.keySet().stream())
                .forEach(key -> attributes.put(key, unknown));
        attributes.put("deviceType", string("placeholder"));
        Device device = device(name, attributes, 1L << 30);
        device.getCapacity().put(DeviceName.SHARE_PERCENT, new DeviceCapacity(null, count(100)));
        device.getCapacity().put(DeviceName.MPS_CLIENTS, new DeviceCapacity(null, count(999)));
        return device;
    }

    /** The taint has a time, or the API server would give it one. */
    static Device taintedPlaceholder(String name) {
        Device device = placeholder(name);
        device.setTaints(List.of(new DeviceTaintBuilder()
                .withKey(Names.DRIVER + "/placeholder")
                .withEffect("NoSchedule")
                .withTimeAdded(Instant.EPOCH.toString())
                .build()));
        return device;
    }

    static CounterSet counterSet(Gpu gpu) {
        return counterSet(counterSetName(gpu), gpu.capabilities().geometry().units(null));
    }

    static CounterSet counterSet(String name, Collection<String> units) {
        return new CounterSetBuilder()
                .withName(name)
                .withCounters(counters(units, 1))
                .build();
    }

    static DeviceCounterConsumption consumption(String counterSet, Collection<String> units, int amount) {
        var consumption = new DeviceCounterConsumption();
        consumption.setCounterSet(counterSet);
        consumption.setCounters(counters(units, amount));
        return consumption;
    }

    private static Device device(String name, Map<String, DeviceAttribute> attributes, long memoryMiB) {
        var device = new Device();
        device.setName(name);
        device.setAttributes(attributes);
        device.setCapacity(
                new TreeMap<>(Map.of(DeviceName.MEMORY, new DeviceCapacity(null, Quantities.ofMebibytes(memoryMiB)))));
        return device;
    }

    private static Quantity count(int amount) {
        return new Quantity(Integer.toString(amount));
    }

    private static String type(SliceDevice entry) {
        if (entry.access() instanceof SliceDevice.Shared) {
            return "share";
        }
        if (entry.gpu().capabilities().onlyPassesThrough()) {
            return "vfio";
        }
        return entry.id().slot() == null ? "physical" : "mig";
    }

    private static String profile(@Nullable Slot slot) {
        return slot == null ? "" : slot.profile().toString();
    }

    private static String counterSetName(Gpu gpu) {
        return DeviceId.whole(gpu.address()).name();
    }

    private static Map<String, Counter> counters(Collection<String> units, int amount) {
        Map<String, Counter> counters = new TreeMap<>();
        var counter = new Counter(count(amount));
        units.forEach(unit -> counters.put(unit, counter));
        return counters;
    }

    private static DeviceAttribute string(String text) {
        while (text.getBytes(UTF_8).length > MAX_STRING_BYTES) {
            text = text.substring(0, text.offsetByCodePoints(text.length(), -1));
        }
        var attribute = new DeviceAttribute();
        attribute.setString(text);
        return attribute;
    }

    private static DeviceAttribute number(long value) {
        var attribute = new DeviceAttribute();
        attribute.setInt(value);
        return attribute;
    }
}

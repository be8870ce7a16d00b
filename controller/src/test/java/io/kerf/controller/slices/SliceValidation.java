package io.kerf.controller.slices;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;

import com.google.errorprone.annotations.FormatMethod;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.resource.v1.CapacityRequestPolicy;
import io.fabric8.kubernetes.api.model.resource.v1.CounterSet;
import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceAttribute;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceCounterConsumption;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSliceSpec;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What a version of Kubernetes refuses in a ResourceSlice, and what makes its scheduler set a pool aside. The numbers are
 * the constants of each version's {@code resource/v1/types.go}, and none is taken from Kerf. From 1.35 to 1.37 they are
 * the same.
 */
final class SliceValidation {
    private static final String LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
    private static final Pattern DNS_LABEL = Pattern.compile("(?=.{1,63}$)" + LABEL);
    private static final Pattern DNS_SUBDOMAIN = Pattern.compile("(?=.{1,253}$)%1$s(\\.%1$s)*".formatted(LABEL));
    private static final Pattern POOL = Pattern.compile("(?=.{1,253}$)%1$s([./]%1$s)*".formatted(LABEL));
    private static final Pattern ATTRIBUTE =
            Pattern.compile("((?=[^/]{1,63}/)%1$s(\\.%1$s)*/)?[A-Za-z_]\\w{0,31}".formatted(LABEL));
    private static final String WORD = "(?=[^/]{1,63}$)[A-Za-z0-9]([-\\w.]*[A-Za-z0-9])?";
    private static final Pattern LABEL_KEY = Pattern.compile("(%1$s(\\.%1$s)*/)?%2$s".formatted(LABEL, WORD));
    private static final Pattern LABEL_VALUE = Pattern.compile("(" + WORD + ")?");

    private final boolean countersApart;
    private final List<String> problems = new ArrayList<>();

    private SliceValidation(int minor) {
        countersApart = minor >= 35;
    }

    /** Why the API server would refuse the slice. */
    static List<String> ofSlice(int minor, ResourceSlice slice) {
        var validation = new SliceValidation(minor);
        validation.slice(slice);
        return validation.problems;
    }

    /** Why the scheduler would take any pool of these slices to be incomplete or invalid. */
    static List<String> ofPools(int minor, Collection<ResourceSlice> slices) {
        var validation = new SliceValidation(minor);
        slices.stream()
                .map(ResourceSlice::getSpec)
                .collect(groupingBy(spec -> spec.getPool().getName()))
                .forEach(validation::pool);
        return validation.problems;
    }

    private void pool(String name, List<ResourceSliceSpec> slices) {
        require(
                slices.stream().map(ResourceSliceSpec::getPool).distinct().count() == 1
                        && slices.getFirst().getPool().getResourceSliceCount() == slices.size(),
                "pool %s is incomplete",
                name);
        List<Device> devices =
                slices.stream().flatMap(slice -> slice.getDevices().stream()).toList();
        List<CounterSet> sets = slices.stream()
                .flatMap(slice -> slice.getSharedCounters().stream())
                .toList();
        unique("device", devices.stream().map(Device::getName));
        unique("counter set", sets.stream().map(CounterSet::getName));
        countersExist(devices, sets);
    }

    private void slice(ResourceSlice slice) {
        matches("slice", slice.getMetadata().getName(), DNS_SUBDOMAIN);
        slice.getMetadata().getLabels().forEach((key, value) -> {
            matches("label", key, LABEL_KEY);
            matches("label value", value, LABEL_VALUE);
        });
        slice.getMetadata().getAnnotations().keySet().forEach(key -> matches("annotation", key, LABEL_KEY));
        ResourceSliceSpec spec = slice.getSpec();
        matches("pool", spec.getPool().getName(), POOL);
        require(spec.getPool().getResourceSliceCount() > 0, "the pool has no slices");
        require(
                setAmong(spec.getNodeName(), spec.getNodeSelector(), spec.getAllNodes()) == 1,
                "the slice must select its nodes in one way");
        require(
                spec.getNodeSelector() == null
                        || spec.getNodeSelector().getNodeSelectorTerms().size() == 1,
                "a node selector must have one term");

        unique("device", spec.getDevices().stream().map(Device::getName));
        spec.getDevices().forEach(this::device);
        unique("counter set", spec.getSharedCounters().stream().map(CounterSet::getName));
        spec.getSharedCounters().forEach(set -> counters(set.getName(), set.getCounters()));
        if (countersApart) {
            sizesFrom135(spec);
        } else {
            sizesOf134(spec);
        }
    }

    private void sizesOf134(ResourceSliceSpec spec) {
        atMost(128, spec.getDevices().size(), "devices");
        atMost(
                32,
                spec.getSharedCounters().stream()
                        .mapToInt(set -> set.getCounters().size())
                        .sum(),
                "counters");
        atMost(1024, spec.getDevices().stream().mapToInt(this::consumed).sum(), "counters consumed");
        spec.getDevices().forEach(device -> atMost(32, consumed(device), "counters consumed by a device"));
        countersExist(spec.getDevices(), spec.getSharedCounters());
    }

    private void sizesFrom135(ResourceSliceSpec spec) {
        require(spec.getDevices().isEmpty() || spec.getSharedCounters().isEmpty(), "counters are beside devices");
        boolean advanced = spec.getDevices().stream()
                .anyMatch(device -> consumed(device) > 0 || !device.getTaints().isEmpty());
        atMost(advanced ? 64 : 128, spec.getDevices().size(), "devices");
        atMost(8, spec.getSharedCounters().size(), "counter sets");
        spec.getDevices()
                .forEach(device -> atMost(2, device.getConsumesCounters().size(), "counter sets of a device"));
    }

    private void device(Device device) {
        matches("device", device.getName(), DNS_LABEL);
        atMost(32, device.getAttributes().size() + device.getCapacity().size(), "attributes and capacities");
        device.getAttributes().forEach(this::attribute);
        device.getCapacity().forEach((name, capacity) -> {
            matches("capacity", name, ATTRIBUTE);
            if (capacity.getRequestPolicy() != null) {
                require(Boolean.TRUE.equals(device.getAllowMultipleAllocations()), "%s cannot be divided", name);
                requestPolicy(name, capacity.getValue(), capacity.getRequestPolicy());
            }
        });
        unique("consumed set", device.getConsumesCounters().stream().map(DeviceCounterConsumption::getCounterSet));
        device.getConsumesCounters().forEach(each -> counters(each.getCounterSet(), each.getCounters()));

        atMost(countersApart ? 16 : 4, device.getTaints().size(), "taints");
        device.getTaints().forEach(taint -> {
            matches("taint", taint.getKey(), LABEL_KEY);
            matches("taint value", Objects.requireNonNullElse(taint.getValue(), ""), LABEL_VALUE);
            require(Set.of("NoSchedule", "NoExecute").contains(taint.getEffect()), "a taint has an unknown effect");
        });

        List<String> conditions = device.getBindingConditions();
        List<String> failures = device.getBindingFailureConditions();
        atMost(4, Math.max(conditions.size(), failures.size()), "binding conditions");
        require(conditions.isEmpty() == failures.isEmpty(), "binding conditions need failure conditions");
        unique("condition", Stream.concat(conditions.stream(), failures.stream()));
        Stream.concat(conditions.stream(), failures.stream()).forEach(each -> matches("condition", each, LABEL_KEY));
    }

    private void attribute(String name, DeviceAttribute value) {
        matches("attribute", name, ATTRIBUTE);
        require(
                setAmong(value.getString(), value.getInt(), value.getBool(), value.getVersion()) == 1,
                "%s must have one value",
                name);
        atMost(64, value.getString() == null ? 0 : value.getString().getBytes(UTF_8).length, "bytes in a value");
    }

    private void requestPolicy(String name, Quantity capacity, CapacityRequestPolicy policy) {
        BigDecimal least = policy.getValidRange().getMin().getNumericalAmount();
        BigDecimal room = capacity.getNumericalAmount().subtract(least);
        BigDecimal unasked = policy.getDefault().getNumericalAmount().subtract(least);
        require(room.signum() >= 0 && unasked.signum() >= 0, "the least of %s is too large", name);
        if (policy.getValidRange().getStep() != null) {
            BigDecimal step = policy.getValidRange().getStep().getNumericalAmount();
            require(
                    step.signum() > 0
                            && step.compareTo(room) <= 0
                            && unasked.remainder(step).signum() == 0,
                    "the step of %s does not fit",
                    name);
        }
    }

    private void counters(String set, Map<String, ?> counters) {
        matches("counter set", set, DNS_LABEL);
        require(!counters.isEmpty(), "%s has no counters", set);
        atMost(32, counters.size(), "counters in a set");
        counters.keySet().forEach(name -> matches("counter", name, DNS_LABEL));
    }

    private void countersExist(List<Device> devices, List<CounterSet> sets) {
        Map<String, Set<String>> known = new HashMap<>();
        sets.forEach(set -> known.put(set.getName(), set.getCounters().keySet()));
        for (Device device : devices) {
            device.getConsumesCounters()
                    .forEach(each -> require(
                            known.getOrDefault(each.getCounterSet(), Set.of())
                                    .containsAll(each.getCounters().keySet()),
                            "%s consumes an unknown counter",
                            device.getName()));
        }
    }

    private int consumed(Device device) {
        return device.getConsumesCounters().stream()
                .mapToInt(each -> each.getCounters().size())
                .sum();
    }

    private static long setAmong(Object... fields) {
        return Stream.of(fields).filter(Objects::nonNull).count();
    }

    private void unique(String what, Stream<String> names) {
        Set<String> seen = new HashSet<>();
        names.forEach(name -> require(seen.add(name), "%s %s is there twice", what, name));
    }

    private void matches(String what, String name, Pattern pattern) {
        require(pattern.matcher(name).matches(), "%s \"%s\" is malformed or too long", what, name);
    }

    private void atMost(int limit, int count, String what) {
        require(count <= limit, "%d %s, of %d at most", count, what, limit);
    }

    @FormatMethod
    private void require(boolean holds, String otherwise, Object... arguments) {
        if (!holds) {
            problems.add(otherwise.formatted(arguments));
        }
    }
}

package io.kerf.controller.admission.pod;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.resource.v1.CapacityRequirements;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequest;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceSubRequest;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceSubRequestBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplate;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplateBuilder;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.MemoryCap;
import io.kerf.api.device.Strategy;
import io.kerf.api.state.Capacity;
import io.kerf.controller.admission.DeviceCounts;
import io.kerf.controller.admission.pod.GpuRequest.Range;
import io.kerf.controller.gpuclass.Amount;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.gpuclass.DeviceClasses;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.MemorySelectors;
import io.kerf.controller.gpuclass.Shape;
import io.kerf.controller.gpuclass.ShareSpec;
import io.kerf.controller.scheduler.AllocatorCost.Form;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The ResourceClaimTemplate for some of a pod's devices. Its name says all that it holds, so pods that ask alike share
 * one, queues that group pods by their claims see one group, and one that is lost can be written again.
 *
 * @param size what it takes of each device
 * @param count how many devices the pod asks for, of which it holds the piece
 */
public record GeneratedTemplate(
        Found found, Amount size, Form form, int count, Range piece, SizeSteps steps, GpuFilter filter) {
    /** Only a window depends on the pod's other devices. */
    static GeneratedTemplate of(
            Found found, Amount size, Form form, int count, Range piece, SizeSteps steps, GpuFilter filter) {
        return switch (form) {
            case WINDOWS, PAIRS -> new GeneratedTemplate(found, size, form, count, piece, steps, filter);
            case COUNT, UNORDERED_COUNT, SHARES ->
                new GeneratedTemplate(found, size, Form.COUNT, piece.size(), new Range(0, piece.size()), steps, filter);
        };
    }

    /** What a template of this name stood for, even if its class has changed since. */
    public static Optional<GeneratedTemplate> parse(String name, Catalog catalog) {
        return TemplateName.parse(name, catalog);
    }

    /** The template of this name, if admission could write one now. */
    public static Optional<ResourceClaimTemplate> named(String name, Catalog catalog) {
        return named(name, catalog, Map.of());
    }

    /** The same for a pod with these annotations, which may be HAMi's. */
    public static Optional<ResourceClaimTemplate> named(String name, Catalog catalog, Map<String, String> annotations) {
        return parse(name, catalog)
                .map(template -> template.filter.equals(GpuFilter.NONE)
                        ? template
                        : template.with(GpuFilter.of(new HamiNames(catalog.primaryVendorNames()), annotations)))
                .filter(template -> template.isValid() && template.name().equals(name))
                .map(GeneratedTemplate::toTemplate);
    }

    private GeneratedTemplate with(GpuFilter other) {
        return new GeneratedTemplate(found, size, form, count, piece, steps, other);
    }

    private boolean isValid() {
        ShareSpec share = resource().share();
        boolean fitsResource = switch (size) {
            case Amount.Percent(int percent) ->
                share != null && 0 < percent && percent <= requireNonNullElse(share.percent(), Capacity.WHOLE_PERCENT);
            case Amount.Devices _ -> share == null;
            case Amount.Memory _ -> share == null || resource().byMemory();
        };
        return fitsResource
                && piece.size() > 0
                && count <= DeviceCounts.MAX_DEVICES
                && new Range(0, count).contains(piece);
    }

    public GpuResource resource() {
        return found.offer();
    }

    /** That of the limit which it replaces. */
    Amount amount() {
        return size.times(piece.size());
    }

    public String name() {
        return TemplateName.of(this);
    }

    public ResourceClaimTemplate toTemplate() {
        return new ResourceClaimTemplateBuilder()
                .withMetadata(DeviceClasses.metadata(name(), resource()))
                .withNewSpec()
                .withNewSpec()
                .withNewDevices()
                .withRequests(requests())
                .endDevices()
                .endSpec()
                .endSpec()
                .build();
    }

    private List<DeviceRequest> requests() {
        if (form != Form.WINDOWS && form != Form.PAIRS) {
            boolean smallest = resource().shape() instanceof Shape.Smallest;
            return List.of(request(smallest ? MemorySelectors.SMALLEST_REQUEST : "gpu", count, List.of()));
        }
        return IntStream.iterate(piece.from(), from -> from < piece.to(), from -> from + form.stride())
                .mapToObj(from -> window(new Range(from, Math.min(from + form.stride(), piece.to()))))
                .toList();
    }

    private DeviceRequest window(Range devices) {
        return request(
                "gpu-" + devices.from(),
                devices.size(),
                List.of("%1$s.ordinal >= %2$s && %1$s.ordinalFromEnd >= %3$s"
                        .formatted(DeviceClasses.ATTRIBUTES, devices.from(), count - devices.to())));
    }

    private DeviceRequest request(String name, int devices, List<String> selectors) {
        List<DeviceSubRequest> alternatives = IntStream.range(0, steps.count())
                .mapToObj(step -> subrequest(step, devices, selectors))
                .toList();
        var request = new DeviceRequestBuilder().withName(name);
        if (alternatives.size() > 1) {
            return request.withFirstAvailable(alternatives).build();
        }
        DeviceSubRequest only = alternatives.getFirst();
        return request.withNewExactly()
                .withDeviceClassName(only.getDeviceClassName())
                .withAllocationMode(only.getAllocationMode())
                .withCount(only.getCount())
                .withCapacity(only.getCapacity())
                .withSelectors(only.getSelectors())
                .endExactly()
                .build();
    }

    private DeviceSubRequest subrequest(int step, int devices, List<String> selectors) {
        var request = new DeviceSubRequestBuilder()
                .withName("size-" + step)
                .withDeviceClassName(resource().name())
                .withAllocationMode("ExactCount")
                .withCount((long) devices)
                .withCapacity(capacity(step));
        List<String> bySize =
                steps.terms(step, resource(), size instanceof Amount.Memory memory ? memory.mebibytes() : 0, devices);
        Stream.of(List.of(String.join(" && ", bySize)), selectors, filter.selectors(), capSelectors())
                .flatMap(List::stream)
                .filter(expression -> !expression.isEmpty())
                .forEach(expression ->
                        request.addNewSelector().withNewCel(expression).endSelector());
        return request.build();
    }

    /** Only HAMi's names give a share by memory a least percent, and they promise a cap. */
    private List<String> capSelectors() {
        return resource().strategy() == Strategy.TIME_SLICING
                        && size instanceof Amount.Memory memory
                        && memory.percent() > 0
                ? List.of("%s.?%s.orValue(\"\") == \"%s\""
                        .formatted(DeviceClasses.ATTRIBUTES, DeviceClasses.MEMORY_CAP, MemoryCap.DRIVER))
                : List.of();
    }

    private @Nullable CapacityRequirements capacity(int step) {
        return switch (size) {
            case Amount.Percent(int percent) ->
                new CapacityRequirements(Map.of(DeviceName.SHARE_PERCENT, new Quantity(Integer.toString(percent))));
            case Amount.Memory memory
            when resource().share() != null -> new CapacityRequirements(steps.share(step, memory));
            case Amount.Memory _, Amount.Devices _ -> null;
        };
    }
}

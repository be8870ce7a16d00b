package io.kerf.controller.admission.pod;

import static java.lang.Integer.parseInt;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.resource.v1.CapacityRequirements;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequest;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplate;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplateBuilder;
import io.kerf.api.device.DeviceName;
import io.kerf.api.state.Capacity;
import io.kerf.controller.admission.DeviceCounts;
import io.kerf.controller.admission.pod.GpuRequest.Range;
import io.kerf.controller.gpuclass.Amount;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.DeviceClasses;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.ShareSpec;
import io.kerf.controller.scheduler.AllocatorCost.Form;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * The ResourceClaimTemplate for some of a pod's devices. Its name says all that it holds, so pods that ask alike share
 * one, queues that group pods by their claims see one group, and one that is lost can be written again.
 *
 * @param size what it takes of each device
 * @param count how many devices the pod asks for, of which it holds the piece
 */
public record GeneratedTemplate(GpuResource resource, Amount size, Form form, int count, Range piece) {
    // A dot parts the amount from the resource's name: an amount never has one, so no two templates get the same name.
    private static final Pattern NAME = Pattern.compile(
            "kerf\\.(?<resource>.+)\\.(x(?<count>\\d{1,2})(?<pairs>-in-pairs)?|(?<percent>\\d{1,3})-percent|(?<from>\\d{1,2})-to-(?<to>\\d{1,2})-of-(?<all>\\d{1,2}))");

    /** Only a window depends on the pod's other devices. */
    static GeneratedTemplate of(GpuResource resource, Amount size, Form form, int count, Range piece) {
        return switch (form) {
            case WINDOWS, PAIRS -> new GeneratedTemplate(resource, size, form, count, piece);
            case SHARES -> new GeneratedTemplate(resource, size, form, 1, new Range(0, 1));
            case COUNT, UNORDERED_COUNT ->
                new GeneratedTemplate(resource, size, Form.COUNT, piece.size(), new Range(0, piece.size()));
        };
    }

    /** What a template of this name stood for, even if its class has changed since. */
    public static Optional<GeneratedTemplate> parse(String name, Catalog catalog) {
        Matcher parts = NAME.matcher(name);
        if (!parts.matches() || !(catalog.find(parts.group("resource")) instanceof Catalog.Lookup.Found found)) {
            return Optional.empty();
        }
        if (parts.group("percent") != null) {
            return Optional.of(of(
                    found.offer(),
                    new Amount.Percent(parseInt(parts.group("percent"))),
                    Form.SHARES,
                    1,
                    new Range(0, 1)));
        }
        boolean window = parts.group("all") != null;
        int count = parseInt(parts.group(window ? "all" : "count"));
        Range piece = window
                ? new Range(parseInt(parts.group("from")) - 1, parseInt(parts.group("to")))
                : new Range(0, count);
        Form form = window ? Form.WINDOWS : parts.group("pairs") != null ? Form.PAIRS : Form.COUNT;
        return Optional.of(of(found.offer(), new Amount.Devices(1), form, count, piece));
    }

    /** The template of this name, if admission could write one now. */
    public static Optional<ResourceClaimTemplate> named(String name, Catalog catalog) {
        return parse(name, catalog)
                .filter(template -> template.isValid() && template.name().equals(name))
                .map(GeneratedTemplate::toTemplate);
    }

    private boolean isValid() {
        ShareSpec share = resource.share();
        return switch (size) {
            case Amount.Percent(int percent) ->
                share != null && 0 < percent && percent <= requireNonNullElse(share.percent(), Capacity.WHOLE_PERCENT);
            case Amount.Devices _ ->
                share == null
                        && piece.size() > 0
                        && count <= DeviceCounts.MAX_DEVICES
                        && new Range(0, count).contains(piece);
        };
    }

    /** That of the limit which it replaces. */
    int quantity() {
        return piece.size() * resource.quantityOf(size);
    }

    public String name() {
        String amount = switch (size) {
            case Amount.Percent(int percent) -> percent + "-percent";
            case Amount.Devices _
            when form == Form.WINDOWS -> (piece.from() + 1) + "-to-" + piece.to() + "-of-" + count;
            case Amount.Devices _ -> "x" + count + (form == Form.PAIRS ? "-in-pairs" : "");
        };
        return "kerf." + resource.name() + "." + amount;
    }

    public ResourceClaimTemplate toTemplate() {
        return new ResourceClaimTemplateBuilder()
                .withMetadata(DeviceClasses.metadata(name(), resource))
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
            return List.of(request("gpu", count));
        }
        return IntStream.iterate(piece.from(), from -> from < piece.to(), from -> from + form.stride())
                .mapToObj(from -> window(new Range(from, Math.min(from + form.stride(), piece.to()))))
                .toList();
    }

    private DeviceRequest window(Range devices) {
        return request("gpu-" + devices.from(), devices.size())
                .edit()
                .editExactly()
                .addNewSelector()
                .withNewCel("%1$s.ordinal >= %2$s && %1$s.ordinalFromEnd >= %3$s"
                        .formatted(DeviceClasses.ATTRIBUTES, devices.from(), count - devices.to()))
                .endSelector()
                .endExactly()
                .build();
    }

    private DeviceRequest request(String name, int devices) {
        CapacityRequirements capacity = switch (size) {
            case Amount.Devices _ -> null;
            case Amount.Percent(int percent) ->
                new CapacityRequirements(Map.of(DeviceName.SHARE_PERCENT, new Quantity(Integer.toString(percent))));
        };
        return new DeviceRequestBuilder()
                .withName(name)
                .withNewExactly()
                .withDeviceClassName(resource.name())
                .withAllocationMode("ExactCount")
                .withCount((long) devices)
                .withCapacity(capacity)
                .endExactly()
                .build();
    }
}

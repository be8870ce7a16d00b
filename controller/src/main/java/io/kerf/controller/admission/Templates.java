package io.kerf.controller.admission;

import static java.lang.Integer.parseInt;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.resource.v1.CapacityRequirements;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequest;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplate;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplateBuilder;
import io.kerf.api.device.DeviceName;
import io.kerf.controller.admission.Demand.Range;
import io.kerf.controller.admission.Search.Form;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.gpuclass.DeviceClasses;
import io.kerf.controller.gpuclass.GpuResource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the ResourceClaimTemplate for a piece of a demand. Its name says what it holds, so all pods that ask alike
 * share one, and queues that group pods by their claims see one group.
 */
final class Templates {
    private static final Pattern NAME = Pattern.compile(
            "kerf\\.(?<offer>.+)\\.(x(?<count>\\d{1,2})(?<pairs>-in-pairs)?|(?<percent>\\d{1,3})-percent|(?<from>\\d{1,2})-to-(?<to>\\d{1,2})-of-(?<all>\\d{1,2}))");

    record Limit(String resource, int quantity) {}

    private Templates() {}

    /** What a template of this name stands for, if it is one of these. */
    static Optional<Limit> limitOf(String name, Catalog catalog) {
        Matcher parts = NAME.matcher(name);
        if (!parts.matches() || !(catalog.find(parts.group("offer")) instanceof Found found)) {
            return Optional.empty();
        }
        int quantity;
        if (parts.group("percent") != null) {
            quantity = found.offer().isByPercent() ? parseInt(parts.group("percent")) : 1;
        } else if (parts.group("count") != null) {
            quantity = parseInt(parts.group("count"));
        } else {
            quantity = parseInt(parts.group("to")) - parseInt(parts.group("from")) + 1;
        }
        return Optional.of(new Limit(found.offer().resourceName(), quantity));
    }

    /** The template of this name, if admission could have written one. */
    static Optional<ResourceClaimTemplate> named(String name, Catalog catalog) {
        Matcher parts = NAME.matcher(name);
        if (!parts.matches() || !(catalog.find(parts.group("offer")) instanceof Found found)) {
            return Optional.empty();
        }
        return of(found.offer(), parts)
                .filter(template -> template.getMetadata().getName().equals(name));
    }

    private static Optional<ResourceClaimTemplate> of(GpuResource offer, Matcher name) {
        if (name.group("percent") != null) {
            int percent = parseInt(name.group("percent"));
            return Optional.ofNullable(offer.share())
                    .filter(share -> 0 < percent && percent <= requireNonNullElse(share.percent(), 100))
                    .map(_ -> of(offer, percent, Form.SHARES, 1, new Range(0, 1)));
        }
        boolean window = name.group("all") != null;
        int count = parseInt(name.group(window ? "all" : "count"));
        Range piece =
                window ? new Range(parseInt(name.group("from")) - 1, parseInt(name.group("to"))) : new Range(0, count);
        Form form = window ? Form.WINDOWS : name.group("pairs") != null ? Form.PAIRS : Form.COUNT;
        return offer.share() == null
                        && piece.size() > 0
                        && count <= Amounts.MAX_DEVICES
                        && new Range(0, count).contains(piece)
                ? Optional.of(of(offer, null, form, count, piece))
                : Optional.empty();
    }

    static ResourceClaimTemplate of(Route.Leg leg, Range piece) {
        Demand demand = leg.demand();
        return of(demand.offer(), demand.percent(), leg.form(), demand.count(), piece);
    }

    private static ResourceClaimTemplate of(
            GpuResource offer, @Nullable Integer percent, Form form, int count, Range piece) {
        if (percent != null) {
            DeviceRequest share = request("gpu", offer, 1);
            share.getExactly()
                    .setCapacity(new CapacityRequirements(
                            Map.of(DeviceName.SHARE_PERCENT, new Quantity(percent.toString()))));
            return template(offer, percent + "-percent", List.of(share));
        }
        return switch (form) {
            case WINDOWS ->
                template(
                        offer,
                        "%d-to-%d-of-%d".formatted(piece.from() + 1, piece.to(), count),
                        windows(offer, form, count, piece));
            case PAIRS -> template(offer, "x%d-in-pairs".formatted(count), windows(offer, form, count, piece));
            case COUNT, UNORDERED_COUNT, SHARES ->
                template(offer, "x" + piece.size(), List.of(request("gpu", offer, piece.size())));
        };
    }

    private static List<DeviceRequest> windows(GpuResource offer, Form form, int count, Range piece) {
        int stride = form.stride();
        return IntStream.iterate(piece.from(), from -> from < piece.to(), from -> from + stride)
                .mapToObj(from -> window(offer, count, new Range(from, Math.min(from + stride, piece.to()))))
                .toList();
    }

    private static DeviceRequest window(GpuResource offer, int count, Range devices) {
        DeviceRequest request = request("gpu-" + devices.from(), offer, devices.size());
        return request.edit()
                .editExactly()
                .addNewSelector()
                .withNewCel("%1$s.ordinal >= %2$d && %1$s.ordinalFromEnd >= %3$d"
                        .formatted(DeviceClasses.ATTRIBUTES, devices.from(), count - devices.to()))
                .endSelector()
                .endExactly()
                .build();
    }

    private static DeviceRequest request(String name, GpuResource offer, int count) {
        return new DeviceRequestBuilder()
                .withName(name)
                .withNewExactly()
                .withDeviceClassName(offer.name())
                .withAllocationMode("ExactCount")
                .withCount((long) count)
                .endExactly()
                .build();
    }

    // A dot parts the amount from the offer's name: an amount never has one, so no two templates get the same name.
    private static ResourceClaimTemplate template(GpuResource offer, String amount, List<DeviceRequest> requests) {
        return new ResourceClaimTemplateBuilder()
                .withMetadata(DeviceClasses.metadata("kerf." + offer.name() + "." + amount, offer))
                .withNewSpec()
                .withNewSpec()
                .withNewDevices()
                .withRequests(requests)
                .endDevices()
                .endSpec()
                .endSpec()
                .build();
    }
}

package io.kerf.controller.admission.pod;

import static java.util.Objects.requireNonNullElse;

import io.kerf.controller.admission.pod.ContainerLimit.Known;
import io.kerf.controller.gpuclass.Amount;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.kube.resource.Quantities;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The first stage: what a pod asks of Kerf.
 *
 * <p>A pod comes again when another webhook has added to it. Only if it is judged as a whole can a new init container
 * borrow, or the total be held to what a node has, so the claims of an earlier review are read as the limits they were.
 *
 * @param byResource the known limits together: one for each resource and size of share, in the order of their names
 * @param generatedClaims the names of those entries of {@code spec.resourceClaims}
 */
public record GpuRequests(
        PodSummary pod, List<ContainerLimit> limits, List<GpuRequest> byResource, Set<String> generatedClaims) {
    /** How the entries that admission adds are named. A number follows. */
    static final String CLAIM_PREFIX = "gpu-";

    private static final Pattern CLAIM_NAME = Pattern.compile(CLAIM_PREFIX + "\\d+");

    /** {@code isForeign} says whether a resource name is, for this pod, not Kerf's to judge. */
    public static GpuRequests parse(PodSummary pod, Catalog catalog, Predicate<String> isForeign) {
        Map<String, GeneratedTemplate> generated = new HashMap<>();
        for (PodSummary.ClaimReference claim : pod.claims()) {
            if (CLAIM_NAME.matcher(claim.name()).matches()) {
                GeneratedTemplate.parse(claim.templateName(), catalog)
                        .filter(template -> !isForeign.test(template.resource().resourceName()))
                        .ifPresent(template -> generated.put(claim.name(), template));
            }
        }
        var hami = new HamiNames(catalog.primaryVendorNames());
        boolean forHami = (hami.areIn(pod) && !isForeign.test(hami.vendor().gpu()))
                || generated.values().stream()
                        .anyMatch(template -> !template.filter().equals(GpuFilter.NONE));
        GpuFilter filter = forHami ? GpuFilter.of(hami, pod.annotations()) : GpuFilter.NONE;
        List<ContainerLimit> limits = new ArrayList<>();
        Map<String, GpuRequest> byKind = new TreeMap<>();
        for (ContainerSummary container : pod.containers()) {
            List<ContainerLimit> own = read(container, pod, generated, catalog, isForeign);
            limits.addAll(own);
            amounts(own).forEach((found, amount) -> {
                var none = GpuRequest.none(found, amount, filter);
                byKind.compute(
                        found.offer().name() + " " + none.percent() + " " + none.memoryMiB()
                                + (amount instanceof Amount.Memory memory ? " " + memory.percent() : ""),
                        (_, before) -> requireNonNullElse(before, none).and(container, amount.devices()));
            });
        }
        return new GpuRequests(pod, limits, List.copyOf(byKind.values()), generated.keySet());
    }

    /** {@code generated} are the templates of an earlier review, by the pod's names for them. */
    static List<ContainerLimit> read(
            ContainerSummary container,
            PodSummary pod,
            Map<String, GeneratedTemplate> generated,
            Catalog catalog,
            Predicate<String> isForeign) {
        List<ContainerLimit> limits = new ArrayList<>();
        container.claims().stream()
                .flatMap(use -> Stream.ofNullable(generated.get(use.claim())))
                .forEach(template -> limits.add(
                        new Known(container, template.resource().resourceName(), template.found(), template.amount())));
        // A limit beside the claims that replaced it is a default, which a LimitRange or a webhook set on finding it
        // gone.
        var hami = new HamiNames(catalog.primaryVendorNames());
        if (hami.areIn(container) && !isForeign.test(hami.vendor().gpu())) {
            boolean isDefault = !limits.isEmpty();
            HamiRequest.read(container, pod, catalog).stream()
                    .filter(limit -> !isDefault || limit instanceof ContainerLimit.Replaced)
                    .forEach(limits::add);
        }
        List<String> read = limits.stream().map(ContainerLimit::name).toList();
        container.resourceNames().stream()
                .filter(name -> catalog.mayOffer(name) && !isForeign.test(name) && !read.contains(name))
                .flatMap(name -> ContainerLimit.read(container, name, catalog).stream())
                .forEach(limits::add);
        return limits;
    }

    boolean areForHami() {
        return byResource.stream().anyMatch(request -> !request.filter().equals(GpuFilter.NONE));
    }

    /** The limits that are neither malformed nor unknown. */
    Stream<Known> known() {
        return limits.stream().filter(Known.class::isInstance).map(Known.class::cast);
    }

    List<ContainerLimit> limitsOf(ContainerSummary container) {
        return limits.stream()
                .filter(limit -> limit.container().path().equals(container.path()))
                .toList();
    }

    /** Of one container's known limits. Two spellings of one name add up. */
    static Map<Found, Amount> amounts(List<ContainerLimit> limits) {
        Map<Found, Amount> amounts = new LinkedHashMap<>();
        for (ContainerLimit limit : limits) {
            if (limit instanceof Known known) {
                amounts.merge(known.found(), known.amount(), Amount::plus);
            }
        }
        return amounts;
    }

    /** What a quota has counted of the pod's limits. The scheduler claims more if an init container has one too. */
    public static int charged(PodSummary pod, Found found) {
        var request = GpuRequest.none(found, new Amount.Devices(1), GpuFilter.NONE);
        for (ContainerSummary container : pod.containers()) {
            String limit = container.limits().getOrDefault(found.offer().resourceName(), "0");
            request = request.and(
                    container, Quantities.parse(limit).orElse(BigDecimal.ZERO).intValue());
        }
        return request.count();
    }
}

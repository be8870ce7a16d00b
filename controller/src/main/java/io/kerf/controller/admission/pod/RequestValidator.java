package io.kerf.controller.admission.pod;

import static io.kerf.controller.admission.AdmissionResponse.allow;
import static io.kerf.controller.admission.AdmissionResponse.deny;
import static io.kerf.controller.admission.AdmissionResponse.ofEach;
import static io.kerf.controller.admission.AdmissionResponse.warn;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.kerf.api.device.Strategy;
import io.kerf.api.state.Capacity;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.DeviceCounts;
import io.kerf.controller.gpuclass.Amount;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.NodeCapacity;
import io.kerf.controller.scheduler.Features;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The second stage: refuses what no container or no node could have, and warns of what may not be meant. */
final class RequestValidator {
    private RequestValidator() {}

    static AdmissionResponse validate(GpuRequests requests, Features features) {
        return ofEach(requests.pod().containers(), container -> checkContainer(container, requests.limitsOf(container)))
                .and(() -> checkPod(requests.pod(), requests.byResource(), features));
    }

    private static AdmissionResponse checkLimit(ContainerLimit limit) {
        return switch (limit) {
            case ContainerLimit.Known _ -> allow();
            case ContainerLimit.Replaced(var container, var _, var warning) ->
                warning == null ? allow() : warn(container + " " + warning);
            case ContainerLimit.Unknown(var container, var name, var why) ->
                refuse(container, name, "is unknown: " + why);
            case ContainerLimit.Malformed(var container, var name, var problem) -> refuse(container, name, problem);
        };
    }

    private static AdmissionResponse checkContainer(ContainerSummary container, List<ContainerLimit> limits) {
        return ofEach(limits, RequestValidator::checkLimit)
                .and(() -> checkTogether(container, GpuRequests.amounts(limits)));
    }

    private static AdmissionResponse checkTogether(ContainerSummary container, Map<Found, Amount> quantities) {
        int partitions = quantities.entrySet().stream()
                .filter(each -> each.getKey().isMig())
                .mapToInt(each -> each.getValue().devices())
                .sum();
        List<GpuResource> all = quantities.keySet().stream().map(Found::offer).toList();
        return ofEach(
                        quantities.entrySet(),
                        each -> checkShare(container, each.getKey().offer(), each.getValue())
                                .and(() -> checkMps(container, each.getKey().offer(), all)))
                .and(() -> DeviceCounts.checkPartitions(container.toString(), partitions));
    }

    private static AdmissionResponse checkShare(ContainerSummary container, GpuResource resource, Amount amount) {
        if (!(amount instanceof Amount.Percent(int percent))) {
            return allow();
        }
        int quantity =
                percent / requireNonNullElse(requireNonNull(resource.share()).percent(), 1);
        if (resource.isByPercent() && (quantity < 1 || quantity > Capacity.WHOLE_PERCENT)) {
            return refuse(
                    container,
                    resource.resourceName(),
                    "is %d, but a percent of one device must be 1 to 100".formatted(quantity));
        }
        if (!resource.isByPercent() && quantity > 1) {
            return refuse(
                    container,
                    resource.resourceName(),
                    "is %d, but a container can have one share of a class; for a larger one, use a name that ends in -percent"
                            .formatted(quantity));
        }
        return allow();
    }

    private static AdmissionResponse checkMps(ContainerSummary container, GpuResource resource, List<GpuResource> all) {
        if (resource.strategy() != Strategy.MPS) {
            return allow();
        }
        if (all.size() > 1) {
            String others = all.stream()
                    .filter(other -> !other.equals(resource))
                    .map(GpuResource::resourceName)
                    .collect(Collectors.joining(", "));
            return refuse(
                    container,
                    resource.resourceName(),
                    "cannot go with %s: a process talks to one MPS daemon and sees only its device; use separate containers"
                            .formatted(others));
        }
        return container.volumeAt(SharedMemory.PATH).isPresent()
                ? warn(container + ": MPS needs its daemon's /dev/shm, which replaces the volume mounted there")
                : allow();
    }

    private static AdmissionResponse checkPod(PodSummary pod, List<GpuRequest> all, Features features) {
        if (!all.isEmpty() && !pod.nodeName().isEmpty()) {
            return deny(PodAdmission.BYPASSES_SCHEDULER);
        }
        return ofEach(
                all,
                request -> DeviceCounts.check("the pod", request.count(), request.found(), features)
                        .and(() -> switch (request.size()) {
                            case Amount.Devices _ -> allow();
                            case Amount.Percent _ -> checkShares(request, all);
                            case Amount.Memory memory ->
                                DeviceCounts.checkMemory("the pod", memory.mebibytes(), request.found())
                                        .and(() -> request.resource().share() == null
                                                ? checkInit(request, all)
                                                : checkShares(request, all));
                        }));
    }

    private static AdmissionResponse checkShares(GpuRequest request, List<GpuRequest> all) {
        int devices = request.found().supplies().stream()
                .mapToInt(NodeCapacity::capacity)
                .max()
                .orElse(DeviceCounts.MAX_DEVICES);
        List<GpuRequest> asLarge = all.stream()
                .filter(other -> other.resource().equals(request.resource()) && other.percent() >= request.percent())
                .toList();
        int shares = asLarge.stream().mapToInt(GpuRequest::count).sum();
        int total =
                asLarge.stream().mapToInt(each -> each.count() * each.percent()).sum();
        if (shares > devices * (Capacity.WHOLE_PERCENT / request.percent())
                || total > devices * Capacity.WHOLE_PERCENT) {
            return deny("the pod asks for %s, which do not fit the %d such devices of the largest node"
                    .formatted(GpuRequest.describe(asLarge), devices));
        }
        return checkInit(request, all);
    }

    private static AdmissionResponse checkInit(GpuRequest request, List<GpuRequest> all) {
        return all.size() > 1
                        && request.containers().stream()
                                .noneMatch(each -> each.container().lasting())
                ? warn(
                        "%s holds what it asks for over the pod's whole life; to borrow a later container's, ask for the same"
                                .formatted(request.containers().getFirst().container()))
                : allow();
    }

    private static AdmissionResponse refuse(ContainerSummary container, String resource, String problem) {
        return deny("%s: %s %s".formatted(container, resource, problem));
    }
}

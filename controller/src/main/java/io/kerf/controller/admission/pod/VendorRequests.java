package io.kerf.controller.admission.pod;

import io.kerf.controller.admission.DeviceCounts;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.scheduler.AllocatorCost;
import io.kerf.controller.scheduler.Features;
import java.util.List;

/** What a pod asks for by a vendor's names, and what the scheduler would make of those limits on Kerf's nodes. */
record VendorRequests(GpuRequests requests, Features features) {
    static VendorRequests parse(PodSummary pod, Catalog catalog, VendorNames names) {
        return new VendorRequests(GpuRequests.parse(pod, catalog, name -> !names.covers(name)), catalog.features());
    }

    /** Such a quantity is for the API server to refuse. */
    boolean isMalformed() {
        return requests.limits().stream().anyMatch(ContainerLimit.Malformed.class::isInstance);
    }

    boolean hasUnknownName() {
        return requests.limits().stream().anyMatch(ContainerLimit.Unknown.class::isInstance);
    }

    /** Those that the scheduler will search Kerf's devices for. It knows each name in one spelling. */
    List<GpuRequest> searched() {
        boolean respelt = requests.known()
                .anyMatch(limit -> !limit.name().equals(limit.resource().resourceName()));
        return requests.byResource().stream()
                .filter(request -> !respelt
                        && request.resource().canStayALimit(features)
                        && !request.found().supplies().isEmpty())
                .toList();
    }

    /** Those for which the scheduler would give an init container devices of its own. */
    List<GpuRequest> inflated() {
        return searched().stream()
                .filter(request -> request.claimedByScheduler(features) > request.count())
                .toList();
    }

    double visits() {
        return AllocatorCost.visits(searched().stream().map(this::cost).toList());
    }

    /** Whether the scheduler would give the pod just what it asks for. */
    boolean canKeepLimits() {
        return searched().size() == requests.byResource().size()
                && inflated().isEmpty()
                && visits() <= AllocatorCost.TIMEOUT;
    }

    // The scheduler does not search for more than a claim can hold.
    private AllocatorCost cost(GpuRequest request) {
        int devices = request.claimedByScheduler(features);
        return request.found()
                .cost(
                        devices > DeviceCounts.MAX_DEVICES ? 1 : devices,
                        AllocatorCost.Form.plain(false, request.requestsOfScheduler(features), features));
    }
}

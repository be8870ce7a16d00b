package io.kerf.controller.webhook;

import io.kerf.api.Names;
import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.pod.GeneratedTemplate;
import io.kerf.controller.admission.pod.HamiNames;
import io.kerf.controller.admission.pod.PluginNodeAffinity;
import io.kerf.controller.admission.pod.PodAdmission;
import io.kerf.controller.admission.pod.PodAdmission.Decision;
import io.kerf.controller.admission.pod.PodSummary;
import io.kerf.controller.admission.pod.PodUpdateAdmission;
import io.kerf.controller.admission.pod.Route;
import io.kerf.controller.admission.pod.Tolerations;
import io.kerf.controller.admission.pod.VendorLimitAdmission;
import io.kerf.controller.admission.pod.VendorRoute;
import io.kerf.controller.admission.pod.VendorRoute.Choice;
import io.kerf.controller.admission.quota.Quota;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.CatalogCache;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.scheduler.SchedulerQuirk;
import io.kerf.controller.webhook.server.AdmissionRequest;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** Reviews the pods that ask by a limit. All the reading, waiting and writing that their admission needs is here. */
final class PodWebhook {
    private final CatalogCache catalogs;
    private final QuotaCache quotas;
    private final LimitRangeCache limitRanges;
    private final VendorNodeCache nodes;
    private final TemplateStore templates;
    private final Tolerations tolerations;
    private final RepeatedRefusals refusals = new RepeatedRefusals();

    /** False where the caches are good enough, so that it neither asks the API server nor waits for a watch. */
    private final boolean catchesUp;

    PodWebhook(
            CatalogCache catalogs,
            QuotaCache quotas,
            LimitRangeCache limitRanges,
            VendorNodeCache nodes,
            TemplateStore templates,
            Tolerations tolerations,
            boolean catchesUp) {
        this.catalogs = catalogs;
        this.quotas = quotas;
        this.limitRanges = limitRanges;
        this.nodes = nodes;
        this.templates = templates;
        this.tolerations = tolerations;
        this.catchesUp = catchesUp;
    }

    AdmissionResponse admit(AdmissionRequest request) {
        return admit(request, List.of(), tolerations);
    }

    /** The vendors' names in the pod are Kerf's to serve. */
    AdmissionResponse admitOptedIn(AdmissionRequest request) {
        return route(request, true);
    }

    AdmissionResponse routeVendorPod(AdmissionRequest request) {
        return route(request, false);
    }

    private AdmissionResponse route(AdmissionRequest request, boolean optedIn) {
        Catalog catalog = catalogs.current().get();
        PodSummary pod = PodSummary.parse(request.object());
        Map<Choice, List<VendorNames>> chosen = catalog.vendorNames().stream()
                .filter(names -> pod.namesResource(new HamiNames(names)::coversWithVendors))
                .collect(Collectors.groupingBy(names -> choose(catalog, names, pod, request.namespace(), optedIn)));
        // A pod that has only a vendor's names keeps its own tolerations, as it would with its limit.
        boolean isKerfs = optedIn || pod.namesResource(name -> name.startsWith(Names.RESOURCE_PREFIX));
        AdmissionResponse response = chosen.containsKey(Choice.TAKE)
                ? admit(request, chosen.get(Choice.TAKE), isKerfs ? tolerations : Tolerations.NONE)
                : AdmissionResponse.allow();
        for (VendorNames names : chosen.getOrDefault(Choice.KEEP_ON_PLUGIN, List.of())) {
            if (response instanceof AdmissionResponse.Allowed allowed) {
                response = allowed.and(() -> new PluginNodeAffinity(names).addTo(allowed.appliedTo(request.object())));
            }
        }
        return response;
    }

    // The label may be older than Kerf's serving a single name, so it takes no pod from that vendor's own driver.
    private Choice choose(Catalog catalog, VendorNames names, PodSummary pod, String namespace, boolean optedIn) {
        if (optedIn && !names.isSingle()) {
            return Choice.TAKE;
        }
        VendorRoute route = nodes.route(catalog, names);
        return optedIn && !route.isContested() ? Choice.TAKE : route.choose(pod, quotas.watched(namespace));
    }

    AdmissionResponse checkVendorLimits(AdmissionRequest request) {
        Catalog catalog = catalogs.current().get();
        PodSummary pod = PodSummary.parse(request.object());
        Predicate<String> servedByOthers =
                resource -> nodes.hasPlugin(resource) || nodes.avoidsKerf(catalog, resource, pod);
        AdmissionResponse response =
                new VendorLimitAdmission(catalog, quotas.watched(request.namespace()), servedByOthers).decide(pod);
        return catchesUp && refusals.isNew(request, response)
                ? new VendorLimitAdmission(catalog, quotas.stored(request.namespace()), servedByOthers).decide(pod)
                : response;
    }

    AdmissionResponse update(AdmissionRequest request) {
        return new PodUpdateAdmission(catalogs.current().get(), tolerations)
                .decide(request.oldObject(), request.object());
    }

    /** {@code taken} are the vendors' names that Kerf serves for this pod. */
    private AdmissionResponse admit(AdmissionRequest request, List<VendorNames> taken, Tolerations given) {
        Catalog catalog = catalogs.current().get();
        List<VendorNames> known = catalogs.vendors().names();
        Set<String> foreign = catalogs.handWritten().byResource().keySet();
        Predicate<String> isForeign = resource -> known.stream().anyMatch(names -> names.covers(resource))
                ? taken.stream().noneMatch(names -> names.covers(resource))
                : foreign.contains(resource);
        BiFunction<Catalog, List<Quota>, Decision> decide = (classes, limits) -> decide(
                new PodAdmission(classes, limits, limitRanges.of(request.namespace()), isForeign, true, given),
                request.object());

        List<Quota> watched = quotas.watched(request.namespace());
        Decision decision = decide.apply(catalog, watched);
        // The caches may lag, so a new refusal is checked against the API server.
        if (catchesUp && refusals.isNew(request, decision.response())) {
            if (!decision.isRefusedByQuota()) {
                catalog = catalogs.fresh();
                decision = decide.apply(catalog, watched);
            }
            if (decision.isRefusedByQuota()) {
                decision = decide.apply(catalog, quotas.stored(request.namespace()));
            }
        }
        List<GeneratedTemplate> needed = request.dryRun() ? List.of() : decision.templates();
        return decision.response()
                .and(() ->
                        AdmissionResponse.ofEach(needed, template -> templates.ensure(template, request.namespace())));
    }

    private Decision decide(PodAdmission admission, JsonNode pod) {
        Decision decision = admission.decide(pod);
        return decision.route() instanceof Route.ByLimit route
                        && admission.catalog().features().has(SchedulerQuirk.MISSES_NEW_DEVICE_CLASSES)
                        && catchesUp
                        && !catalogs.awaitDeviceClass(route.resource())
                ? admission.withoutDeviceClasses().decide(pod)
                : decision;
    }
}

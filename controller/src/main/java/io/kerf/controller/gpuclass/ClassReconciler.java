package io.kerf.controller.gpuclass;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClassBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.kerf.api.Names;
import io.kerf.controller.cache.AddedMetadata;
import io.kerf.controller.cache.Live;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.Features.Gate;
import io.kerf.kube.runtime.Informers;
import io.kerf.kube.runtime.PerformsIo;
import io.kerf.kube.runtime.WorkQueue;
import io.kerf.kube.v1alpha1.Conditions;
import io.kerf.kube.v1alpha1.GPUClass;
import io.kerf.kube.v1alpha1.GPUClassStatus;
import io.kerf.kube.v1alpha1.GPUClassStatus.Resource;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/** Makes the DeviceClasses and each GPUClass's status follow the catalog. Runs in the leader. */
@PerformsIo
public final class ClassReconciler {
    private static final Logger LOG = LoggerFactory.getLogger(ClassReconciler.class);
    private static final String KEY = "all";
    private static final int NAMES_IN_SUMMARY = 12;

    private final KubernetesClient client;
    private final CatalogCache catalogs;
    private final Live<Map<String, Count>> counts;
    private final Live<Map<String, String>> reclaimProblems;
    private final AddedMetadata added = new AddedMetadata();

    /** {@code counts} are by the offer's name, and the problems by the class's. A change may cost a write for each class. */
    public ClassReconciler(
            KubernetesClient client,
            CatalogCache catalogs,
            Live<Map<String, Count>> counts,
            Live<Map<String, String>> reclaimProblems) {
        this.reclaimProblems = reclaimProblems;
        this.counts = counts;
        this.client = client;
        this.catalogs = catalogs;
    }

    /** Runs {@code whenApplied} once, when the DeviceClasses first are as this release wants them. */
    public void start(Runnable whenApplied) {
        var applied = new AtomicBoolean();
        var queue = new WorkQueue("classes", 1, _ -> {
            reconcile();
            if (!applied.get()) {
                whenApplied.run();
                applied.set(true);
            }
        });
        added.follow(catalogs.deviceClasses());
        catalogs.current().onChange((_, _) -> queue.add(KEY));
        counts.onChange((_, _) -> queue.add(KEY));
        reclaimProblems.onChange((_, _) -> queue.add(KEY));
        Informers.onChange(catalogs.classes(), _ -> queue.add(KEY));
        Informers.onChange(catalogs.deviceClasses(), _ -> queue.add(KEY));
        queue.add(KEY);
    }

    private void reconcile() {
        Catalog catalog = catalogs.current().get();
        List<KubernetesClientException> failures = new ArrayList<>();
        for (GPUClass gpuClass : catalogs.classes().getStore().list()) {
            try {
                catalog.outcomeOf(gpuClass).ifPresent(outcome -> reconcile(gpuClass, outcome, catalog));
            } catch (KubernetesClientException e) {
                failures.add(e);
            }
        }
        Set<String> wanted = catalog.offers().stream().map(GpuResource::name).collect(Collectors.toSet());
        for (DeviceClass stored : catalogs.deviceClasses().getStore().list()) {
            if (DeviceClasses.isTakenOver(stored)) {
                client.resource(DeviceClasses.released(stored)).update();
                LOG.info(
                        "Left DeviceClass {} to the driver that it now selects",
                        stored.getMetadata().getName());
            } else if (DeviceClasses.isGenerated(stored)
                    && !wanted.contains(stored.getMetadata().getName())) {
                // The vendor's manifest may have been applied over it since the watch told of it.
                client.resource(stored)
                        .lockResourceVersion(stored.getMetadata().getResourceVersion())
                        .delete();
                LOG.info("Deleted DeviceClass {}", stored.getMetadata().getName());
            }
        }
        if (!failures.isEmpty()) {
            throw failures.getFirst();
        }
    }

    // The status comes last, so that Ready means that the DeviceClasses exist.
    private void reconcile(GPUClass gpuClass, GpuClassResult outcome, Catalog catalog) {
        outcome.offers().forEach(offer -> apply(DeviceClasses.of(offer, catalog.features())));
        GPUClassStatus status =
                status(gpuClass, outcome, catalog.features(), counts.get(), reclaimProblems.get(), Instant.now());
        if (!status.equals(gpuClass.getStatus())) {
            GPUClass updated = client.getKubernetesSerialization().clone(gpuClass);
            updated.setStatus(status);
            client.resource(updated).updateStatus();
        }
    }

    private void apply(DeviceClass wanted) {
        String name = wanted.getMetadata().getName();
        DeviceClass stored = catalogs.deviceClasses().getStore().getByKey(name);
        if (stored == null) {
            // The last class of such a name may have been the vendor's, whose marks would hand this one to its chart.
            if (!wanted.getMetadata().getLabels().containsKey(DeviceClasses.VENDOR_CLASS_LABEL)) {
                wanted.setMetadata(added.restoredTo(wanted.getMetadata()));
            }
            client.resource(wanted).create();
            LOG.info("Created DeviceClass {}", name);
        } else if (DeviceClasses.isGenerated(stored) && !matches(stored, wanted)) {
            client.resource(new DeviceClassBuilder(stored)
                            .editMetadata()
                            .addToLabels(wanted.getMetadata().getLabels())
                            .withOwnerReferences(wanted.getMetadata().getOwnerReferences())
                            .endMetadata()
                            .withSpec(wanted.getSpec())
                            .build())
                    .update();
            LOG.info("Updated DeviceClass {}", name);
        }
    }

    // As JSON, since the client reads a config back into another type than it was written from.
    private boolean matches(DeviceClass stored, DeviceClass wanted) {
        var json = client.getKubernetesSerialization();
        return json.convertValue(stored.getSpec(), JsonNode.class)
                        .equals(json.convertValue(wanted.getSpec(), JsonNode.class))
                && stored.getMetadata()
                        .getOwnerReferences()
                        .equals(wanted.getMetadata().getOwnerReferences());
    }

    static GPUClassStatus status(
            GPUClass gpuClass,
            GpuClassResult outcome,
            Features cluster,
            Map<String, Count> counts,
            Map<String, String> reclaimProblems,
            Instant now) {
        GpuClassResult.Problem problem = outcome.problem();
        Condition ready = problem == null
                ? Conditions.of(GPUClassStatus.READY, true, "Offered", "pods can ask for its resources")
                : Conditions.of(GPUClassStatus.READY, false, problem.reason().toString(), problem.message());
        Condition features = outcome.missingGates() == null
                ? Conditions.of(GPUClassStatus.FEATURES_AVAILABLE, true, "GatesOn", "every gate that it needs is on")
                : Conditions.of(GPUClassStatus.FEATURES_AVAILABLE, false, "GateOff", outcome.missingGates());
        List<Condition> conditions = new ArrayList<>(List.of(ready, features));
        vendorNames(outcome, cluster).ifPresent(conditions::add);
        vendorDeviceClasses(outcome).ifPresent(conditions::add);
        if (gpuClass.getSpec() != null && gpuClass.getSpec().reclaim() != null) {
            conditions.add(reclaiming(reclaimProblems.get(gpuClass.getMetadata().getName())));
        }
        GPUClassStatus earlier = gpuClass.getStatus();
        List<Resource> resources = outcome.offers().stream()
                .map(offer -> resource(offer, counts.get(offer.name())))
                .toList();
        return new GPUClassStatus(
                gpuClass.getMetadata().getGeneration(),
                outcome.gpus(),
                outcome.vendors(),
                resources,
                Conditions.stamp(conditions, earlier == null ? List.of() : earlier.conditions(), now),
                summary(resources, outcome));
    }

    private static Condition reclaiming(@Nullable String problem) {
        return problem == null
                ? Conditions.of(GPUClassStatus.RECLAIMING, true, "Measured", "idle pods are warned and then evicted")
                : Conditions.of(GPUClassStatus.RECLAIMING, false, "NoReadings", problem);
    }

    private static Optional<Condition> vendorNames(GpuClassResult outcome, Features features) {
        List<GpuResource.Alias> aliases = outcome.offers().stream()
                .filter(offer -> !offer.isVendorDeviceClass())
                .flatMap(offer -> Stream.ofNullable(offer.alias()))
                .toList();
        if (aliases.isEmpty()) {
            return Optional.empty();
        }
        String type = GPUClassStatus.VENDOR_NAMES;
        String confined = "only in namespaces labelled " + VendorNames.NAMESPACE_LABEL + "=true";
        return aliases.stream()
                .filter(alias -> alias.rival() != null)
                .findFirst()
                .map(alias -> Conditions.of(
                        type,
                        false,
                        "NameTaken",
                        "DeviceClass %s has the name %s, so Kerf serves it %s"
                                .formatted(alias.rival(), alias.resource(), confined)))
                .or(() -> Optional.of(Conditions.of(
                        type,
                        true,
                        features.has(Gate.EXTENDED_RESOURCE) ? "Native" : "ByTemplate",
                        "pods of any namespace can ask by them")));
    }

    private static Optional<Condition> vendorDeviceClasses(GpuClassResult outcome) {
        String type = GPUClassStatus.VENDOR_DEVICE_CLASSES;
        if (outcome.rivalDeviceClass() != null) {
            return Optional.of(Conditions.of(
                    type,
                    false,
                    "NameTaken",
                    "a DeviceClass named %s exists that Kerf did not make, so Kerf leaves that driver's claims alone"
                            .formatted(outcome.rivalDeviceClass())));
        }
        return outcome.offers().stream()
                .filter(GpuResource::isVendorDeviceClass)
                .map(GpuResource::name)
                .reduce((first, second) -> first + " and " + second)
                .map(names -> Conditions.of(type, true, "Offered", "Kerf serves the claims for " + names));
    }

    private static Resource resource(GpuResource offer, @Nullable Count count) {
        return count == null
                ? new Resource(offer.resourceName(), offer.name())
                : new Resource(offer.resourceName(), offer.name(), count.capacity(), count.free());
    }

    private static @Nullable String summary(List<Resource> resources, GpuClassResult outcome) {
        List<String> byMemory = outcome.offers().stream()
                .filter(GpuResource::byMemory)
                .map(GpuResource::name)
                .toList();
        List<String> counted = resources.stream()
                .filter(resource -> resource.free() != null && resource.name().startsWith(Names.RESOURCE_PREFIX))
                .map(resource -> resource.deviceClassName() + "="
                        + (byMemory.contains(resource.deviceClassName())
                                ? (requireNonNull(resource.free()) >> 30) + "Gi"
                                : resource.free()))
                .toList();
        if (counted.size() > NAMES_IN_SUMMARY) {
            return String.join(",", counted.subList(0, NAMES_IN_SUMMARY)) + ",+" + (counted.size() - NAMES_IN_SUMMARY);
        }
        return counted.isEmpty() ? null : String.join(",", counted);
    }
}

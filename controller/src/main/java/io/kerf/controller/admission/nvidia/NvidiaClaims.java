package io.kerf.controller.admission.nvidia;

import static io.kerf.controller.admission.AdmissionResponse.allow;
import static io.kerf.controller.admission.AdmissionResponse.change;
import static io.kerf.controller.admission.AdmissionResponse.deny;
import static io.kerf.controller.admission.AdmissionResponse.warn;

import io.kerf.controller.admission.AdmissionResponse;
import io.kerf.controller.admission.AdmissionResponse.PatchOperation;
import io.kerf.controller.admission.claim.ClaimAdmission;
import io.kerf.controller.admission.claim.ClaimRequest;
import io.kerf.controller.admission.claim.ClaimSummary;
import io.kerf.controller.admission.nvidia.ClaimTranslator.Translation;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.HandWrittenClasses;
import io.kerf.controller.gpuclass.VendorDeviceClasses;
import io.kerf.controller.snapshot.Gpu;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/**
 * Serves claims that were written for NVIDIA's DRA driver. Kerf's devices have no room for that driver's attributes, so a
 * claim is translated when it is created, and is then like any other. A template stays as it was written.
 *
 * @param fleet asked only for the few claims that need it
 */
public record NvidiaClaims(Catalog catalog, HandWrittenClasses handWritten, Supplier<List<Gpu>> fleet) {
    public static final String DRIVER = "gpu.nvidia.com";
    public static final VendorDeviceClasses DEVICE_CLASSES =
            new VendorDeviceClasses("gpu.nvidia.com", "mig.nvidia.com");

    private static final String PASSTHROUGH_CLASS = "vfio.gpu.nvidia.com";
    private static final int MAX_LIST = 32;

    /** For a ResourceClaim that is being created. */
    public AdmissionResponse translate(JsonNode claim) {
        return withTranslation(
                claim,
                translation -> {
                    // Nothing else checks a claim that is made from a template, which may be older than Kerf's classes.
                    if (check(translation.object()) instanceof AdmissionResponse.Denied denied) {
                        return denied;
                    }
                    if (translation.object().equals(claim) && WrittenSpec.isTranslated(claim)) {
                        return allow();
                    }
                    String path = ClaimSummary.devicesPath(claim);
                    return change(List.of(
                            new PatchOperation(path, translation.object().at(path)), WrittenSpec.remember(claim)));
                },
                AdmissionResponse::allow);
    }

    /** Checks a claim or a template as {@link ClaimAdmission} does, but as it will be once it is translated. */
    public AdmissionResponse validate(JsonNode object) {
        return withTranslation(
                object,
                translation -> check(translation.object()),
                () -> adviseOfValue(ClaimSummary.parse(object)).and(() -> check(object)));
    }

    private AdmissionResponse check(JsonNode claim) {
        return new ClaimAdmission(catalog, handWritten).decide(ClaimSummary.parse(claim));
    }

    private AdmissionResponse withTranslation(
            JsonNode object, Function<Translation, AdmissionResponse> next, Supplier<AdmissionResponse> otherwise) {
        if (exceedsKubernetesLimits(object)) {
            return allow();
        }
        try {
            Optional<Translation> translation =
                    translatorOf(ClaimSummary.parse(object)).map(translator -> translator.translate(object));
            return translation
                    .map(each -> new AdmissionResponse.Allowed(each.warnings(), List.of()).and(() -> next.apply(each)))
                    .orElseGet(otherwise);
        } catch (UntranslatableException e) {
            return deny(e.refusal());
        }
    }

    /** The API server refuses such a claim, but only after its mutating webhooks. */
    private static boolean exceedsKubernetesLimits(JsonNode object) {
        JsonNode devices = object.at(ClaimSummary.devicesPath(object));
        return devices.valueStream()
                .anyMatch(list -> list.size() > MAX_LIST
                        || list.valueStream().flatMap(JsonNode::valueStream).anyMatch(each -> each.size() > MAX_LIST));
    }

    /** Empty if the claim has nothing of NVIDIA's that is Kerf's to honour. */
    private Optional<ClaimTranslator> translatorOf(ClaimSummary claim) {
        Map<ClaimRequest, GpuResource> ours = new LinkedHashMap<>();
        claim.requests().forEach(request -> find(request).ifPresent(resource -> ours.put(request, resource)));
        boolean hasItsClasses = ours.values().stream().anyMatch(GpuResource::isVendorDeviceClass);
        List<ClaimSummary.Config> entries = claim.configs().stream()
                .filter(entry -> entry.driver().equals(DRIVER))
                .filter(entry -> ours.keySet().stream().anyMatch(entry::appliesTo))
                .filter(entry -> claim.requests().stream()
                        .filter(request -> entry.appliesTo(request) && !ours.containsKey(request))
                        .noneMatch(this::mayBeNvidias))
                .toList();
        return hasItsClasses || !entries.isEmpty()
                ? Optional.of(new ClaimTranslator(catalog, fleet, ours, entries))
                : Optional.empty();
    }

    /** Of a request that is not Kerf's. Where that driver is installed, a class of any name may select its devices. */
    private boolean mayBeNvidias(ClaimRequest request) {
        return hasRival() || DEVICE_CLASSES.names().contains(request.className());
    }

    private Optional<GpuResource> find(ClaimRequest request) {
        String name = request.className();
        if (handWritten.named(name).isPresent()) {
            return Optional.empty();
        }
        boolean isNvidias = DEVICE_CLASSES.names().contains(name);
        if (isNvidias && !servesItsClasses()) {
            return Optional.empty();
        }
        if (catalog.find(name) instanceof Catalog.Lookup.Found found
                && found.offer().name().equals(name)) {
            return Optional.of(found.offer());
        }
        if (isNvidias) {
            throw new UntranslatableException(whyMissing(name)).in(request);
        }
        if (name.equals(PASSTHROUGH_CLASS) && servesItsClasses()) {
            throw new UntranslatableException(
                            "Kerf does not serve the class %s; for passthrough, ask for a GPUClass with VFIO in spec.offers"
                                    .formatted(name))
                    .in(request);
        }
        return Optional.empty();
    }

    private String whyMissing(String deviceClass) {
        String gpuClass = catalog.primaryVendorNames().gpuClass();
        boolean mig = deviceClass.equals(DEVICE_CLASSES.partition());
        // Any profile's name brings out the advice on offering MIG.
        String why =
                catalog.find(mig ? gpuClass + "-1g10gb" : gpuClass) instanceof Catalog.Lookup.Unknown(String message)
                        ? message
                        : "that has none for a claim to itself";
        return "%s stands for the %s of GPUClass %s, but %s"
                .formatted(deviceClass, mig ? "MIG devices" : "whole GPUs", gpuClass, why);
    }

    /** Only a warning: NVIDIA's own driver may be about to be installed. */
    private AdmissionResponse adviseOfValue(ClaimSummary claim) {
        return claim.requests().stream()
                .map(ClaimRequest::className)
                .filter(name -> DEVICE_CLASSES.names().contains(name) && !hasRival())
                .findFirst()
                .map(name -> warn("for Kerf to serve %s, an administrator must use: %s"
                        .formatted(name, catalog.howToSet("vendorNames.deviceClasses=true"))))
                .orElseGet(AdmissionResponse::allow);
    }

    private boolean servesItsClasses() {
        return catalog.primaryVendorNames().deviceClasses().equals(DEVICE_CLASSES) && !hasRival();
    }

    private boolean hasRival() {
        return DEVICE_CLASSES.rivalAmong(handWritten.byName().keySet()).isPresent();
    }
}

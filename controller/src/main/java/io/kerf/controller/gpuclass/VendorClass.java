package io.kerf.controller.gpuclass;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.kerf.api.DnsNames;
import io.kerf.api.Names;
import io.kerf.api.device.Strategy;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.kube.v1alpha1.ConditionReason;
import io.kerf.kube.v1alpha1.GPUClass;
import io.kerf.kube.v1alpha1.GPUClassSpec;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/**
 * The GPUClass that Kerf makes for a vendor whom the default class leaves out. It follows the default class, and is
 * deleted with it, until someone edits its spec.
 */
final class VendorClass {
    /** The digest of the spec that Kerf last wrote. It stays on a class that someone has edited. */
    private static final String WRITTEN_SPEC = Names.DRIVER + "/written-spec";

    private VendorClass() {}

    /** What to write, given the vendor's GPUs. Empty if there is nothing to do. */
    static Optional<GPUClass> next(String vendor, List<Gpu> gpus, GPUClass defaultClass, @Nullable GPUClass stored) {
        Optional<GPUClassSpec> wanted =
                spec(vendor, gpus, requireNonNullElse(defaultClass.getSpec(), GPUClassSpec.EMPTY));
        if (stored == null) {
            ObjectMeta metadata = new ObjectMetaBuilder()
                    .withName(vendor)
                    .addNewOwnerReference()
                    .withApiVersion(HasMetadata.getApiVersion(GPUClass.class))
                    .withKind(HasMetadata.getKind(GPUClass.class))
                    .withName(defaultClass.getMetadata().getName())
                    .withUid(defaultClass.getMetadata().getUid())
                    .endOwnerReference()
                    .build();
            return wanted.map(spec -> written(metadata, spec));
        }
        ObjectMeta metadata = stored.getMetadata();
        if (!wasMadeByKerf(stored) || metadata.getOwnerReferences().stream().noneMatch(VendorClass::isGpuClass)) {
            return Optional.empty();
        }
        if (!digest(stored.getSpec()).equals(metadata.getAnnotations().get(WRITTEN_SPEC))) {
            return Optional.of(of(
                    metadata.edit()
                            .removeMatchingFromOwnerReferences(owner -> isGpuClass(owner.build()))
                            .build(),
                    stored.getSpec()));
        }
        return wanted.filter(spec -> !spec.equals(stored.getSpec())).map(spec -> written(metadata, spec));
    }

    /**
     * Whether the class is still Kerf's, and the vendor's own driver has GPUs while Kerf has none. Kerf may have had a new
     * node's for a moment, until that driver started, and the class would keep it serving the vendor's name.
     *
     * @param objects all of the vendor's
     */
    static boolean givesWay(GPUClass stored, List<PhysicalGPU> objects) {
        return stored.getMetadata().getOwnerReferences().stream().anyMatch(VendorClass::isGpuClass)
                && digest(stored.getSpec())
                        .equals(stored.getMetadata().getAnnotations().get(WRITTEN_SPEC))
                && objects.stream().allMatch(object -> Gpu.of(object).isEmpty())
                && objects.stream()
                        .anyMatch(object -> object.getStatus() != null
                                && ConditionReason.of(object.getStatus().conditions(), PhysicalGPUStatus.MANAGED)
                                        == ConditionReason.OTHER_DRIVER);
    }

    static boolean wasMadeByKerf(GPUClass gpuClass) {
        return gpuClass.getMetadata().getAnnotations().containsKey(WRITTEN_SPEC);
    }

    /** The default class's offers, but for the kinds of sharing that none of these GPUs has. */
    private static Optional<GPUClassSpec> spec(String vendor, List<Gpu> gpus, GPUClassSpec model) {
        List<String> lacking = Stream.of(Strategy.values())
                .filter(strategy -> gpus.stream()
                        .noneMatch(gpu -> gpu.capabilities().strategies().contains(strategy)))
                .map(Strategy::toString)
                .toList();
        List<String> offers = requireNonNullElse(model.offers(), GpuClassReader.DEFAULT_OFFERS).stream()
                .filter(offer -> !lacking.contains(offer))
                .toList();
        return gpus.isEmpty() || offers.isEmpty()
                ? Optional.empty()
                : Optional.of(GPUClassSpec.offering(offers)
                        .withVendor(vendor)
                        .withMps(offers.contains(Strategy.MPS.toString()) ? model.mps() : null)
                        .withMemoryCap(model.memoryCap()));
    }

    private static boolean isGpuClass(OwnerReference owner) {
        return HasMetadata.getKind(GPUClass.class).equals(owner.getKind());
    }

    private static GPUClass written(ObjectMeta metadata, GPUClassSpec spec) {
        return of(metadata.edit().addToAnnotations(WRITTEN_SPEC, digest(spec)).build(), spec);
    }

    private static GPUClass of(ObjectMeta metadata, GPUClassSpec spec) {
        var gpuClass = new GPUClass();
        gpuClass.setMetadata(metadata);
        gpuClass.setSpec(spec);
        return gpuClass;
    }

    private static String digest(@Nullable GPUClassSpec spec) {
        return DnsNames.digest(JsonMapper.shared().writeValueAsString(spec));
    }
}

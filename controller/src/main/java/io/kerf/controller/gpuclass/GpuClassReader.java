package io.kerf.controller.gpuclass;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import io.kerf.api.config.MemoryCapPolicy;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Strategy;
import io.kerf.controller.gpuclass.GpuResource.ClassRef;
import io.kerf.controller.gpuclass.Selection.LabelTest;
import io.kerf.controller.snapshot.ComputeCapability;
import io.kerf.kube.resource.Quantities;
import io.kerf.kube.v1alpha1.GPUClass;
import io.kerf.kube.v1alpha1.GPUClassSpec;
import io.kerf.kube.v1alpha1.GPUClassSpec.Requirements;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a GPUClass into a {@link ClassDefinition}. */
final class GpuClassReader {
    private static final long MIB = 1 << 20;
    private static final String PHYSICAL = "Physical";
    private static final String WHOLE = "Whole";
    private static final String MIG = "MIG";
    private static final String ANY = "Any";
    private static final String VFIO = "VFIO";

    static final List<String> DEFAULT_OFFERS = List.of(WHOLE, MIG);

    private GpuClassReader() {}

    static ClassDefinition read(GPUClass gpuClass, Set<String> defaultVendors) throws InvalidClassException {
        var ref = new ClassRef(
                gpuClass.getMetadata().getName(),
                requireNonNullElse(gpuClass.getMetadata().getUid(), ""));
        GPUClassSpec spec = requireNonNullElse(gpuClass.getSpec(), GPUClassSpec.EMPTY);
        Requirements requirements = requireNonNullElse(spec.requirements(), new Requirements(null, null));
        long minMemoryMiB = minMemoryMiB(requirements.minMemory());
        Shape shape = shape(spec);
        boolean acrossNamespaces =
                spec.mps() != null && Boolean.TRUE.equals(spec.mps().acrossNamespaces());
        MemoryCapPolicy memoryCap = spec.memoryCap() == null
                ? null
                : oneOf("spec.memoryCap", spec.memoryCap(), List.of(MemoryCapPolicy.values()));
        ShareSpec share = shape == null ? null : SharingReader.read(spec.sharing(), shape, acrossNamespaces, memoryCap);
        if (share != null && shape instanceof Shape.Smallest) {
            throw new InvalidClassException(
                    "spec.sharing needs spec.deviceType Physical or MIG, since a percent of any device has no one size");
        }
        boolean offersMps = share != null
                ? share.strategy() == Strategy.MPS
                : spec.offers() != null && spec.offers().contains(Strategy.MPS.toString());
        if (acrossNamespaces && !offersMps) {
            throw new InvalidClassException(
                    "spec.mps.acrossNamespaces needs MPS in spec.offers or as spec.sharing.strategy");
        }
        long deviceMiB = share == null ? minMemoryMiB : share.deviceMiBFor(minMemoryMiB);
        // For a class of partitions the memory is asked of the partition, and otherwise of the GPU.
        var selection = new Selection(
                        vendor(spec.vendor()),
                        labelTests(spec.selector()),
                        new TreeSet<>(requireNonNullElse(spec.names(), List.of())),
                        shape != null && shape.mayBePartition() ? 0 : deviceMiB,
                        computeCapability(requirements.minComputeCapability()),
                        Set.of())
                .orOfVendors(defaultVendors);
        if (shape == null) {
            return multiResource(ref, selection, spec.offers(), acrossNamespaces, memoryCap);
        }
        if (spec.offers() != null) {
            throw new InvalidClassException(
                    "spec.offers is for a class of several resources, but deviceType, nvidia.mig.profile or sharing"
                            + " makes this a class of one thing; remove one or the other");
        }
        return new ClassDefinition.Single(
                new GpuResource(ref.name(), ref, selection, shape.withMinMemory(deviceMiB), share));
    }

    /** The one thing that the class offers; null for a multi-resource class. */
    private static @Nullable Shape shape(GPUClassSpec spec) throws InvalidClassException {
        String type =
                spec.deviceType() == null ? null : oneOf("spec.deviceType", spec.deviceType(), PHYSICAL, MIG, ANY);
        String profile = spec.nvidia() == null || spec.nvidia().mig() == null
                ? null
                : spec.nvidia().mig().profile();
        if (profile == null) {
            if (ANY.equals(type)) {
                return new Shape.Smallest(0, true, true);
            }
            if (MIG.equals(type)) {
                return new Shape.AtLeast(0);
            }
            return type == null && spec.sharing() == null ? null : new Shape.Whole();
        }
        if (type != null && !MIG.equals(type)) {
            throw new InvalidClassException(
                    "spec.nvidia.mig.profile needs spec.deviceType MIG, not %s; remove one or the other"
                            .formatted(type));
        }
        ProfileName name = ProfileName.parse(profile)
                .orElseThrow(
                        () -> invalid("spec.nvidia.mig.profile", profile, "a profile such as 1g.10gb or 1g.10gb+me"));
        return new Shape.OfProfile(name, 0);
    }

    private static ClassDefinition multiResource(
            ClassRef ref,
            Selection selection,
            @Nullable List<String> offers,
            boolean mpsAcrossNamespaces,
            @Nullable MemoryCapPolicy memoryCap)
            throws InvalidClassException {
        Set<Object> chosen = new HashSet<>();
        for (String offer : offers == null || offers.isEmpty() ? DEFAULT_OFFERS : offers) {
            chosen.add(oneOf(
                    "spec.offers",
                    offer,
                    Stream.of(List.of(WHOLE, MIG), List.of(Strategy.values()), List.of(VFIO))
                            .<Object>flatMap(List::stream)
                            .toList()));
        }
        List<Strategy> strategies =
                Stream.of(Strategy.values()).filter(chosen::contains).toList();
        return new ClassDefinition.MultiResource(
                ref,
                selection,
                chosen.contains(WHOLE),
                chosen.contains(MIG),
                chosen.contains(VFIO),
                strategies,
                mpsAcrossNamespaces,
                memoryCap);
    }

    private static @Nullable String vendor(@Nullable String text) {
        return text == null || text.isBlank() ? null : text.strip().toLowerCase(Locale.ROOT);
    }

    private static long minMemoryMiB(@Nullable String text) throws InvalidClassException {
        if (text == null) {
            return 0;
        }
        // A bare "40" is 40 bytes, which would quietly match everything.
        long bytes = Quantities.bytes(text.strip())
                .filter(amount -> amount == 0 || amount >= MIB)
                .orElseThrow(() -> invalid(
                        "spec.requirements.minMemory", text, "a quantity of at least 1Mi, such as 40Gi or 40G"));
        return Math.ceilDiv(bytes, MIB);
    }

    private static ComputeCapability computeCapability(@Nullable String text) throws InvalidClassException {
        if (text == null) {
            return ComputeCapability.NONE;
        }
        return ComputeCapability.parse(text)
                .orElseThrow(
                        () -> invalid("spec.requirements.minComputeCapability", text, "a version such as \"9.0\""));
    }

    private static List<LabelTest> labelTests(@Nullable LabelSelector selector) throws InvalidClassException {
        List<LabelTest> tests = new ArrayList<>();
        if (selector != null) {
            new TreeMap<>(selector.getMatchLabels())
                    .forEach((key, value) -> tests.add(new LabelTest(key, false, new TreeSet<>(Set.of(value)))));
            for (LabelSelectorRequirement term : selector.getMatchExpressions()) {
                tests.add(labelTest(term));
            }
        }
        return List.copyOf(tests);
    }

    private static LabelTest labelTest(LabelSelectorRequirement term) throws InvalidClassException {
        String field = "spec.selector.matchExpressions[%s]".formatted(term.getKey());
        String operator = oneOf(field + ".operator", term.getOperator(), "In", "NotIn", "Exists", "DoesNotExist");
        boolean takesValues = operator.endsWith("In");
        if (takesValues == term.getValues().isEmpty()) {
            throw new InvalidClassException("%s: the operator %s %s"
                    .formatted(field, operator, takesValues ? "needs values" : "takes no values"));
        }
        return new LabelTest(term.getKey(), operator.contains("Not"), new TreeSet<>(term.getValues()));
    }

    private static String oneOf(String field, String text, String... choices) throws InvalidClassException {
        return oneOf(field, text, List.of(choices));
    }

    static <T> T oneOf(String field, String text, List<T> choices) throws InvalidClassException {
        return choices.stream()
                .filter(choice -> String.valueOf(choice).equalsIgnoreCase(text.strip()))
                .findFirst()
                .orElseThrow(() -> invalid(
                        field,
                        text,
                        choices.stream().map(String::valueOf).collect(Collectors.joining(", ", "one of ", ""))));
    }

    private static InvalidClassException invalid(String field, String text, String expected) {
        return new InvalidClassException("%s is \"%s\"; it must be %s".formatted(field, text, expected));
    }
}

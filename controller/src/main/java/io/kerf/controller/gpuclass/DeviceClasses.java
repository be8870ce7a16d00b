package io.kerf.controller.gpuclass;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClassBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClassSpecBuilder;
import io.kerf.api.Names;
import io.kerf.api.device.MemoryCap;
import io.kerf.api.device.Strategy;
import io.kerf.api.state.Tenant;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.snapshot.StaleResourceNames;
import io.kerf.kube.config.MemoryCapConfig;
import io.kerf.kube.config.MpsTenantConfig;
import io.kerf.kube.config.VfioOffer;
import io.kerf.kube.v1alpha1.GPUClass;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.json.JsonMapper;

/** Writes an offer as a DeviceClass. */
public final class DeviceClasses {
    /** How CEL reaches the attributes of Kerf's devices. */
    public static final String ATTRIBUTES = "device.attributes[\"" + Names.DRIVER + "\"]";

    /** How CEL reads a device's {@link Tenant}. It is empty, and no error, on a device without the attribute. */
    public static final String MPS_TENANT = "%s.?%s.orValue(\"\")".formatted(ATTRIBUTES, Tenant.ATTRIBUTE);

    /** The attribute of a device whose name is among its node's {@link StaleResourceNames}. Others lack it. */
    public static final String STALE_NAME = "staleResourceName";

    /** The attribute of a shared device that has its best {@link MemoryCap}. Others lack it. */
    public static final String MEMORY_CAP = "memoryCap";

    /** The attribute of an exclusive device whose node hides another of its profile, which it could have. Others lack it. */
    public static final String PEERS_HIDDEN = "peersHidden";

    /** On what Kerf makes for a GPUClass: its name. */
    public static final String CLASS_LABEL = Names.DRIVER + "/class";

    /** In the names of the profiles that take the media engines. */
    static final String MEDIA_ENGINES = "+me";

    /** On the {@link VendorDeviceClasses} too: the vendor. */
    static final String VENDOR_CLASS_LABEL = Names.DRIVER + "/stands-in-for";

    private DeviceClasses() {}

    public static DeviceClass of(GpuResource offer, Features features) {
        var spec = new DeviceClassSpecBuilder();
        for (String expression : selectors(offer, features)) {
            spec.addNewSelector().withNewCel(expression).endSelector();
        }
        SharingReader.config(offer)
                .or(new VfioOffer(offer.name(), offer.vfio())::write)
                .ifPresent(parameters -> spec.addNewConfig()
                        .withNewOpaque(Names.DRIVER, parameters)
                        .endConfig());
        if (offer.mpsGroup().isPresent()) {
            spec.addNewConfig()
                    .withNewOpaque(
                            Names.DRIVER,
                            new MpsTenantConfig(offer.name(), offer.gpuClass().name()).write())
                    .endConfig();
        }
        if (offer.share() != null && offer.share().memoryCap() != null) {
            spec.addNewConfig()
                    .withNewOpaque(
                            Names.DRIVER,
                            new MemoryCapConfig(offer.name(), offer.share().memoryCap()).write())
                    .endConfig();
        }
        if (offer.canStayALimit(features)) {
            spec.withExtendedResourceName(offer.resourceName());
        }
        ObjectMeta metadata = metadata(offer.name(), offer);
        if (offer.alias() != null && offer.isVendorDeviceClass()) {
            metadata.getLabels().put(VENDOR_CLASS_LABEL, offer.alias().vendor());
        }
        return new DeviceClassBuilder()
                .withMetadata(metadata)
                .withSpec(spec.build())
                .build();
    }

    /** For an object that exists on behalf of an offer, and that the garbage collector removes with its GPUClass. */
    public static ObjectMeta metadata(String name, GpuResource offer) {
        return new ObjectMetaBuilder()
                .withName(name)
                .addToLabels(CLASS_LABEL, offer.gpuClass().name())
                .addNewOwnerReference()
                .withApiVersion(HasMetadata.getApiVersion(GPUClass.class))
                .withKind(HasMetadata.getKind(GPUClass.class))
                .withName(offer.gpuClass().name())
                .withUid(offer.gpuClass().uid())
                .withController(true)
                .endOwnerReference()
                .build();
    }

    static boolean isGenerated(DeviceClass deviceClass) {
        return deviceClass.getMetadata().getLabels().containsKey(CLASS_LABEL) && !isTakenOver(deviceClass);
    }

    /** Whether the vendor's manifest has been applied over one of the {@link VendorDeviceClasses}, which keeps its labels. */
    static boolean isTakenOver(DeviceClass deviceClass) {
        return deviceClass.getMetadata().getLabels().containsKey(VENDOR_CLASS_LABEL)
                && deviceClass.getSpec().getSelectors().stream()
                        .noneMatch(each -> each.getCel() != null
                                && each.getCel().getExpression().contains(Names.DRIVER));
    }

    /** Without the marks by which Kerf's uninstall and the garbage collector would delete it. */
    static DeviceClass released(DeviceClass takenOver) {
        return new DeviceClassBuilder(takenOver)
                .editMetadata()
                .removeFromLabels(CLASS_LABEL)
                .removeFromLabels(VENDOR_CLASS_LABEL)
                .removeMatchingFromOwnerReferences(
                        owner -> HasMetadata.getKind(GPUClass.class).equals(owner.getKind()))
                .endMetadata()
                .build();
    }

    /**
     * The scheduler copies all of a device's attributes for each selector that it evaluates, which is most of a search.
     * So one selector turns away every device of another kind.
     */
    private static List<String> selectors(GpuResource offer, Features features) {
        List<String> selectors = new ArrayList<>(List.of(String.join(" && ", kind(offer, features))));
        selectors.addAll(
                switch (offer.shape()) {
                    case Shape.Whole _, Shape.Any _ -> List.of();
                    case Shape.OfProfile(var _, long minMemoryMiB) -> memory(minMemoryMiB);
                    case Shape.AtLeast(long minMemoryMiB) -> memory(minMemoryMiB);
                    // Where the pod gives the size, its template does this.
                    case Shape.Smallest _ when offer.byMemory() -> List.of();
                    case Shape.Smallest(long minMemoryMiB, var _, var _) ->
                        List.of(MemorySelectors.atLeast(minMemoryMiB) + " && "
                                + MemorySelectors.suitingRequest(minMemoryMiB));
                });
        if (offer.selection().needsToken()) {
            String tokens = "device.attributes[\"%s\"]".formatted(Selection.DOMAIN);
            selectors.add("%s.exists(key, %s[key].contains(\"%s\"))"
                    .formatted(tokens, tokens, offer.selection().token()));
        }
        return selectors;
    }

    // The driver comes first: on another driver's device the other terms would be errors, not mismatches.
    private static List<String> kind(GpuResource offer, Features features) {
        List<String> terms = new ArrayList<>();
        terms.add("device.driver == \"%s\"".formatted(Names.DRIVER));
        if (offer.vfio() == VfioOffer.Mode.ALWAYS) {
            terms.add(ATTRIBUTES + ".deviceType in [\"physical\", \"vfio\"]");
        } else if (offer.shape() instanceof Shape.Smallest(var _, boolean whole, boolean mig) && mig) {
            terms.add(whole ? ATTRIBUTES + ".deviceType in [\"physical\", \"mig\"]" : attributeIs("deviceType", "mig"));
            terms.add("!%s.migProfile.contains(\"%s\")".formatted(ATTRIBUTES, MEDIA_ENGINES));
        } else if (offer.shape() instanceof Shape.Any) {
            terms.add(ATTRIBUTES + ".deviceType in [\"physical\", \"mig\"]");
        } else if (offer.share() == null) {
            terms.add(attributeIs("deviceType", offer.shape().isPartition() ? "mig" : "physical"));
        } else {
            terms.add(attributeIs("deviceType", "share"));
            terms.add(attributeIs("sharingStrategy", offer.share().strategy()));
            terms.add(
                    "%s.migProfile %s \"\"".formatted(ATTRIBUTES, offer.shape().isPartition() ? "!=" : "=="));
        }
        if (offer.shape() instanceof Shape.OfProfile shape) {
            terms.add(attributeIs("migProfile", shape.profile()));
        }
        if (offer.strategy() == Strategy.MPS) {
            terms.add(tenants(offer));
        }
        if (offer.requiresMemoryCap()) {
            // A device that an earlier release published lacks the attribute.
            terms.add("%s.?%s.orValue(\"\") == \"%s\"".formatted(ATTRIBUTES, MEMORY_CAP, MemoryCap.DRIVER));
        }
        if (offer.alias() != null) {
            terms.add(attributeIs("vendor", offer.alias().vendor()));
        }
        List<String> vendors = offer.selection().vendors();
        if (!offer.selection().needsToken()
                && !vendors.isEmpty()
                && (offer.alias() == null || !vendors.contains(offer.alias().vendor()))) {
            terms.add(
                    "%s.vendor in %s".formatted(ATTRIBUTES, JsonMapper.shared().writeValueAsString(vendors)));
        }
        if (offer.avoidsStaleNames(features)) {
            terms.add("!has(%s.%s)".formatted(ATTRIBUTES, STALE_NAME));
        }
        return terms;
    }

    /**
     * A claim cannot be edited, so its own selector admits both its namespace and its class's group. The class, which
     * can, rules out the one that does not apply.
     */
    private static String tenants(GpuResource offer) {
        var group = new Tenant.Group(offer.gpuClass().name());
        return offer.mpsGroup().isPresent()
                ? "%s in [\"\", \"%s\"]".formatted(MPS_TENANT, group.attribute())
                : "%s != \"%s\"".formatted(MPS_TENANT, group.attribute());
    }

    private static String attributeIs(String name, Object value) {
        return "%s.%s == \"%s\"".formatted(ATTRIBUTES, name, value);
    }

    private static List<String> memory(long leastMiB) {
        return leastMiB == 0 ? List.of() : List.of(MemorySelectors.atLeast(leastMiB));
    }
}

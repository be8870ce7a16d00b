package io.kerf.controller.admission.quota;

import io.kerf.api.Names;
import io.kerf.controller.gpuclass.Amount;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.Catalog.Lookup;
import io.kerf.controller.gpuclass.Catalog.Lookup.Found;
import io.kerf.controller.gpuclass.GpuResource;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.kube.v1alpha1.GPUQuotaSpec;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Finds the quota of a namespace that a request would get past.
 *
 * <p>Kubernetes does the counting, since only it can do so without a race. But a key counts one name, and a key on a
 * resource misses a claim. Every device is had through a claim, so Kerf keeps a {@link #companion} quota on those.
 * A GPUQuota counts every name of its GPUs, so those need no key.
 *
 * @param all those that others wrote, without the companion
 * @param hasCompanion whether that exists, or there is room for it
 */
public record NamespaceQuotas(Catalog catalog, List<Quota> all, boolean hasCompanion) {
    public static final String COMPANION = "kerf-gpu-claims";
    public static final String REQUESTS = "requests.";
    public static final String CLAIMED = ".deviceclass.resource.k8s.io/devices";

    /** A regular expression for the end of a name whose quantity is a size. */
    public static final String BY_SIZE = "(%s|%s)$".formatted(GpuResource.PERCENT, GpuResource.MEMORY);

    /** One key of one quota, on one of Kerf's names. */
    private record Cap(Quota quota, String key, BigDecimal most, GpuResource offer) {
        boolean isOnResource() {
            return !key.endsWith(CLAIMED);
        }

        /** A key on claims cannot have scopes, and cannot count sizes. */
        boolean suitsCompanion() {
            return isOnResource() && !quota.isScoped() && !offer.isBySize();
        }

        @Override
        public String toString() {
            return "%s=%s of ResourceQuota %s".formatted(key, most.toPlainString(), quota.name());
        }
    }

    public static NamespaceQuotas of(Catalog catalog, List<Quota> stored) {
        List<Quota> others = stored.stream()
                .filter(quota -> quota.isGpuQuota() || !quota.name().equals(COMPANION))
                .toList();
        int resourceQuotas =
                (int) others.stream().filter(quota -> !quota.isGpuQuota()).count();
        return new NamespaceQuotas(
                catalog,
                others,
                others.size() < stored.size()
                        || others.stream().allMatch(quota -> quota.allowsMoreQuotasThan(resourceQuotas)));
    }

    /** How the keys on Kerf's resources begin, in any spelling. */
    public static List<String> limitKeyPrefixes(List<VendorNames> vendors) {
        return Stream.concat(
                        Stream.of(Names.RESOURCE_PREFIX, Catalog.IMPLICIT_PREFIX),
                        vendors.stream().flatMap(names -> Stream.of(names.gpu(), names.partitionPrefix())))
                .filter(prefix -> !prefix.isEmpty())
                .map(prefix -> REQUESTS + prefix)
                .toList();
    }

    /** Whether a key has scopes or is on sizes. Kubernetes can count neither of a claim, so only a controller can judge one. */
    public boolean needReview() {
        List<String> prefixes = limitKeyPrefixes(catalog.vendorNames());
        return all.stream()
                .anyMatch(quota -> quota.hard().keySet().stream()
                        .anyMatch(key -> (quota.isScoped() || key.matches(".*" + BY_SIZE))
                                && prefixes.stream().anyMatch(key::startsWith)));
    }

    public boolean hasGpuQuota() {
        return all.stream().anyMatch(Quota::isGpuQuota);
    }

    public static String limitKey(GpuResource offer) {
        return REQUESTS + offer.resourceName();
    }

    public static String claimKey(GpuResource offer) {
        return offer.name() + CLAIMED;
    }

    /** Whether a quota has a key on the offer's resource, and so would rather see a limit than a claim. */
    public boolean limitsResource(GpuResource offer) {
        return on(offer, caps()).anyMatch(Cap::isOnResource);
    }

    public NamespaceQuotas covering(QuotaSubject pod) {
        return new NamespaceQuotas(
                catalog, all.stream().filter(quota -> quota.mayCover(pod)).toList(), hasCompanion);
    }

    /**
     * The keys on claims that make the quotas hold: the same number for a resource that they limit, and zero for every
     * other name of those GPUs. Empty if no quota without scopes limits any of Kerf's names.
     *
     * @param handWritten the other DeviceClasses that may select Kerf's devices
     */
    public Optional<SortedMap<String, BigDecimal>> companion(List<String> handWritten) {
        List<Cap> caps = caps();
        List<Cap> unscoped =
                caps.stream().filter(cap -> !cap.quota().isScoped()).toList();
        if (unscoped.isEmpty()) {
            return Optional.empty();
        }
        SortedMap<String, BigDecimal> hard = new TreeMap<>();
        caps.stream()
                .filter(Cap::suitsCompanion)
                .forEach(cap -> hard.merge(claimKey(cap.offer()), cap.most(), BigDecimal::min));
        for (GpuResource offer : catalog.offers()) {
            // Sizes that no key on claims holds are as good as uncounted.
            boolean counted = on(offer, caps).anyMatch(cap -> !(offer.isBySize() && cap.isOnResource()))
                    || isLeftToGpuQuota(offer, caps);
            if (!counted && unscoped.stream().anyMatch(cap -> catalog.overlap(cap.offer(), offer))) {
                hard.put(claimKey(offer), BigDecimal.ZERO);
            }
        }
        handWritten.stream()
                .filter(name -> !countsClass(name))
                .forEach(name -> hard.put(name + CLAIMED, BigDecimal.ZERO));
        return Optional.of(hard);
    }

    /**
     * For each key on one of Kerf's resources in a quota without scopes, the number to which the companion holds its
     * claims. That is zero for a key which it need not hold, and absent for one which it does not hold yet.
     *
     * @param enforced the companion's keys, as the API server applies them
     */
    public SortedMap<String, BigDecimal> heldBy(Map<String, BigDecimal> enforced) {
        List<String> prefixes = limitKeyPrefixes(catalog.vendorNames());
        SortedMap<String, BigDecimal> held = new TreeMap<>();
        for (Quota quota : all) {
            for (String key : quota.hard().keySet()) {
                if (!quota.isScoped() && prefixes.stream().anyMatch(key::startsWith)) {
                    limited(quota, key)
                            .filter(offer -> !offer.isBySize())
                            .map(offer -> Optional.ofNullable(enforced.get(claimKey(offer))))
                            .orElse(Optional.of(BigDecimal.ZERO))
                            .ifPresent(most -> held.put(key, most));
                }
            }
        }
        return held;
    }

    /** Why a limit under the offer's own name may not be admitted. */
    public Optional<String> escapeByLimit(GpuResource offer) {
        List<Cap> caps = caps();
        Predicate<Cap> isOwn = cap -> cap.key().equals(limitKey(offer));
        // The scheduler's claim is counted like any other.
        return byAnotherName(offer, caps)
                .or(() -> on(offer, caps)
                        .filter(cap -> cap.isOnResource() && !isOwn.test(cap))
                        .filter(cap -> !isHeld(
                                cap,
                                1,
                                on(offer, caps)
                                        .filter(other -> countsClaims(other)
                                                || (isOwn.test(other)
                                                        && other.quota().equals(cap.quota())))))
                        .findFirst()
                        .map(cap -> notCounted(offer.resourceName(), cap, limitKey(offer))
                                + " there, to %s or less".formatted(cap.most().toPlainString())));
    }

    /** Why a claim that takes so much of each device may not be made. */
    public Optional<String> escapeByClaim(GpuResource offer, Amount size) {
        List<Cap> caps = caps();
        // A key on claims counts shares, whatever their size, and one on a name that ends in -percent counts percents.
        long weight = offer.byMemory() ? largestBytes(offer) : offer.quantityOf(size);
        return byAnotherName(offer, caps)
                .or(() -> on(offer, caps)
                        .filter(Cap::isOnResource)
                        .filter(cap -> !isHeld(cap, weight, on(offer, caps).filter(this::countsClaims)))
                        .findFirst()
                        .map(cap -> advice(cap, offer, weight)));
    }

    /** The same through a hand-written DeviceClass, which may select any of Kerf's devices. */
    public Optional<String> escapeByClass(String name) {
        return caps().stream()
                .filter(_ -> !countsClass(name))
                .findFirst()
                .map(cap -> notCounted("DeviceClass " + name, cap, name + CLAIMED));
    }

    private boolean countsClass(String name) {
        return all.stream().anyMatch(quota -> !quota.isScoped() && quota.hard().containsKey(name + CLAIMED))
                || budgets().anyMatch(budget -> budget.gpuClass() == null);
    }

    /** Whether no key is on the offer, and a GPUQuota counts every GPU that it could give, now or later. */
    private boolean isLeftToGpuQuota(GpuResource offer, List<Cap> caps) {
        return on(offer, caps).findAny().isEmpty()
                && budgets()
                        .anyMatch(budget -> budget.gpuClass() == null
                                || catalog.offers().stream()
                                        .filter(own -> own.gpuClass().name().equals(budget.gpuClass()))
                                        .map(GpuResource::selection)
                                        .anyMatch(own -> catalog.includes(own, offer)));
    }

    private Stream<GPUQuotaSpec> budgets() {
        return all.stream().flatMap(quota -> Stream.ofNullable(quota.budget()));
    }

    private Optional<String> byAnotherName(GpuResource offer, List<Cap> caps) {
        return caps.stream()
                .filter(_ -> on(offer, caps).findAny().isEmpty() && !isLeftToGpuQuota(offer, caps))
                .filter(cap -> catalog.overlap(cap.offer(), offer))
                .findFirst()
                .map(cap -> notCounted(
                        offer.resourceName() + " is a name for the same GPUs, and",
                        cap,
                        offer.isBySize() || offer.isVendorDeviceClass() ? claimKey(offer) : limitKey(offer)));
    }

    private static String notCounted(String what, Cap cap, String key) {
        return "%s is not counted by %s; an administrator must also set the quota key %s".formatted(what, cap, key);
    }

    private String advice(Cap cap, GpuResource offer, long weight) {
        if (offer.byMemory()) {
            return "a claim for %s is not counted by %s; an administrator must replace that key with a GPUQuota"
                    .formatted(offer.resourceName(), cap);
        }
        BigDecimal devices = cap.most().divideToIntegralValue(BigDecimal.valueOf(weight));
        String asked = offer.isByPercent() ? weight + " of " + offer.resourceName() : offer.resourceName();
        if (devices.signum() == 0) {
            return "a claim for %s would exceed %s".formatted(asked, cap);
        }
        return notCounted("a claim for " + asked, cap, claimKey(offer))
                + ", to %d or less%s"
                        .formatted(devices.toBigInteger(), cap.quota().isScoped() ? ", in a quota without scopes" : "")
                + (!hasCompanion && cap.suitsCompanion()
                        ? ", or raise the limit on resourcequotas, so that Kerf can keep that key in the quota "
                                + COMPANION
                        : "");
    }

    /** A claim by memory can get any device that is large enough. */
    private long largestBytes(GpuResource offer) {
        return catalog.find(offer.name()) instanceof Found found
                        && !found.sizesMiB().isEmpty()
                ? found.sizesMiB().getLast() << 20
                : Long.MAX_VALUE;
    }

    /** Whether one of the others runs out no later. */
    private static boolean isHeld(Cap cap, long weight, Stream<Cap> others) {
        return others.anyMatch(
                other -> other.most().multiply(BigDecimal.valueOf(weight)).compareTo(cap.most()) <= 0);
    }

    private boolean countsClaims(Cap cap) {
        return !cap.isOnResource() || (hasCompanion && cap.suitsCompanion());
    }

    /** Empty for a resource that is not Kerf's. */
    Optional<Lookup> lookUp(String resource) {
        return Optional.of(resource).filter(_ -> catalog.mayOffer(resource)).map(catalog::findResource);
    }

    private static Stream<Cap> on(GpuResource offer, List<Cap> caps) {
        return caps.stream().filter(cap -> cap.offer().name().equals(offer.name()));
    }

    /** The keys on a resource, in any spelling, and those on claims that count any. */
    private List<Cap> caps() {
        List<Cap> caps = new ArrayList<>();
        for (Quota quota : all) {
            quota.hard()
                    .forEach((key, most) ->
                            limited(quota, key).ifPresent(offer -> caps.add(new Cap(quota, key, most, offer))));
        }
        return caps;
    }

    private Optional<GpuResource> limited(Quota quota, String key) {
        if (key.endsWith(CLAIMED)) {
            return catalog.offers().stream()
                    .filter(offer -> !quota.isScoped() && key.equals(claimKey(offer)))
                    .findAny();
        }
        return key.startsWith(REQUESTS)
                        && lookUp(key.substring(REQUESTS.length())).orElse(null) instanceof Found found
                ? Optional.of(found.offer())
                : Optional.empty();
    }
}

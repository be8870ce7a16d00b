package io.kerf.node.prepare;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceAllocationResult;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestAllocationResult;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimConsumerReference;
import io.kerf.api.Names;
import io.kerf.api.config.SharingConfig.Interval;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Strategy;
import io.kerf.api.state.Tenant;
import io.kerf.kube.config.MpsTenantConfig;
import io.kerf.kube.resource.Quantities;
import io.kerf.node.records.ClaimRecord;
import io.kerf.node.records.ClaimRef;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The part of a claim's allocation that this node has to prepare.
 *
 * @param pods the UIDs of those that the claim is reserved for
 * @param podClaimName what its pod calls a claim that was made from a template
 */
public record Allocation(
        ClaimRef claim,
        String pool,
        List<Grant> grants,
        List<String> pods,
        @Nullable String podClaimName) {
    static final String POD_CLAIM_NAME = "resource.kubernetes.io/pod-claim-name";

    /** Only keeps sums from overflowing. The device's own number is the {@link PreparePlanner}'s to check. */
    private static final int MAX_CLIENTS = 9999;

    public Allocation(ClaimRef claim, String pool, List<Grant> grants, List<String> pods) {
        this(claim, pool, grants, pods, null);
    }

    /** Refuses a claim that is not the one asked for, or whose devices or configs cannot be served. */
    static Allocation read(ClaimRef claim, @Nullable ResourceClaim stored, String pool) throws ClaimException {
        if (stored == null) {
            throw new ClaimException("the claim no longer exists");
        }
        if (!claim.uid().equals(stored.getMetadata().getUid())) {
            throw new ClaimException("the claim was replaced by one with UID "
                    + stored.getMetadata().getUid());
        }
        if (stored.getStatus() == null
                || stored.getStatus().getAllocation() == null
                || stored.getStatus().getAllocation().getDevices() == null) {
            throw new ClaimException("the claim is not allocated");
        }
        DeviceAllocationResult devices = stored.getStatus().getAllocation().getDevices();
        List<Grant> grants = new ArrayList<>();
        for (DeviceRequestAllocationResult result : devices.getResults()) {
            if (Names.DRIVER.equals(result.getDriver()) && pool.equals(result.getPool())) {
                grants.add(grant(claim, result, stored));
            }
        }
        if (grants.isEmpty()) {
            throw new ClaimException("the claim has no device from this node's pool " + pool);
        }
        requireLoneMpsShares(grants);
        List<String> pods = stored.getStatus().getReservedFor().stream()
                .filter(user -> "pods".equals(user.getResource()))
                .map(ResourceClaimConsumerReference::getUid)
                .sorted()
                .toList();
        return new Allocation(
                claim,
                pool,
                List.copyOf(grants),
                pods,
                stored.getMetadata().getAnnotations().get(POD_CLAIM_NAME));
    }

    /** One device that the device plugin gives out. */
    public static Allocation ofLease(
            ClaimRef claim, DeviceName device, int percent, int mpsClients, @Nullable Tenant tenant) {
        Share share = device.strategy() == null
                ? null
                : new Share(percent, 0, mpsClients, List.of(), List.of(), claim.parts(), tenant);
        return new Allocation(claim, "", List.of(new Grant("", device, false, share, null)), List.of());
    }

    /** What a record of the device plugin stands for. Empty for a share of another plugin, which counts as time-sliced, and for a replica that waits. */
    public static Optional<Allocation> ofLease(ClaimRecord record) {
        return record.holds().stream()
                .filter(_ -> record.phase() != ClaimRecord.Phase.WAITING)
                .filter(hold -> hold.device().strategy() != Strategy.TIME_SLICING || hold.setup() != null)
                .findFirst()
                .map(hold -> ofLease(record.claim(), hold.device(), hold.percent(), hold.mpsClients(), null)
                        .withPods(record.pods()));
    }

    /** Whether the stored claim is the one asked for, and has a device of this pool. */
    static boolean exists(ClaimRef claim, @Nullable ResourceClaim stored, String pool) {
        return Optional.ofNullable(stored)
                .filter(found -> claim.uid().equals(found.getMetadata().getUid()))
                .map(ResourceClaim::getStatus)
                .map(status -> status.getAllocation())
                .map(allocation -> allocation.getDevices())
                .stream()
                .flatMap(devices -> devices.getResults().stream())
                .anyMatch(result -> Names.DRIVER.equals(result.getDriver()) && pool.equals(result.getPool()));
    }

    public Allocation withPods(List<String> others) {
        return new Allocation(claim, pool, grants, others, podClaimName);
    }

    /** A claim keeps its UID when it is allocated anew, and its record may still list the devices it had before. */
    public boolean covers(ClaimRecord record) {
        return record.holds().stream()
                .allMatch(hold -> held().contains(hold.device())
                        && (hold.handover() == null
                                || passedThrough().contains(hold.hardware().card())));
    }

    List<PciAddress> cards() {
        return grants.stream()
                .map(grant -> grant.hardware().card())
                .distinct()
                .sorted()
                .toList();
    }

    List<PciAddress> passedThrough() {
        return grants.stream()
                .filter(Grant::passthrough)
                .map(grant -> grant.hardware().card())
                .toList();
    }

    /** The devices that the claim has to itself or has shares of, each once. */
    List<DeviceName> held() {
        return grants.stream()
                .filter(grant -> !grant.adminAccess())
                .map(Grant::device)
                .distinct()
                .toList();
    }

    List<Share> sharesOf(DeviceName device) {
        return grants.stream()
                .filter(grant -> grant.device().equals(device))
                .flatMap(grant -> Stream.ofNullable(grant.share()))
                .toList();
    }

    /** The interval that the claim asks for. It is a setting of the whole GPU, so a partition has none. */
    Optional<Interval> interval(DeviceName device) {
        return sharesOf(device).stream()
                .filter(_ -> device.hardware().slot() == null)
                .flatMap(share -> share.interval().stream())
                .findFirst();
    }

    private static Grant grant(ClaimRef claim, DeviceRequestAllocationResult result, ResourceClaim stored)
            throws ClaimException {
        String request = result.getRequest();
        DeviceName device = DeviceName.parse(result.getDevice())
                .orElseThrow(() ->
                        new ClaimException(("request \"%s\" was given \"%s\", which stands for no hardware; select on"
                                        + " device.attributes[\"%s\"].deviceType == \"physical\" or \"mig\" in the DeviceClass or the request")
                                .formatted(request, result.getDevice(), Names.DRIVER)));
        RequestConfigs configs = RequestConfigs.read(
                request, stored.getStatus().getAllocation().getDevices().getConfig());
        boolean passthrough = VfioRequest.passesThrough(result, device, configs, stored);
        configs.check(device, passthrough);
        boolean adminAccess = Boolean.TRUE.equals(result.getAdminAccess());
        Tenant tenant = device.strategy() == Strategy.MPS
                ? MpsTenantConfig.tenant(
                        claim.namespace(),
                        VfioRequest.classesByRequest(stored).getOrDefault(request, ""),
                        configs.tenants())
                : null;
        Share share = adminAccess || device.strategy() == null ? null : share(result, device, configs, tenant);
        return new Grant(parent(request), device, adminAccess, share, result.getShareID(), passthrough);
    }

    private static Share share(
            DeviceRequestAllocationResult result, DeviceName device, RequestConfigs configs, @Nullable Tenant tenant)
            throws ClaimException {
        // A scheduler that does not count capacity names none, and gives the device to one claim.
        long percent = consumed(result, DeviceName.SHARE_PERCENT, 100, 1, 100);
        long clients =
                device.strategy() == Strategy.MPS ? consumed(result, DeviceName.MPS_CLIENTS, 1, 1, MAX_CLIENTS) : 0;
        return new Share(
                (int) percent,
                consumed(result, DeviceName.MEMORY, 0, 0, Long.MAX_VALUE),
                (int) clients,
                RequestConfigs.sharing(configs.ofClass()),
                RequestConfigs.sharing(configs.ofClaim()),
                0,
                tenant);
    }

    private static long consumed(
            DeviceRequestAllocationResult result, String capacity, long otherwise, long least, long most)
            throws ClaimException {
        Quantity quantity = result.getConsumedCapacity().get(capacity);
        if (quantity == null) {
            return otherwise;
        }
        return Quantities.bytes(quantity.toString())
                .filter(amount -> least <= amount && amount <= most)
                .orElseThrow(() -> new ClaimException("request \"%s\" was given %s %s, which must be from %d to %d"
                        .formatted(result.getRequest(), capacity, quantity, least, most)));
    }

    /** A container gets all of a request or none of it, so this much is known without the pod. */
    private static void requireLoneMpsShares(List<Grant> grants) throws ClaimException {
        for (Grant grant : grants) {
            long devices = grants.stream()
                    .filter(other -> other.request().equals(grant.request()))
                    .count();
            if (grant.isMpsShare() && devices > 1) {
                throw new ClaimException("request \"%s\" has %d devices, but %s"
                        .formatted(grant.request(), devices, MpsContainers.RULE));
            }
        }
    }

    static String parent(String request) {
        int slash = request.indexOf('/');
        return slash < 0 ? request : request.substring(0, slash);
    }
}

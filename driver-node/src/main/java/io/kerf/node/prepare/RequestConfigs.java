package io.kerf.node.prepare;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceAllocationConfiguration;
import io.kerf.api.Names;
import io.kerf.api.config.SharingConfig;
import io.kerf.api.device.DeviceName;
import io.kerf.kube.config.DeviceConfig;
import io.kerf.kube.config.DeviceConfig.Kind;
import io.kerf.kube.config.DeviceConfigs;
import io.kerf.kube.config.InvalidConfigException;
import io.kerf.kube.config.MpsTenantConfig;
import io.kerf.kube.config.VfioOffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The opaque configs that apply to one request, each list in the order in which they were written. */
record RequestConfigs(
        String request, List<DeviceConfig> ofClass, List<DeviceConfig> ofClaim, List<MpsTenantConfig> tenants) {
    private static final String FROM_CLASS = "FromClass";

    static RequestConfigs read(String request, List<DeviceAllocationConfiguration> configs) throws ClaimException {
        List<DeviceConfig> ofClass = new ArrayList<>();
        List<DeviceConfig> ofClaim = new ArrayList<>();
        List<MpsTenantConfig> tenants = new ArrayList<>();
        for (DeviceAllocationConfiguration each : configs) {
            if (!applies(each, request)) {
                continue;
            }
            boolean fromClass = isFromClass(each);
            Optional<MpsTenantConfig> tenant =
                    MpsTenantConfig.read(each.getOpaque().getParameters());
            if (tenant.isPresent() && !fromClass) {
                throw new ClaimException(
                        "the claim's config for request \"%s\" is an MpsTenant, which only a DeviceClass may have; ask for a GPUClass with sharing.mps.acrossNamespaces"
                                .formatted(request));
            }
            if (tenant.isPresent()) {
                tenants.add(tenant.get());
            } else if (!fromClass
                    || VfioOffer.read(each.getOpaque().getParameters()).isEmpty()) {
                try {
                    (fromClass ? ofClass : ofClaim)
                            .add(DeviceConfigs.read(each.getOpaque().getParameters()));
                } catch (InvalidConfigException e) {
                    throw new ClaimException("the %s's config for request \"%s\" is invalid: %s"
                            .formatted(fromClass ? "DeviceClass" : "claim", request, e.getMessage()));
                }
            }
        }
        return new RequestConfigs(request, ofClass, ofClaim, tenants);
    }

    static boolean isFromClass(DeviceAllocationConfiguration config) {
        return FROM_CLASS.equals(config.getSource());
    }

    static boolean applies(DeviceAllocationConfiguration config, String request) {
        return config.getOpaque() != null
                && Names.DRIVER.equals(config.getOpaque().getDriver())
                && (config.getRequests().isEmpty()
                        || config.getRequests().contains(request)
                        || config.getRequests().contains(Allocation.parent(request)));
    }

    /** The last config decides the kind, the claim's coming after the class's. Every one's sharing counts. */
    void check(DeviceName device, boolean passthrough) throws ClaimException {
        List<DeviceConfig> all =
                Stream.concat(ofClass.stream(), ofClaim.stream()).toList();
        if (!all.isEmpty() && !passthrough) {
            checkKind(all.getLast().kind(), device);
        }
        for (SharingConfig sharing : sharing(all)) {
            if (device.strategy() == null) {
                throw new ClaimException(
                        "request \"%s\" has a config with sharing, but device %s does not offer sharing; remove that field, or ask for a class of shares"
                                .formatted(request, device));
            }
            if (sharing.strategy() != device.strategy()) {
                throw new ClaimException(
                        "request \"%s\" has a config with strategy %s, but device %s is shared by %s, and a device has one strategy"
                                .formatted(request, sharing.strategy(), device, device.strategy()));
            }
        }
    }

    private void checkKind(Kind kind, DeviceName device) throws ClaimException {
        Kind fitting = device.hardware().slot() == null ? Kind.GPU : Kind.MIG;
        if (kind != fitting) {
            throw new ClaimException(
                    "request \"%s\" has a %s, but device %s takes a %s; change the kind, or list in the config the requests it is for"
                            .formatted(request, kind, device, fitting));
        }
    }

    static List<SharingConfig> sharing(List<DeviceConfig> configs) {
        return configs.stream()
                .flatMap(config -> Stream.ofNullable(config.sharing()))
                .toList();
    }
}

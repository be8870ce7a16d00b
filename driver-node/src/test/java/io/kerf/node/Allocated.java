package io.kerf.node;

import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodResourceClaim;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceAllocationConfiguration;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceAllocationConfigurationBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequest;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestAllocationResult;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestAllocationResultBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimSpecBuilder;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.kerf.api.Names;
import io.kerf.api.config.SharingConfig;
import io.kerf.api.state.Owner;
import io.kerf.kube.config.DeviceConfig;
import io.kerf.kube.config.DeviceConfigs;
import io.kerf.kube.config.VfioOffer;
import io.kerf.kube.resource.Claim;
import io.kerf.node.dra.AllocationParser;
import io.kerf.node.prepare.Allocation;
import io.kerf.node.prepare.ClaimException;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Claims as the scheduler leaves them. */
public final class Allocated {
    public static final String POOL = Names.pool(FakeCluster.NODE);

    private Allocated() {}

    public static DeviceRequestAllocationResult result(String request, String device) {
        return new DeviceRequestAllocationResultBuilder()
                .withDriver(Names.DRIVER)
                .withPool(POOL)
                .withRequest(request)
                .withDevice(device)
                .build();
    }

    public static ResourceClaim claim(
            String name, List<DeviceRequestAllocationResult> results, List<DeviceAllocationConfiguration> configs) {
        return new ResourceClaimBuilder()
                .withNewMetadata()
                .withNamespace("team")
                .withName(name)
                .endMetadata()
                .withNewStatus()
                .withNewAllocation()
                .withNewDevices()
                .withResults(results)
                .withConfig(configs)
                .endDevices()
                .endAllocation()
                .endStatus()
                .build();
    }

    public static DeviceRequestAllocationResult share(String request, String device, int percent) {
        return share(request, device, percent, "memory", "0");
    }

    public static DeviceRequestAllocationResult share(
            String request, String device, int percent, String capacity, String amount) {
        return result(request, device)
                .edit()
                .addToConsumedCapacity("sharePercent", new Quantity(String.valueOf(percent)))
                .addToConsumedCapacity(capacity, new Quantity(amount))
                .build();
    }

    /** A GpuConfig for all requests. */
    public static DeviceAllocationConfiguration config(String source, SharingConfig sharing) {
        return new DeviceAllocationConfigurationBuilder()
                .withSource(source)
                .withNewOpaque(Names.DRIVER, DeviceConfigs.write(new DeviceConfig(DeviceConfig.Kind.GPU, sharing)))
                .build();
    }

    /** A claim with a VfioDeviceConfig, whose one request has these GPUs from a class that offers passthrough. */
    public static ResourceClaim passthrough(String name, String... devices) {
        ResourceClaim claim = claim(
                name,
                Stream.of(devices).map(device -> result("gpu", device)).toList(),
                List.of(
                        offer("FromClass", "vm", VfioOffer.Mode.ON_REQUEST),
                        config("FromClaim", DeviceConfig.Kind.VFIO)));
        return withRequests(claim, request("gpu", "vm"));
    }

    public static ResourceClaim withRequests(ResourceClaim claim, DeviceRequest... requests) {
        claim.setSpec(new ResourceClaimSpecBuilder()
                .withNewDevices()
                .withRequests(requests)
                .endDevices()
                .build());
        return claim;
    }

    public static DeviceRequest request(String name, String deviceClass) {
        return new DeviceRequestBuilder()
                .withName(name)
                .withNewExactly()
                .withDeviceClassName(deviceClass)
                .endExactly()
                .build();
    }

    public static DeviceAllocationConfiguration offer(String source, String deviceClass, VfioOffer.Mode mode) {
        return opaque(source, new VfioOffer(deviceClass, mode).write().orElseThrow());
    }

    /** For all requests, unless it names some. */
    public static DeviceAllocationConfiguration config(String source, DeviceConfig.Kind kind, String... requests) {
        return opaque(source, DeviceConfigs.write(new DeviceConfig(kind, null)), requests);
    }

    static DeviceAllocationConfiguration opaque(String source, JsonNode parameters, String... requests) {
        return new DeviceAllocationConfigurationBuilder()
                .withSource(source)
                .withRequests(requests)
                .withNewOpaque(Names.DRIVER, parameters)
                .build();
    }

    /** Containers c0, c1 and so on, each given by what it uses: {@code "claim other/request"}. */
    public static Pod pod(String name, String... containers) {
        Pod pod = new PodBuilder()
                .withNewMetadata()
                .withNamespace("team")
                .withName(name)
                .endMetadata()
                .withNewSpec()
                .endSpec()
                .build();
        for (String uses : containers) {
            var resources = new ContainerBuilder()
                    .withName("c" + pod.getSpec().getContainers().size())
                    .withNewResources();
            Stream.of(uses.split(" ")).map(use -> use.split("/", 2)).forEach(use -> {
                resources.addNewClaim(use[0], use.length > 1 ? use[1] : null);
                pod.getSpec().getResourceClaims().add(new PodResourceClaim(use[0], use[0], null));
            });
            pod.getSpec().getContainers().add(resources.endResources().build());
        }
        return pod;
    }

    /** The claim as the node reads it. */
    public static Claim lenient(ResourceClaim claim) {
        return Claim.parse(new KubernetesSerialization().asJson(claim));
    }

    public static Allocation parse(Owner owner, ResourceClaim claim, String pool) throws ClaimException {
        return AllocationParser.parse(owner, lenient(claim), pool);
    }
}

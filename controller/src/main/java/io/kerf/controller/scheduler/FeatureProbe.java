package io.kerf.controller.scheduler;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.resource.v1.Counter;
import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClassBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSliceBuilder;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSliceSpec;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSliceSpecBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.kerf.api.Names;
import io.kerf.controller.scheduler.Features.Gate;
import io.kerf.kube.runtime.PerformsIo;
import java.util.EnumSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Finds the gates by dry runs: an API server silently drops the fields of a gate that is off. */
@PerformsIo
public final class FeatureProbe {
    private static final String NAME = "kerf-probe";
    private static final Pattern VERSION = Pattern.compile("v?1\\.(\\d+)\\.(\\d+)");

    private final KubernetesClient client;

    public FeatureProbe(KubernetesClient client) {
        this.client = client;
    }

    public Features probe() {
        Set<Gate> gates = EnumSet.noneOf(Gate.class);
        if (keepsCounters()) {
            gates.add(Gate.PARTITIONABLE_DEVICES);
        }
        Device device = dryRun(new ResourceSliceSpecBuilder()
                        .addNewDevice()
                        .withName(NAME)
                        .withAllowMultipleAllocations(true)
                        .withBindingConditions("Ready")
                        .withBindingFailureConditions("Failed")
                        .addNewTaint()
                        .withKey(NAME)
                        .withEffect("NoSchedule")
                        .endTaint()
                        .endDevice())
                .getDevices()
                .getFirst();
        if (device.getAllowMultipleAllocations() != null) {
            gates.add(Gate.CONSUMABLE_CAPACITY);
        }
        if (!device.getBindingConditions().isEmpty()) {
            gates.add(Gate.BINDING_CONDITIONS);
        }
        if (!device.getTaints().isEmpty()) {
            gates.add(Gate.DEVICE_TAINTS);
        }
        if (keepsExtendedResourceName()) {
            gates.add(Gate.EXTENDED_RESOURCE);
        }
        return features(client.raw("/version"), gates);
    }

    /** Providers add to the version ("v1.34.3-eks-1"), and a server may emulate an older one than its own. */
    static Features features(String versionJson, Set<Gate> gates) {
        JsonNode version = JsonMapper.shared().readTree(versionJson);
        Matcher own = VERSION.matcher(version.path("gitVersion").asString(""));
        if (!own.lookingAt()) {
            throw new IllegalStateException("cannot read the API server's version: " + version.path("gitVersion"));
        }
        String emulated = version.path("emulationMinor").asString("").replaceAll("\\D.*", "");
        int minor = Integer.parseInt(emulated.isEmpty() ? own.group(1) : emulated);
        return new Features(minor, Integer.parseInt(own.group(2)), gates);
    }

    // Apart from the device, since from 1.35 a slice holds either counters or devices.
    private boolean keepsCounters() {
        ResourceSliceSpec stored = dryRun(new ResourceSliceSpecBuilder()
                .addNewSharedCounter()
                .withName(NAME)
                .addToCounters(NAME, new Counter(new Quantity("1")))
                .endSharedCounter());
        return !stored.getSharedCounters().isEmpty();
    }

    private boolean keepsExtendedResourceName() {
        var deviceClass = new DeviceClassBuilder()
                .withNewMetadata()
                .withGenerateName(NAME)
                .endMetadata()
                .withNewSpec()
                .withExtendedResourceName(Names.RESOURCE_PREFIX + NAME)
                .endSpec()
                .build();
        return client.resource(deviceClass).dryRun().create().getSpec().getExtendedResourceName() != null;
    }

    private ResourceSliceSpec dryRun(ResourceSliceSpecBuilder spec) {
        spec.withDriver(Names.DRIVER)
                .withNodeName(NAME)
                .withNewPool()
                .withName(NAME)
                .withGeneration(1L)
                .withResourceSliceCount(1L)
                .endPool();
        var slice = new ResourceSliceBuilder()
                .withNewMetadata()
                .withGenerateName(NAME)
                .endMetadata()
                .withSpec(spec.build())
                .build();
        return client.resource(slice).dryRun().create().getSpec();
    }
}

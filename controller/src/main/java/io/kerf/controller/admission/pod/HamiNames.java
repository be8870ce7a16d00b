package io.kerf.controller.admission.pod;

import io.kerf.controller.gpuclass.VendorNames;
import java.util.List;
import java.util.stream.Stream;

/** The resources and annotations of manifests that were written for HAMi. Most are in the domain of the vendor's names. */
public record HamiNames(VendorNames vendor) {
    static final String NODE_POLICY = "hami.io/node-scheduler-policy";
    static final String GPU_POLICY = "hami.io/gpu-scheduler-policy";

    String memory() {
        return inDomain("gpumem");
    }

    String percentage() {
        return inDomain("gpumem-percentage");
    }

    String cores() {
        return inDomain("gpucores");
    }

    String priority() {
        return inDomain("priority");
    }

    String mode() {
        return inDomain("vgpu-mode");
    }

    String numaBind() {
        return inDomain("numa-bind");
    }

    /** The annotations that list GPUs: the types to use and to avoid, and then the UUIDs. */
    List<String> lists() {
        return Stream.of("use-gputype", "nouse-gputype", "use-gpuuuid", "nouse-gpuuuid")
                .map(this::inDomain)
                .toList();
    }

    /** Without the count of GPUs, which is the vendor's own name. */
    public List<String> resources() {
        return vendor.isSingle() ? List.of() : List.of(memory(), percentage(), cores(), priority());
    }

    /** Whether the resource is one of these, or of the vendor's own. */
    public boolean coversWithVendors(String resource) {
        return vendor.covers(resource) || resources().contains(resource);
    }

    public List<String> annotations() {
        return Stream.concat(lists().stream(), Stream.of(mode(), numaBind(), NODE_POLICY, GPU_POLICY))
                .toList();
    }

    /** Whether the pod asks for the vendor's GPUs in a way that the scheduler alone would not honour. */
    boolean areIn(PodSummary pod) {
        return pod.containers().stream().anyMatch(this::areIn)
                || (!vendor.isSingle()
                        && pod.namesResource(vendor::covers)
                        && annotations().stream()
                                .anyMatch(key -> !pod.annotation(key).isEmpty()));
    }

    /** A limit of zero is how charts write "off". */
    boolean areIn(ContainerSummary container) {
        return resources().stream()
                .anyMatch(name -> !container.limits().getOrDefault(name, "0").equals("0"));
    }

    private String inDomain(String name) {
        return vendor.gpu().substring(0, vendor.gpu().indexOf('/') + 1) + name;
    }
}

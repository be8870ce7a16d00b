package io.kerf.adapter.nvidia.plugin;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.kerf.api.device.PciAddress;
import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Strategy;
import io.kerf.api.plugin.MigStrategy;
import io.kerf.api.plugin.PluginGpu;
import io.kerf.api.plugin.PluginNames;
import io.kerf.api.plugin.PluginPolicy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The labels that say what each resource stands for. They go over the {@link GpuLabels}. Keys lack their domain. */
final class ResourceLabels {
    private final List<PluginGpu> gpus;
    private final Map<PciAddress, Map<String, String>> details;
    private final PluginPolicy policy;
    private final Map<String, String> labels = new HashMap<>();

    private ResourceLabels(List<PluginGpu> gpus, Map<PciAddress, Map<String, String>> details, PluginPolicy policy) {
        this.gpus = gpus;
        this.details = details;
        this.policy = policy;
    }

    static Map<String, String> of(
            List<PluginGpu> gpus, Map<PciAddress, Map<String, String>> details, PluginPolicy policy) {
        var all = new ResourceLabels(gpus, details, policy);
        all.labels.put("mps.capable", String.valueOf(all.isMps()));
        all.wholeGpus();
        if (policy.naming() != MigStrategy.NONE) {
            all.labels.put("mig.strategy", policy.naming().toString());
            all.partitions();
        }
        return all.labels;
    }

    private void wholeGpus() {
        if (gpus.stream().allMatch(PluginGpu::partitioned)) {
            labels.put("gpu.replicas", "0");
            labels.put("gpu.sharing-strategy", "none");
        } else {
            labels.putAll(GpuLabels.trueOfAll(gpus.stream()
                    .map(gpu -> resource("gpu", GpuLabels.product(gpu), gpus.size()))
                    .toList()));
        }
    }

    private void partitions() {
        boolean single = policy.naming() == MigStrategy.SINGLE;
        if (single && ResourceNames.unevenness(gpus).isPresent()) {
            PluginGpu gpu =
                    gpus.stream().filter(PluginGpu::partitioned).findFirst().orElseThrow();
            labels.put("gpu.product", GpuLabels.product(gpu) + "-MIG-INVALID");
            labels.put("gpu.sharing-strategy", "");
            List.of("gpu.count", "gpu.replicas", "gpu.memory").forEach(key -> labels.put(key, "0"));
            return;
        }
        ResourceNames.profiles(gpus)
                .collect(groupingBy(profile -> profile, counting()))
                .forEach((profile, count) ->
                        profile(single ? "gpu" : "mig-" + ResourceNames.spelt(profile), profile, count));
    }

    private void profile(String name, ProfileName profile, long count) {
        labels.putAll(GpuLabels.trueOfAll(gpus.stream()
                .filter(gpu -> ResourceNames.profiles(List.of(gpu)).anyMatch(profile::equals))
                .map(gpu -> profileOn(gpu, name, profile, count))
                .toList()));
    }

    private Map<String, String> profileOn(PluginGpu gpu, String name, ProfileName profile, long count) {
        Map<String, String> facts =
                resource(name, GpuLabels.product(gpu) + "-MIG-" + ResourceNames.spelt(profile), count);
        // A partition that serves has one compute instance, which fills it.
        facts.put(name + ".slices.gi", String.valueOf(profile.computeSlices()));
        facts.put(name + ".slices.ci", String.valueOf(profile.computeSlices()));
        for (Profile shape : gpu.capabilities().profiles()) {
            if (shape.name().equals(profile)) {
                facts.put(name + ".memory", String.valueOf(shape.memoryMiB()));
                facts.put(name + ".multiprocessors", String.valueOf(shape.multiprocessors()));
            }
        }
        LabelDetails.engines(details.getOrDefault(gpu.pci().address(), Map.of()), profile)
                .forEach((engine, number) -> facts.put(name + ".engines." + engine, number));
        return facts;
    }

    private Map<String, String> resource(String name, String product, long count) {
        String resource = ResourceNames.DOMAIN + name;
        int replicas = policy.replicasOf(resource);
        boolean marked = replicas > 1 && !ResourceNames.isRenamed(resource, policy);
        Map<String, String> facts = new HashMap<>();
        facts.put(name + ".product", marked ? product + "-SHARED" : product);
        facts.put(name + ".count", String.valueOf(count));
        facts.put(name + ".replicas", String.valueOf(replicas));
        facts.put(name + ".sharing-strategy", replicas == 1 ? "none" : isMps() ? "mps" : "time-slicing");
        if (replicas > 1 && policy.sharing() != null && policy.sharing().oneAtMost()) {
            facts.put((marked ? name : name + ".shared") + PluginNames.LIMIT_SUFFIX, "1");
        }
        return facts;
    }

    private boolean isMps() {
        return policy.sharing() != null && policy.sharing().strategy() == Strategy.MPS;
    }
}

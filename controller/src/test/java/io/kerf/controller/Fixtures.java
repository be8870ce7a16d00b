package io.kerf.controller;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.kerf.api.Names;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.Capabilities.PartitionSupport;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.Partition;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.api.device.Strategy;
import io.kerf.controller.gpuclass.Catalog;
import io.kerf.controller.gpuclass.CatalogPlanner;
import io.kerf.controller.gpuclass.HandWrittenClass;
import io.kerf.controller.gpuclass.HandWrittenClasses;
import io.kerf.controller.gpuclass.VendorNames;
import io.kerf.controller.gpuclass.VendorSettings;
import io.kerf.controller.scheduler.Features;
import io.kerf.controller.scheduler.Features.Gate;
import io.kerf.controller.snapshot.Gpu;
import io.kerf.controller.snapshot.StaleResourceNames;
import io.kerf.controller.snapshot.TaintRules;
import io.kerf.kube.v1alpha1.Conditions;
import io.kerf.kube.v1alpha1.GPUClass;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.CurrentState;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.NodeInfo;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.SickPartition;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** GPUs, classes and clusters for tests. */
public final class Fixtures {
    public static final Features ALL_GATES = new Features(34, 3, EnumSet.allOf(Gate.class));
    public static final Features NO_GATES = new Features(34, 3, Set.of());

    public static final VendorNames NVIDIA = new VendorNames("gpu", "nvidia", "nvidia.com/gpu", "nvidia.com/mig-", 4);

    public static final Capabilities T4 = card("Tesla T4", "7.5", 15360);
    public static final Capabilities H100 = card(
            "NVIDIA H100 80GB HBM3",
            "9.0",
            81559,
            profile("1g.10gb", 9984, 16, 1, 0, 1, 2, 3, 4, 5, 6),
            profile("1g.10gb+me", 9984, 16, 1, 0, 1, 2, 3, 4, 5, 6),
            profile("1g.20gb", 20096, 26, 2, 0, 2, 4, 6),
            profile("2g.20gb", 20096, 32, 2, 0, 2, 4),
            profile("3g.40gb", 40448, 60, 4, 0, 4),
            profile("4g.40gb", 40448, 64, 4, 0),
            profile("7g.80gb", 81152, 132, 8, 0));
    public static final Capabilities A30 = card(
            "NVIDIA A30",
            "8.0",
            24576,
            profile("1g.6gb", 5952, 14, 1, 0, 1, 2, 3),
            profile("1g.6gb+me", 5952, 14, 1, 0, 1, 2, 3),
            profile("2g.12gb", 11968, 28, 2, 0, 2),
            profile("2g.12gb+me", 11968, 28, 2, 0, 2),
            profile("4g.24gb", 24000, 56, 4, 0));

    /** A mode cuts it whole. */
    public static final Capabilities MI300X = new Capabilities(
            "AMD Instinct MI300X",
            "gfx942",
            "ROCm",
            null,
            196592,
            new PartitionSupport(
                    List.of(
                            profile("1g.24gb", 24574, 38, 1, 0, 1, 2, 3, 4, 5, 6, 7),
                            profile("2g.48gb", 49148, 76, 2, 0, 2, 4, 6),
                            profile("4g.96gb", 98296, 152, 4, 0, 4)),
                    true),
            List.of(Strategy.TIME_SLICING),
            0);

    /** Another driver's class, and one that selects anything. */
    public static final HandWrittenClasses HAND_WRITTEN = new HandWrittenClasses(
            Map.of(
                    "nic",
                    new HandWrittenClass(HandWrittenClass.Scope.OTHER_DRIVERS, false, false),
                    "careless",
                    new HandWrittenClass(HandWrittenClass.Scope.ANY_DRIVER, false, true)),
            Map.of());

    private static final KubernetesSerialization SERIALIZATION = new KubernetesSerialization();

    private Fixtures() {}

    public static Features version(int minor, int patch) {
        return new Features(minor, patch, ALL_GATES.gates());
    }

    /** A GPU under construction: idle, healthy and with MIG off, unless told otherwise. */
    public static final class Card {
        private final Capabilities model;
        private final int index;
        private final Map<String, String> labels = new HashMap<>(Map.of(Names.VENDOR_LABEL, "nvidia"));
        private final List<Partition> fixed = new ArrayList<>();
        private final List<SickPartition> sick = new ArrayList<>();
        private final List<Holder> holders = new ArrayList<>();
        private String node = "node-1";
        private String linkGroup = "0";
        private int numaNode;
        private boolean ready = true;
        private boolean partitioned;
        private boolean switchable;

        public Card(Capabilities model, int index) {
            this.model = model;
            this.index = index;
            switchable = model.partitionSupport() != null && !model.partitionsUniformly();
        }

        public Card on(String name) {
            node = name;
            return this;
        }

        public Card labelled(String key, String value) {
            labels.put(key, value);
            return this;
        }

        public Card onNumaNode(int number) {
            numaNode = number;
            return this;
        }

        public Card linkedIn(int group) {
            linkGroup = Integer.toString(group);
            return this;
        }

        public Card withFixed(String profile, int start) {
            fixed.add(new Partition(new Slot(ProfileName.of(profile), start), "MIG-" + fixed.size()));
            partitioned = true;
            return this;
        }

        /** In the mode of that profile, of whose partitions it shows the first so many. */
        public Card cutInto(String profile, int shown) {
            model.profile(ProfileName.of(profile)).orElseThrow().starts().stream()
                    .limit(shown)
                    .forEach(start -> withFixed(profile, start));
            return this;
        }

        public Card withSick(String profile, int start) {
            sick.add(new SickPartition(new Slot(ProfileName.of(profile), start), "XidError", "XID 95"));
            partitioned = true;
            return this;
        }

        public Card heldBy(Holder holder) {
            holders.add(holder);
            return this;
        }

        public Card lockedInMode(boolean migOn) {
            partitioned = migOn;
            switchable = false;
            return this;
        }

        public Card sick() {
            ready = false;
            return this;
        }

        public Gpu build() {
            return new Gpu(
                    node + "-" + index,
                    node,
                    null,
                    labels,
                    new PciInfo(address(index), "0302", "10de", "2330", numaNode, "pci0000:00"),
                    model,
                    new CurrentState("GPU-" + index, "580.105.08", linkGroup, partitioned, fixed, sick),
                    ready,
                    switchable,
                    holders,
                    StaleResourceNames.NONE,
                    TaintRules.NONE);
        }
    }

    public static List<Gpu> node(Capabilities model, int cards) {
        return IntStream.range(0, cards)
                .mapToObj(index -> new Card(model, index).build())
                .toList();
    }

    public static DeviceId whole(int card) {
        return DeviceId.whole(address(card));
    }

    public static DeviceId slot(int card, String profile, int start) {
        return new DeviceId(address(card), new Slot(ProfileName.of(profile), start));
    }

    /** A class whose spec is given in flow style. */
    public static GPUClass gpuClass(String name, String spec) {
        return SERIALIZATION.unmarshal("""
            apiVersion: gpu.deckhouse.io/v1alpha1
            kind: GPUClass
            metadata: {name: "%1$s", uid: "uid-%1$s", generation: 1}
            spec: %2$s
            """.formatted(name, spec), GPUClass.class);
    }

    /** The classes are taken to have been created in this order. */
    public static Catalog catalog(Features features, List<Gpu> fleet, GPUClass... classes) {
        return catalog(features, fleet, VendorNames.NONE, Map.of(), classes);
    }

    /** {@code rivals} are foreign DeviceClasses by their resource names. */
    public static Catalog catalog(
            Features features, List<Gpu> fleet, VendorNames names, Map<String, String> rivals, GPUClass... classes) {
        return catalog(
                features,
                fleet,
                names.equals(VendorNames.NONE) ? VendorSettings.NONE : VendorSettings.of(names),
                rivals,
                classes);
    }

    public static Catalog catalog(
            Features features,
            List<Gpu> fleet,
            VendorSettings vendors,
            Map<String, String> rivals,
            GPUClass... classes) {
        for (int i = 0; i < classes.length; i++) {
            classes[i].getMetadata().setCreationTimestamp("2026-01-01T00:%02d:00Z".formatted(i));
        }
        Map<String, HandWrittenClass> byName = new HashMap<>();
        rivals.values().forEach(name -> byName.put(name, HAND_WRITTEN.byName().get("nic")));
        return CatalogPlanner.plan(List.of(classes), fleet, new HandWrittenClasses(byName, rivals), features, vendors);
    }

    /** Ready, and with a mode that can be switched if the GPU's can. */
    public static PhysicalGPU object(Gpu gpu) {
        var object = new PhysicalGPU();
        object.getMetadata().setName(gpu.name());
        object.getMetadata().setLabels(gpu.labels());
        List<Condition> conditions = Stream.concat(
                        PhysicalGPUStatus.REQUIRED_CONDITIONS.stream(),
                        Stream.of(PhysicalGPUStatus.MODE_SWITCHABLE).filter(_ -> gpu.switchable()))
                .map(type -> Conditions.of(type, true, "Ready", ""))
                .toList();
        object.setStatus(new PhysicalGPUStatus(
                new NodeInfo(gpu.node()), gpu.pci(), gpu.capabilities(), gpu.state(), gpu.holders(), conditions));
        return object;
    }

    public static JsonNode yaml(String text) {
        return SERIALIZATION.convertValue(SERIALIZATION.unmarshal(text, Map.class), JsonNode.class);
    }

    private static PciAddress address(int index) {
        return new PciAddress(0, index + 1, 0, 0);
    }

    private static Capabilities card(String name, String computeCapability, long memoryMiB, Profile... profiles) {
        PartitionSupport support = profiles.length == 0 ? null : new PartitionSupport(List.of(profiles));
        return new Capabilities(
                name, "any", "CUDA", computeCapability, memoryMiB, support, List.of(Strategy.values()), 48);
    }

    private static Profile profile(String name, long memoryMiB, int multiprocessors, int size, Integer... starts) {
        List<String> engines = name.endsWith("+me") ? List.of("media") : List.of();
        return new Profile(
                ProfileName.of(name),
                memoryMiB,
                multiprocessors,
                size,
                Arrays.asList(starts),
                engines,
                48 * multiprocessors / 132);
    }
}

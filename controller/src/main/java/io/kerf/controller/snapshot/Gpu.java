package io.kerf.controller.snapshot;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.kerf.api.Names;
import io.kerf.api.device.Capabilities;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.DeviceName;
import io.kerf.api.device.MemoryCap;
import io.kerf.api.device.PciAddress;
import io.kerf.api.device.PciInfo;
import io.kerf.api.device.Profile;
import io.kerf.api.device.ProfileName;
import io.kerf.api.device.Slot;
import io.kerf.api.state.Capacity;
import io.kerf.api.state.GpuState;
import io.kerf.api.state.Owner;
import io.kerf.api.state.Usage;
import io.kerf.controller.scheduler.Features;
import io.kerf.kube.v1alpha1.Conditions;
import io.kerf.kube.v1alpha1.PhysicalGPU;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.CurrentState;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.Holder;
import io.kerf.kube.v1alpha1.PhysicalGPUStatus.SickPartition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A GPU that Kerf serves and that its node has described.
 *
 * @param owner the GPU's Node
 * @param ready whether it may be offered now
 * @param switchable whether it can enter and leave the partitioned mode
 * @param taintRules those that concern it; only a {@link NodeSnapshot}'s GPUs have any
 */
public record Gpu(
        String name,
        String node,
        @Nullable OwnerReference owner,
        Map<String, String> labels,
        PciInfo pci,
        Capabilities capabilities,
        CurrentState state,
        boolean ready,
        boolean switchable,
        List<Holder> holders,
        StaleResourceNames staleNames,
        TaintRules taintRules) {

    private static final Owner ANY_CLAIM = new Owner.Claim("", "", "");

    public static Optional<Gpu> of(PhysicalGPU object) {
        PhysicalGPUStatus status = object.getStatus();
        if (status == null
                || status.capabilities() == null
                || status.currentState() == null
                || !Conditions.isTrue(status.conditions(), PhysicalGPUStatus.MANAGED)) {
            return Optional.empty();
        }
        return Optional.of(new Gpu(
                object.getMetadata().getName(),
                status.nodeInfo().nodeName(),
                object.getMetadata().getOwnerReferences().stream()
                        .filter(owner -> owner.getKind().equals("Node"))
                        .findFirst()
                        .orElse(null),
                object.getMetadata().getLabels(),
                status.pciInfo(),
                status.capabilities(),
                status.currentState(),
                !Names.isSet(object.getMetadata().getLabels(), Names.CORDON_LABEL)
                        && PhysicalGPUStatus.REQUIRED_CONDITIONS.stream()
                                .allMatch(type -> Conditions.isTrue(status.conditions(), type)),
                Conditions.isTrue(status.conditions(), PhysicalGPUStatus.MODE_SWITCHABLE),
                status.holders(),
                StaleResourceNames.NONE,
                TaintRules.NONE));
    }

    /** Only its Node tells those. */
    public Gpu with(StaleResourceNames names) {
        return new Gpu(
                name, node, owner, labels, pci, capabilities, state, ready, switchable, holders, names, taintRules);
    }

    /** Takes the cluster's rules. */
    public Gpu under(TaintRules rules) {
        return new Gpu(
                name,
                node,
                owner,
                labels,
                pci,
                capabilities,
                state,
                ready,
                switchable,
                holders,
                staleNames,
                rules.concerning(this));
    }

    /** Without what the node's prepares change: the claims among its holders, and a mode that can be switched. */
    public Gpu unprepared() {
        var rest = new CurrentState(
                state.uuid(),
                state.driverVersion(),
                state.linkGroup(),
                state.partitioned() && !switchable,
                state.fixedPartitions(),
                state.sickPartitions());
        List<Holder> others = holders.stream()
                .filter(holder -> holder.owner() instanceof Owner.PluginDevice)
                .toList();
        return new Gpu(
                name, node, owner, labels, pci, capabilities, rest, ready, switchable, others, staleNames, taintRules);
    }

    /** The rules whose taints the scheduler finds on one of its devices. */
    public List<TaintRule> taints(DeviceName device) {
        return taintRules.on(this, device);
    }

    /** Those of its {@link #taints} that the device has only if its slice says so. */
    public List<TaintRule> copiedTaints(DeviceName device) {
        return taintRules.copiedTo(this, device);
    }

    /** With what pods have of it from a device plugin. What claims have is in a {@link NodeSnapshot}. */
    public GpuState withoutClaims() {
        return new GpuState(
                address(),
                capabilities,
                state.partitioned(),
                switchable ? null : "its PhysicalGPU says why",
                state.fixedPartitions(),
                state.sickPartitions().stream().map(SickPartition::slot).toList(),
                holders.stream()
                        .filter(holder -> holder.owner() instanceof Owner.PluginDevice)
                        .map(holder -> new Usage(holder.owner(), holder.device(), Capacity.WHOLE, null))
                        .toList());
    }

    public PciAddress address() {
        return pci.address();
    }

    public String vendor() {
        return labels.getOrDefault(Names.VENDOR_LABEL, "");
    }

    /** Major and minor; zeros where the vendor has no such notion. */
    public ComputeCapability computeCapability() {
        return Optional.ofNullable(capabilities.computeCapability())
                .flatMap(ComputeCapability::parse)
                .orElse(ComputeCapability.NONE);
    }

    public Optional<Profile> profile(ProfileName name) {
        return capabilities.profile(name);
    }

    public long memoryMiB(DeviceId device) {
        return capabilities.memoryMiBOf(device.slot());
    }

    /** The best that can hold a user of the device to its memory. */
    public MemoryCap memoryCap(DeviceName device) {
        return capabilities.memoryCap(device, true);
    }

    /** Empty while Kerf can switch it. Otherwise whether MIG is on. */
    public Optional<Boolean> lockedMode() {
        return switchable ? Optional.empty() : Optional.of(state.partitioned());
    }

    /** Whether it is a MIG device of the full-size profile. */
    public boolean fillsGpu(DeviceId device) {
        Slot slot = device.slot();
        return slot != null
                && profile(slot.profile())
                        .filter(profile ->
                                profile.size() == capabilities.geometry().slices())
                        .isPresent();
    }

    /** Whether someone else made this partition, so that it is there whether or not a claim holds it. */
    public boolean isFixed(DeviceId device) {
        return state.fixedPartitions().stream().anyMatch(fixed -> fixed.slot().equals(device.slot()));
    }

    /** Every device that the GPU could give on a good day: healthy, held by no one, and in any mode that a claim may switch it to. */
    public List<DeviceId> potentialDevices(Features features) {
        if (capabilities.partitionsUniformly()) {
            return devices(true).stream().filter(withoutClaims()::exists).toList();
        }
        List<DeviceId> devices = devices(features.cutsOnDemand());
        state.fixedPartitions().stream()
                .filter(fixed -> profile(fixed.slot().profile()).isPresent())
                .map(fixed -> device(fixed.slot()))
                .filter(device -> !devices.contains(device))
                .forEach(devices::add);
        return devices;
    }

    /** The devices that the node could prepare now, were no claim in the way. */
    public List<DeviceId> availableDevices(Features features) {
        if (!ready) {
            return List.of();
        }
        // The scheduler knows of claims, but not of pods that have their device from a device plugin.
        GpuState unclaimed = withoutClaims();
        return potentialDevices(features).stream()
                .filter(device -> unclaimed.fits(Usage.exclusive(ANY_CLAIM, device)))
                .toList();
    }

    /** What a GPU with uniform partitions would give in the modes that it is not in. Empty for any other. */
    public List<DeviceId> devicesOfOtherModes() {
        if (!capabilities.partitionsUniformly()) {
            return List.of();
        }
        return devices(true).stream()
                .filter(device -> !isInModeOf(device.slot()))
                .toList();
    }

    private boolean isInModeOf(@Nullable Slot slot) {
        return slot == null
                ? !state.partitioned()
                : state.fixedPartitions().stream()
                        .anyMatch(fixed -> fixed.slot().profile().equals(slot.profile()));
    }

    private List<DeviceId> devices(boolean withPlacements) {
        List<DeviceId> devices = new ArrayList<>();
        devices.add(DeviceId.whole(address()));
        if (withPlacements) {
            for (Profile profile : capabilities.profiles()) {
                profile.starts().forEach(start -> devices.add(device(new Slot(profile.name(), start))));
            }
        }
        return devices;
    }

    private DeviceId device(Slot slot) {
        return new DeviceId(address(), slot);
    }
}

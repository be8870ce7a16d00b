package io.kerf.adapter.nvidia;

import static java.util.stream.Collectors.toMap;

import io.kerf.adapter.nvidia.ProfileTable.Row;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.Partition;
import io.kerf.api.device.Slot;
import io.kerf.nvml.Mig;
import io.kerf.nvml.Mig.ComputeInstance;
import io.kerf.nvml.Mig.ComputeProfile;
import io.kerf.nvml.Mig.Device;
import io.kerf.nvml.Mig.GpuInstance;
import io.kerf.nvml.Mig.GpuProfile;
import io.kerf.nvml.Mig.Placement;
import io.kerf.nvml.NvmlException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The partitions of one GPU. A partition is a GPU instance filled by one compute instance.
 *
 * <p>They are found by profile and placement, among the GPU instances. Ids are reused, and the list of MIG devices lacks
 * a GPU instance whose compute instance was never made.
 */
final class MigDevices {
    private final Mig mig;
    private final GpuProperties facts;

    private record Cut(Slot slot, GpuInstance instance) {}

    MigDevices(Mig mig, GpuProperties facts) {
        this.mig = mig;
        this.facts = facts;
    }

    List<Slot> slots() throws NvmlException {
        return cuts().stream().map(Cut::slot).toList();
    }

    Map<Integer, Slot> slotsByInstanceId() throws NvmlException {
        return cuts().stream().collect(toMap(cut -> cut.instance().id(), Cut::slot, (first, _) -> first));
    }

    List<Partition> list() throws NvmlException {
        List<Cut> cuts = cuts();
        List<Device> devices = cuts.isEmpty() ? List.of() : mig.undividedDevices();
        List<Partition> partitions = new ArrayList<>();
        for (Cut cut : cuts) {
            // A profile that lost its name to another cannot be asked for, so its partition cannot serve.
            boolean addressable = row(cut.slot())
                    .map(Row::profile)
                    .equals(Optional.of(cut.instance().profile()));
            Optional<Device> device = devices.stream()
                    .filter(each -> addressable
                            && each.gpuInstanceId() == cut.instance().id())
                    .findFirst();
            partitions.add(new Partition(cut.slot(), device.map(Device::uuid).orElse(null)));
        }
        return partitions;
    }

    /** The MIG device of a partition that must exist. */
    Device device(Slot slot) throws NvmlException, AdapterException {
        return device(existing(slot));
    }

    Partition create(Slot slot) throws NvmlException, AdapterException {
        Optional<GpuInstance> earlier = find(slot);
        if (earlier.isPresent()) {
            return complete(slot, earlier.get());
        }
        Row row = cuttable(slot);
        mig.createGpuInstance(row.profile(), freePlacement(row, slot.start()));
        try {
            GpuInstance made = existing(slot);
            fill(made);
            return new Partition(slot, device(made).uuid());
        } catch (NvmlException | AdapterException failure) {
            rollBack(slot, failure);
            throw failure;
        }
    }

    private void rollBack(Slot slot, Exception failure) throws AdapterException {
        try {
            destroy(slot);
        } catch (NvmlException e) {
            throw new AdapterException(
                    NvidiaDriver.reasonFor(e.code()),
                    "%s; a half-made partition may remain: %s".formatted(failure.getMessage(), e.getMessage()));
        }
    }

    void destroy(Slot slot) throws NvmlException, AdapterException {
        Optional<GpuInstance> instance = find(slot);
        if (instance.isEmpty()) {
            return;
        }
        requireRepartitioning();
        int id = instance.get().id();
        for (ComputeInstance compute : mig.computeInstances(id)) {
            mig.destroyComputeInstance(id, compute.id());
        }
        mig.destroyGpuInstance(id);
    }

    private Partition complete(Slot slot, GpuInstance instance) throws NvmlException, AdapterException {
        if (mig.computeInstances(instance.id()).isEmpty()) {
            fill(instance);
        }
        return new Partition(slot, device(instance).uuid());
    }

    /** Two profiles may span the instance. In an H100's 1g.20gb, the first has only 16 of the 26 multiprocessors. */
    private void fill(GpuInstance instance) throws NvmlException, AdapterException {
        ComputeProfile fullest = mig.computeProfiles(instance.id()).stream()
                .filter(profile -> profile.slices() == instance.profile().slices())
                .max(Comparator.comparingInt(ComputeProfile::multiprocessors))
                .orElseThrow(() -> new AdapterException(Reason.UNSUPPORTED, "no compute profile spans the partition"));
        mig.createComputeInstance(instance.id(), fullest);
    }

    private Device device(GpuInstance instance) throws NvmlException, AdapterException {
        return mig.undividedDevice(instance.id())
                .orElseThrow(() -> new AdapterException(
                        Reason.FAILED,
                        "GPU instance %d is not one MIG device: it is half made, or subdivided into smaller compute instances"
                                .formatted(instance.id())));
    }

    private Row cuttable(Slot slot) throws NvmlException, AdapterException {
        requireRepartitioning();
        if (!mig.mode().map(Mig.Mode::current).orElse(false)) {
            throw new AdapterException(Reason.FAILED, "MIG mode is off");
        }
        return row(slot)
                .filter(Row::cuttable)
                .orElseThrow(() -> new AdapterException(
                        Reason.UNSUPPORTED,
                        "%s can be cut only into %s"
                                .formatted(facts.name(), facts.profiles().cuttable())));
    }

    private void requireRepartitioning() throws AdapterException {
        if (!facts.canRepartition()) {
            throw new AdapterException(
                    Reason.UNSUPPORTED, facts.modeLock().orElse("%s has no MIG".formatted(facts.name())));
        }
    }

    private Placement freePlacement(Row row, int start) throws NvmlException, AdapterException {
        Placement wanted = row.placements().stream()
                .filter(placement -> placement.start() == start)
                .findFirst()
                .orElseThrow(() -> new AdapterException(
                        Reason.UNSUPPORTED, "%s can start only at %s".formatted(row.name(), row.starts())));
        for (Cut cut : cuts()) {
            Placement taken = cut.instance().placement();
            if (taken.start() < start + wanted.size() && start < taken.start() + taken.size()) {
                throw new AdapterException(Reason.BUSY, "the partition %s is in the way".formatted(cut.slot()));
            }
        }
        return wanted;
    }

    private Optional<Row> row(Slot slot) {
        return facts.profiles().named(slot.profile());
    }

    private GpuInstance existing(Slot slot) throws NvmlException, AdapterException {
        return find(slot).orElseThrow(() -> new AdapterException(Reason.FAILED, "the partition does not exist"));
    }

    private Optional<GpuInstance> find(Slot slot) throws NvmlException {
        Optional<Row> row = row(slot);
        if (row.isEmpty()) {
            return Optional.empty();
        }
        return mig.gpuInstances(row.get().profile()).stream()
                .filter(instance -> instance.placement().start() == slot.start())
                .findFirst();
    }

    private List<Cut> cuts() throws NvmlException {
        List<Row> rows = facts.profiles().rows();
        List<GpuProfile> profiles = rows.stream().map(Row::profile).toList();
        List<Cut> cuts = new ArrayList<>();
        for (GpuInstance instance : mig.gpuInstances(profiles)) {
            Row row = rows.get(profiles.indexOf(instance.profile()));
            cuts.add(new Cut(new Slot(row.name(), instance.placement().start()), instance));
        }
        cuts.sort(Comparator.comparingInt(cut -> cut.slot().start()));
        return cuts;
    }
}

package io.kerf.adapter.nvidia;

import static io.kerf.adapter.nvidia.Machine.FIRST;
import static io.kerf.adapter.nvidia.Machine.SECOND;
import static io.kerf.adapter.nvidia.Machine.assertFails;
import static io.kerf.adapter.nvidia.Machine.slot;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.kerf.adapter.nvidia.ProfileTable.Row;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.Partition;
import io.kerf.api.device.Profile;
import io.kerf.api.device.Slot;
import io.kerf.nvml.Mig.GpuProfile;
import io.kerf.nvml.NvmlDevice.Virtualization;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class PartitionsIT {
    private static final Slot SIBLING = slot("3g.40gb", 4);
    private static final Slot SLOT = slot("1g.20gb", 2);

    @TempDir
    Path host;

    @ParameterizedTest
    @ValueSource(strings = {"a30", "a100-40", "a100-80", "h100", "h200"})
    void everyOfferedSlotCanBeCutAndHasTheAdvertisedMultiprocessors(String model) throws Exception {
        try (Machine machine = new Machine(host, "--gpus " + model)) {
            machine.adapter.setPartitioned(FIRST, true);
            for (Profile profile : machine.adapter.inspect(FIRST).capabilities().profiles()) {
                for (int start : profile.starts()) {
                    Slot slot = new Slot(profile.name(), start);
                    Partition made = machine.adapter.createPartition(FIRST, slot);

                    JsonNode compute = machine.status(0).at("/instances/0/computeInstances/0");
                    assertThat(machine.slots(0)).containsExactly(slot);
                    assertThat(compute.get("sms").asInt()).as("%s", slot).isEqualTo(profile.multiprocessors());
                    assertThat(compute.get("uuid").asString()).isEqualTo(made.uuid());
                    machine.adapter.destroyPartition(FIRST, slot);
                }
            }
            assertThat(machine.calls()).containsKey("GpuInstanceDestroy");
            assertThat(machine.slots(0)).isEmpty();
        }
    }

    @Test
    void repeatingAChangeChangesNothing() throws Exception {
        try (Machine machine = withSibling()) {
            assertThat(machine.adapter.createPartition(FIRST, SLOT))
                    .isEqualTo(machine.adapter.createPartition(FIRST, SLOT));
            machine.adapter.destroyPartition(FIRST, SLOT);
            machine.adapter.destroyPartition(FIRST, SLOT);
            machine.adapter.destroyPartition(FIRST, slot("1g.10gb", SIBLING.start()));

            assertThat(machine.slots(0)).containsExactly(SIBLING);
            assertThat(machine.calls())
                    .containsEntry("GpuInstanceCreateComputeInstance", 1)
                    .containsEntry("GpuInstanceDestroy", 1);
        }
    }

    @Test
    void whicheverCallFailsACreateLeavesNothingAndARetrySucceeds() throws Exception {
        try (Machine machine = withSibling()) {
            JsonNode before = machine.status(0);
            machine.adapter.createPartition(FIRST, SLOT);
            Set<String> calls = machine.calls().keySet();
            assertThat(calls).contains("DeviceCreateGpuInstanceWithPlacement", "GpuInstanceCreateComputeInstance");

            for (String call : calls) {
                machine.adapter.destroyPartition(FIRST, SLOT);
                machine.gpusim("fail %s UNKNOWN --times 1".formatted(call));
                assertFails(Reason.FAILED, () -> machine.adapter.createPartition(FIRST, SLOT))
                        .withMessageContaining(call);
                assertThat(machine.status(0)).as(call).isEqualTo(before);
                assertThat(machine.adapter.createPartition(FIRST, SLOT).uuid()).startsWith("MIG-");
            }
        }
    }

    @Test
    void whicheverCallFailsADestroyCanBeRetried() throws Exception {
        try (Machine machine = withSibling()) {
            JsonNode before = machine.status(0);
            machine.adapter.createPartition(FIRST, SLOT);
            machine.gpusim("calls --reset");
            machine.adapter.destroyPartition(FIRST, SLOT);
            Set<String> calls = machine.calls().keySet();
            assertThat(calls).contains("ComputeInstanceDestroy", "GpuInstanceDestroy");

            for (String call : calls) {
                machine.adapter.createPartition(FIRST, SLOT);
                machine.gpusim("fail %s IN_USE --times 1".formatted(call));
                assertFails(Reason.BUSY, () -> machine.adapter.destroyPartition(FIRST, SLOT))
                        .withMessageContaining(call);
                machine.adapter.destroyPartition(FIRST, SLOT);
                assertThat(machine.status(0)).as(call).isEqualTo(before);
            }
        }
    }

    @Test
    void aHalfMadePartitionIsReportedAndCanBeCompletedOrRemoved() throws Exception {
        try (Machine machine = withSibling()) {
            machine.nvidiaSmi("mig -cgi 1g.10gb:0,1g.20gb:2");
            assertThat(machine.adapter.inspect(FIRST).partitions())
                    .startsWith(new Partition(slot("1g.10gb", 0), null), new Partition(SLOT, null));

            machine.adapter.destroyPartition(FIRST, slot("1g.10gb", 0));
            Partition completed = machine.adapter.createPartition(FIRST, SLOT);

            assertThat(completed.uuid()).startsWith("MIG-");
            assertThat(machine.adapter.inspect(FIRST).partitions()).hasSize(2).startsWith(completed);
        }
    }

    @Test
    void aRollbackThatFailsSaysSo() throws Exception {
        try (Machine machine = withSibling()) {
            machine.gpusim("fail GpuInstanceCreateComputeInstance UNKNOWN");
            machine.gpusim("fail GpuInstanceDestroy IN_USE");

            assertFails(Reason.BUSY, () -> machine.adapter.createPartition(FIRST, SLOT))
                    .withMessageContainingAll("CreateComputeInstance", "a half-made partition may remain", "IN_USE");
        }
    }

    @Test
    void aSubdividedPartitionIsReportedButNeverServedOrAltered() throws Exception {
        try (Machine machine = withSibling()) {
            Slot slot = slot("2g.20gb", 0);
            machine.nvidiaSmi("mig -cgi 2g.20gb:0");
            int id = machine.status(0).at("/instances/0/gi").asInt();
            machine.withFirstGpu(gpu -> gpu.mig()
                    .createComputeInstance(id, gpu.mig().computeProfiles(id).getFirst()));
            JsonNode before = machine.status(0);

            assertThat(machine.adapter.inspect(FIRST).partitions()).startsWith(new Partition(slot, null));
            assertFails(Reason.FAILED, () -> machine.adapter.createPartition(FIRST, slot))
                    .withMessageContaining("subdivided");
            assertThat(machine.status(0)).isEqualTo(before);
        }
    }

    @Test
    void aSlotThatCannotBeCutIsRefusedWithTheReason() throws Exception {
        try (Machine machine = withSibling()) {
            assertFails(Reason.BUSY, () -> machine.adapter.createPartition(FIRST, slot("1g.10gb", 6)))
                    .withMessage(
                            "cannot create 1g.10gb at 6 on 0000:18:00.0: the partition 3g.40gb at 4 is in the way");
            assertFails(Reason.UNSUPPORTED, () -> machine.adapter.createPartition(FIRST, slot("2g.20gb", 1)))
                    .withMessageEndingWith("2g.20gb can start only at [0, 2, 4]");
            assertFails(Reason.UNSUPPORTED, () -> machine.adapter.createPartition(FIRST, slot("1g.5gb", 0)))
                    .withMessageContaining("can be cut only into [1g.10gb, 2g.20gb,");
            assertFails(Reason.FAILED, () -> machine.adapter.createPartition(SECOND, SLOT))
                    .withMessageEndingWith("MIG mode is off");
            machine.adapter.destroyPartition(SECOND, SLOT);
        }
    }

    @Test
    void aVgpuGuestServesItsPartitionAndChangesNothing() throws Exception {
        try (Machine machine = withSibling()) {
            machine.withFirstGpu(gpu -> {
                GpuProperties real = GpuProperties.read(gpu, machine.paths);
                GpuProperties guest = altered(real, Virtualization.VGPU_GUEST, real.profiles());
                MigDevices partitions = new MigDevices(gpu.mig(), guest);

                assertThat(guest.capabilities(true).profiles()).isEmpty();
                assertThat(partitions.list()).containsExactly(partitions.create(SIBLING));
                assertThatThrownBy(() -> partitions.create(SLOT)).hasMessageContaining("vGPU");
                assertThatThrownBy(() -> partitions.destroy(SIBLING)).hasMessageContaining("vGPU");
                assertThatThrownBy(() -> new MigModeSwitch(gpu.mig(), guest, Optional.empty()).set(false))
                        .hasMessageContaining("vGPU");
            });
            assertThat(machine.slots(0)).containsExactly(SIBLING);
        }
    }

    @Test
    void aPartitionWithAllMediaEnginesIsServedButNeverCut() throws Exception {
        try (Machine machine = withSibling()) {
            machine.nvidiaSmi("mig -cgi 1g.10gb+me:0 -C");
            machine.withFirstGpu(gpu -> {
                // No simulated model has such a profile, so the +me one stands in for it.
                GpuProfile profile = new GpuProfile(20, GpuProfile.Kind.ALL_MEDIA, 1, 1, 16, 9984);
                Row row = new Row(
                        ProfileTable.name(profile, 81559), profile, gpu.mig().placements(profile));
                GpuProperties facts = altered(
                        GpuProperties.read(gpu, machine.paths), Virtualization.NONE, new ProfileTable(List.of(row)));
                MigDevices partitions = new MigDevices(gpu.mig(), facts);

                assertThat(facts.capabilities(true).profiles()).isEmpty();
                assertThat(partitions.list()).containsExactly(partitions.create(slot("1g.10gb+me.all", 0)));
                assertThatThrownBy(() -> partitions.create(slot("1g.10gb+me.all", 1)))
                        .hasMessageContaining("can be cut only into");
            });
        }
    }

    private static GpuProperties altered(GpuProperties real, Virtualization virtualization, ProfileTable profiles) {
        return new GpuProperties(
                real.uuid(),
                real.name(),
                real.architecture(),
                real.computeCapability(),
                real.memoryMiB(),
                virtualization,
                true,
                profiles,
                true);
    }

    @Test
    void aWatchedGpuIsListedAgainOnlyWhenItsPartitionsChange() throws Exception {
        try (Machine machine = withSibling()) {
            machine.adapter.newFaults(FIRST);
            List<Partition> before = machine.adapter.poll(FIRST).partitions();
            machine.gpusim("calls --reset");
            assertThat(machine.adapter.poll(FIRST).partitions()).hasSize(1).isEqualTo(before);
            assertThat(machine.calls()).doesNotContainKey("DeviceGetGpuInstances");
            // What a claim is prepared by does not rest on an announcement.
            machine.adapter.inspect(FIRST);
            assertThat(machine.calls()).containsKey("DeviceGetGpuInstances");

            machine.nvidiaSmi("mig -cgi 1g.20gb:2 -C");
            // Whichever call takes the event, the next inspection knows of it.
            assertThat(machine.adapter.newFaults(FIRST)).isEmpty();
            assertThat(machine.adapter.poll(FIRST).partitions())
                    .extracting(Partition::slot)
                    .containsExactly(SLOT, SIBLING);

            machine.nvidiaSmi("mig -dci");
            assertThat(machine.adapter.poll(FIRST).partitions())
                    .extracting(Partition::uuid)
                    .containsOnlyNulls();
        }
    }

    @Test
    void anErrorThatAnInspectionTakesFromTheQueueIsStillReported() throws Exception {
        try (Machine machine = withSibling()) {
            machine.adapter.newFaults(FIRST);
            machine.gpusim("xid 0 48");
            machine.adapter.poll(FIRST);

            assertThat(machine.adapter.newFaults(FIRST)).isNotEmpty();
            assertThat(machine.adapter.newFaults(FIRST)).isEmpty();
        }
    }

    @Test
    void whileEventsCannotBeReadThePartitionsAreListedEveryTime() throws Exception {
        try (Machine machine = withSibling()) {
            machine.adapter.newFaults(FIRST);
            machine.adapter.poll(FIRST);
            machine.nvidiaSmi("mig -cgi 1g.20gb:2 -C");
            machine.gpusim("fail EventSetWait UNKNOWN");

            assertThat(machine.adapter.poll(FIRST).partitions()).hasSize(2);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"NOT_SUPPORTED", "NO_PERMISSION"})
    void aDriverThatRefusesToTellOfMigIsAskedEveryTimeAndStillTellsOfErrors(String code) throws Exception {
        try (Machine machine = withSibling()) {
            // The first registration is the one that includes MIG's event.
            machine.gpusim("fail DeviceRegisterEvents %s --times 1".formatted(code));
            assertThat(machine.adapter.newFaults(FIRST)).isEmpty();
            assertThat(machine.adapter.poll(FIRST).partitions()).hasSize(1);

            machine.nvidiaSmi("mig -cgi 1g.20gb:2 -C");
            machine.gpusim("xid 0 48");

            assertThat(machine.adapter.poll(FIRST).partitions()).hasSize(2);
            assertThat(machine.adapter.newFaults(FIRST)).isNotEmpty();
            machine.gpusim("calls --reset");
            machine.adapter.poll(FIRST);
            assertThat(machine.calls()).containsKey("DeviceGetGpuInstances");
        }
    }

    private Machine withSibling() throws Exception {
        Machine machine = new Machine(host, "--gpus h100:2");
        machine.adapter.setPartitioned(FIRST, true);
        machine.nvidiaSmi("mig -cgi 3g.40gb:4 -C");
        machine.gpusim("calls --reset");
        return machine;
    }
}

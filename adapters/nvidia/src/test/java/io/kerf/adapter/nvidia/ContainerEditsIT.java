package io.kerf.adapter.nvidia;

import static io.kerf.adapter.nvidia.Machine.FIRST;
import static io.kerf.adapter.nvidia.Machine.SECOND;
import static io.kerf.adapter.nvidia.Machine.assertFails;
import static io.kerf.adapter.nvidia.Machine.slot;
import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.device.DeviceId;
import io.kerf.api.device.Slot;
import io.kerf.cdi.ContainerEdits;
import io.kerf.cdi.ContainerEdits.DeviceNode;
import io.kerf.cdi.ContainerEdits.Hook;
import io.kerf.cdi.ContainerEdits.Mount;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ContainerEditsIT {
    @TempDir
    Path host;

    @Test
    void anEmptyDevStillGivesEveryNode() throws Exception {
        try (Machine machine = new Machine(host, "--gpus h100:2")) {
            Files.move(machine.root.resolve("dev"), host.resolve("removed"));

            ContainerEdits edits =
                    machine.adapter.driverEdits().plus(machine.adapter.deviceEdits(DeviceId.whole(FIRST)));

            int uvm = major(machine, "nvidia-uvm");
            assertThat(edits.env()).contains("NVIDIA_VISIBLE_DEVICES=void");
            assertThat(edits.deviceNodes())
                    .containsExactlyInAnyOrder(
                            new DeviceNode("/dev/nvidiactl", 195, 255),
                            new DeviceNode("/dev/nvidia-modeset", 195, 254),
                            new DeviceNode("/dev/nvidia-uvm", uvm, 0),
                            new DeviceNode("/dev/nvidia-uvm-tools", uvm, 1),
                            new DeviceNode("/dev/nvidia1", 195, 1));
        }
    }

    @Test
    void withoutTheUvmModuleThereIsNoSpecUntilItIsLoaded() throws Exception {
        try (Machine machine = new Machine(host, "--gpus t4 --driver 535.261.03")) {
            Path devices = machine.root.resolve("proc/devices");
            String loaded = Files.readString(devices);
            Files.writeString(devices, loaded.replaceAll(".* nvidia-uvm\n", ""));

            assertFails(Reason.DRIVER_UNAVAILABLE, machine.adapter::driverEdits)
                    .withMessageContaining("modprobe nvidia-uvm");

            Files.writeString(devices, loaded);
            assertThat(machine.adapter.driverEdits().deviceNodes()).hasSize(4);
        }
    }

    @Test
    void aNameKeepsItsGpuWhenMinorsChange() throws Exception {
        try (Machine before = new Machine(host.resolve("node"), "--gpus h100:2");
                Machine after = new Machine(host.resolve("rebooted"), "--gpus h100:3")) {
            DeviceId device = DeviceId.of("gpu-0000-2a-00-0");
            String uuid = before.adapter.inspect(SECOND).uuid();
            assertThat(before.adapter.deviceEdits(device).deviceNodes())
                    .containsExactly(new DeviceNode("/dev/nvidia0", 195, 0));

            before.adapter.disconnect();
            after.gpusim("lose 0");
            Files.move(before.root, host.resolve("old"));
            Files.move(after.root, before.root);

            assertThat(before.adapter.inspect(SECOND).uuid()).isEqualTo(uuid);
            assertThat(before.adapter.deviceEdits(device).deviceNodes())
                    .containsExactly(new DeviceNode("/dev/nvidia2", 195, 2));
        }
    }

    @Test
    void aPartitionGetsItsGpuAndExactlyItsOwnTwoCapabilities() throws Exception {
        try (Machine machine = new Machine(host, "--gpus h100:2")) {
            machine.adapter.setPartitioned(FIRST, true);
            machine.adapter.createPartition(FIRST, slot("1g.10gb", 0));
            machine.adapter.createPartition(FIRST, slot("1g.10gb", 1));

            ContainerEdits edits = machine.adapter.deviceEdits(new DeviceId(FIRST, slot("1g.10gb", 1)));

            // The kernel's numbering, for the GPU whose minor is 1.
            int first = 3 + 135 + 9 * machine.status(0).at("/instances/1/gi").asInt();
            int major = major(machine, "nvidia-caps");
            assertThat(edits.deviceNodes())
                    .containsExactly(
                            new DeviceNode("/dev/nvidia1", 195, 1),
                            new DeviceNode("/dev/nvidia-caps/nvidia-cap" + first, major, first),
                            new DeviceNode("/dev/nvidia-caps/nvidia-cap" + (first + 1), major, first + 1));
        }
    }

    @Test
    void aPartitionThatIsMissingHalfMadeOrUnlistedGetsNoSpec() throws Exception {
        try (Machine machine = new Machine(host, "--gpus h100")) {
            DeviceId device = new DeviceId(FIRST, slot("1g.10gb", 0));
            machine.adapter.setPartitioned(FIRST, true);
            assertFails(Reason.FAILED, () -> machine.adapter.deviceEdits(device))
                    .withMessageEndingWith("does not exist");

            machine.nvidiaSmi("mig -cgi 1g.10gb:0");
            assertFails(Reason.FAILED, () -> machine.adapter.deviceEdits(device))
                    .withMessageContaining("half made");

            machine.adapter.createPartition(FIRST, device.slot());
            Files.writeString(machine.root.resolve("proc/driver/nvidia-caps/mig-minors"), "config 1\nmonitor 2\n");
            assertFails(Reason.DRIVER_UNAVAILABLE, () -> machine.adapter.deviceEdits(device))
                    .withMessageContaining("mig-minors does not list gpu1/gi");
        }
    }

    @Test
    void onlyAWholeGpuGetsItsGraphicsNodes() throws Exception {
        try (Machine machine = new Machine(host, "--gpus h100")) {
            Path render = machine.root
                    .resolve("sys/bus/pci/devices/0000:18:00.0")
                    .toRealPath()
                    .resolve("drm/renderD129");
            Files.writeString(Files.createDirectories(render).resolve("dev"), "226:129\n");
            DeviceNode node = new DeviceNode("/dev/dri/renderD129", 226, 129);
            assertThat(machine.adapter.deviceEdits(DeviceId.whole(FIRST)).deviceNodes())
                    .contains(node, new DeviceNode("/dev/dri/by-path/pci-0000:18:00.0-render", 226, 129));

            machine.adapter.setPartitioned(FIRST, true);
            Slot slot =
                    machine.adapter.createPartition(FIRST, slot("1g.10gb", 0)).slot();
            assertThat(machine.adapter.deviceEdits(new DeviceId(FIRST, slot)).deviceNodes())
                    .doesNotContain(node);
        }
    }

    @Test
    void everyMountIsAHostPathAndTheToolkitIsLookedForEachTime() throws Exception {
        try (Machine machine = new Machine(host, "--gpus t4 --driver 580.105.08")) {
            ContainerEdits bare = machine.adapter.driverEdits();
            machine.gpusim("toolkit on");
            ContainerEdits hooked = machine.adapter.driverEdits();
            machine.gpusim("toolkit off");

            assertThat(machine.adapter.driverEdits()).isEqualTo(bare);
            assertThat(bare.hooks()).isEmpty();
            assertThat(bare.mounts())
                    .extracting(Mount::containerPath)
                    .contains(
                            "/usr/bin/nvidia-smi",
                            "/usr/lib64/libnvidia-nvvm.so.4",
                            "/usr/lib64/vdpau/libvdpau_nvidia.so.1",
                            "/lib/firmware/nvidia/580.105.08/gsp_tu10x.bin");
            assertThat(hooked.hooks())
                    .extracting(Hook::path)
                    .containsOnly("/run/nvidia/driver/usr/bin/nvidia-cdi-hook");
            assertThat(bare.plus(hooked).mounts())
                    .allSatisfy(mount ->
                            assertThat(Path.of(host + mount.hostPath())).isRegularFile());
        }
    }

    private static int major(Machine machine, String name) throws IOException {
        return Files.readAllLines(machine.root.resolve("proc/devices")).stream()
                .filter(line -> line.endsWith(" " + name))
                .map(line -> Integer.parseInt(line.replace(name, "").strip()))
                .findFirst()
                .orElseThrow();
    }
}

package io.kerf.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.kerf.doctor.Machine.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DoctorIT {
    @TempDir
    Path folder;

    @Test
    void itTellsAllOfAHealthyNodeAndChangesNothing() throws IOException {
        Machine machine = Machine.init(folder, "--gpus", "h100:2,metax:1,mi300x:1,radeon:1", "--toolkit");
        machine.smi("-i", "0", "-mig", "1");
        machine.smi("mig", "-i", "0", "-cgi", "1g.10gb", "-C");
        // Were it started, it would show in the tree.
        Path mps = machine.root().resolve("usr/bin/nvidia-cuda-mps-control");
        Files.delete(mps);
        Files.writeString(mps, "#!/bin/sh\n: >\"$0.ran\"\n");
        assertThat(mps.toFile().setExecutable(true)).isTrue();
        machine.gpusim("calls", "--reset");
        String hardware = machine.gpusim("status");
        Map<Path, Object> files = machine.tree();

        Run run = machine.doctor("--offers=Whole,MIG,TimeSlicing");

        assertThat(machine.tree()).isEqualTo(files);
        assertThat(machine.gpusim("status")).isEqualTo(hardware);
        assertThat(machine.calls())
                .contains("DeviceGetMigMode", "mxSmlGetDeviceState")
                .allMatch(
                        call -> call.matches("(mxSml)?Init.*|(mxSml|System|Device|GpuInstance|ComputeInstance)Get.*"));
        assertThat(run.status()).as(run.out()).isZero();
        assertThat(run.out().replaceAll(" +", " "))
                .containsSubsequence(
                        "Kerf doctor 0.",
                        "ok nvidia module is loaded, in version 580.105.08",
                        "model NVIDIA H100 80GB HBM3, Hopper, 81559 MiB",
                        "partition 1g.10gb at 6, MIG-",
                        "model MXC500",
                        "model AMD Instinct MI300X OAM, gfx942, 196592 MiB",
                        "resource gpu.deckhouse.io/gpu-3g40gb",
                        "resource gpu.deckhouse.io/gpu-ts-percent",
                        "resource nvidia.com/gpu",
                        "resource gpu.deckhouse.io/amd-memory",
                        "mig-0000-2a-00-0-3g40gb-at4",
                        "device /dev/nvidia-uvm ",
                        "hook /usr/bin/nvidia-cdi-hook update-ldcache",
                        "with mig-0000-18-00-0-1g10gb-at6",
                        "device /dev/nvidia-caps/nvidia-cap",
                        "device /dev/mxcd",
                        "no problem found")
                .as("what the fixed partition overlaps")
                .doesNotContain("mig-0000-18-00-0-3g40gb-at4");
        assertThat(run.out()).contains("/dev/kfd", "has 4 GPUs").doesNotContain("0000:44:00.0");
        assertThat(machine.doctor("--offers=Whole,MIG,TimeSlicing")).isEqualTo(run);
    }

    @ParameterizedTest
    @ValueSource(strings = {"--toolkit", "--vm"})
    void itRunsAKernelOnEachDeviceThroughTheSpecsFiles(String option) throws IOException {
        Machine machine = Machine.init(folder, "--gpus", "h100:1,t4:1,metax:1", option);
        machine.smi("-i", "0", "-mig", "1");
        machine.smi("mig", "-i", "0", "-cgi", "1g.10gb", "-C");
        String hardware = machine.gpusim("status");
        Map<Path, Object> files = machine.tree();

        Run run = machine.doctor("--cuda");

        assertThat(run.status()).as(run.out()).isZero();
        assertThat(run.out().substring(run.out().indexOf("\nCUDA\n")).replaceAll("\\s+", " "))
                .containsSubsequence(
                        "mig-0000-18-00-0-1g10gb-at6 ok devices CUDA 13.0 sees only MIG-",
                        "CUDA sees 9984 MiB",
                        "ok kernel",
                        "gpu-0000-2a-00-0 ok devices CUDA 13.0 sees only GPU-",
                        "ok kernel",
                        "ok libraries",
                        "libnvidia-ptxjitcompiler.so.580.105.08");
        assertThat(machine.tree()).isEqualTo(files);
        assertThat(machine.gpusim("status")).isEqualTo(hardware);
    }

    @Test
    void cudaMaySeeMoreUnifiedMemoryThanIsPublished() throws IOException {
        Run run = Machine.init(folder, "--gpus", "gb10").doctor("--cuda");

        assertThat(run.status()).as(run.out()).isZero();
        assertThat(run.out().replaceAll("\\s+", " "))
                .contains("ok memory CUDA sees the machine's 122570 MiB, of which Kerf publishes 102141 MiB");
    }

    @Test
    void aCudaCallThatFailsIsNamedWithItsError() throws IOException {
        Machine machine = Machine.init(folder, "--gpus", "t4:2");
        machine.smi("-i", "0", "-c", "PROHIBITED");
        Files.delete(machine.root().resolve("usr/lib/x86_64-linux-gnu/libnvidia-ptxjitcompiler.so.580.105.08"));

        Run run = machine.doctor("--cuda");

        assertThat(run.status()).isOne();
        assertThat(run.out())
                .containsSubsequence(
                        "compute mode  PROHIBITED",
                        "2 problems:",
                        "gpu-0000-18-00-0: cuInit failed with CUDA_ERROR_DEVICE_UNAVAILABLE (46)",
                        "gpu-0000-2a-00-0: cuModuleLoadData failed with CUDA_ERROR_JIT_COMPILER_NOT_FOUND (221)");
    }

    @Test
    void aSickCardIsNamedAndTheOthersAreStillShown() throws IOException {
        Machine machine = Machine.init(folder, "--gpus", "a30:4");
        machine.gpusim("lose", "0");
        machine.gpusim("pci", "3", "boot", "vfio-pci");

        Run run = machine.doctor("--gates=none", "--kubernetes=v1.35.2-eks-1", "--exclude-cards=3a:00.0");

        assertThat(run.status()).isOne();
        assertThat(run.out())
                .containsSubsequence(
                        "HardwareHealthy=False (CardLost)",
                        "Managed=False (Excluded)",
                        "DriverReady=True (KeptForPassthrough)",
                        "Kubernetes 1.35.2",
                        "only with the feature gate DRAPartitionableDevices",
                        "with gpu-0000-2a-00-0",
                        "1 problem:",
                        "GPU 0000:18:00.0")
                .doesNotContain("mig-0000", "gpu-0000-18-00-0", "gpu-0000-3a-00-0");
    }

    @Test
    void aDriverThatHangsIsGivenUpOn() throws IOException {
        Machine machine = Machine.init(folder, "--gpus", "t4:2");
        machine.gpusim("hang", "Init");

        Run run = machine.doctor("--timeout=1");

        assertThat(run.status()).isOne();
        assertThat(run.out())
                .containsSubsequence(
                        "is loaded, in version",
                        "2 problems:",
                        "0000:18:00.0 does not answer",
                        "0000:2a:00.0 does not answer");
    }

    @Test
    void aDriverThatIsNotLoadedIsNotOpened() throws IOException {
        Machine machine = Machine.init(folder, "--gpus", "t4:1");
        machine.gpusim("driver", "unload");
        machine.gpusim("iommu", "off");

        Run run = machine.doctor("--driver-root=/run/nvidia/driver", "--expect-passthrough", "--cuda");

        assertThat(machine.calls()).isEmpty();
        assertThat(run.status()).isOne();
        assertThat(run.out())
                .containsSubsequence(
                        "10de:1eb8",
                        "Result",
                        "set node.driverRoot=/\n",
                        "modprobe nvidia",
                        "needs an IOMMU",
                        "no CUDA call was made");
    }

    @Test
    void aMachineWithoutCardsHasAProblem() throws IOException {
        Run run = Machine.init(folder, "--gpus", "none").doctor();

        assertThat(run.status()).isOne();
        assertThat(run.out()).contains("the PCI bus has no nvidia or metax or amd GPU");
    }
}

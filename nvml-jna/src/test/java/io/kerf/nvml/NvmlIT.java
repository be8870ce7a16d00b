package io.kerf.nvml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import io.kerf.nvml.Mig.ComputeInstance;
import io.kerf.nvml.Mig.ComputeProfile;
import io.kerf.nvml.Mig.GpuInstance;
import io.kerf.nvml.Mig.GpuProfile;
import io.kerf.nvml.Mig.Placement;
import io.kerf.nvml.NvmlDevice.Architecture;
import io.kerf.nvml.NvmlDevice.ComputeCapability;
import io.kerf.nvml.NvmlDevice.NvLink;
import io.kerf.nvml.NvmlDevice.Virtualization;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class NvmlIT {
    private static final Path GPUSIM = Programs.folder("gpusim.home").resolve("bin/gpusim");
    private static final String H100 = "0000:18:00.0";
    private static final String T4 = "0000:2a:00.0";

    @TempDir
    Path root;

    private NvmlSession session;

    @BeforeEach
    void createMachine() throws IOException {
        Programs.run(GPUSIM, "init", root, "--gpus", "h100:1,t4:1", "--driver", "570.148.08");
        session = new NvmlSession(() -> root.resolve("usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1"));
    }

    @AfterEach
    void shutDown() throws IOException {
        gpusim("clear");
        session.shutdown();
    }

    @Test
    void describesAGpu() throws Exception {
        try (Nvml nvml = session.lease()) {
            NvmlDevice gpu = nvml.gpu(H100).orElseThrow();

            assertThat(nvml.driverVersion()).isEqualTo("570.148.08");
            assertThat(Programs.run(root.resolve("usr/bin/nvidia-smi"), "-L"))
                    .startsWith("GPU 0: %s (UUID: %s)".formatted(gpu.name(), gpu.uuid()));
            assertThat(gpu.minor()).isEqualTo(1);
            assertThat(gpu.memoryBytes()).hasValue(81559L << 20);
            assertThat(gpu.architecture()).isEqualTo(Architecture.HOPPER);
            assertThat(gpu.computeCapability()).isEqualTo(new ComputeCapability(9, 0));
            assertThat(gpu.virtualization()).isEqualTo(Virtualization.NONE);
            assertThat(gpu.nvLinks()).hasSize(18).containsOnly(new NvLink.ToSwitch());
        }
    }

    @Test
    void whatIsNotThereIsEmpty() throws Exception {
        gpusim("fail", "DeviceGetMemoryInfo", "NOT_SUPPORTED");
        try (Nvml nvml = session.lease()) {
            NvmlDevice gpu = nvml.gpu(T4).orElseThrow();

            assertThat(nvml.gpu("0000:77:00.0")).isEmpty();
            assertThat(gpu.mig().mode()).isEmpty();
            assertThat(gpu.mig().gpuProfiles()).isEmpty();
            assertThat(gpu.nvLinks()).isEmpty();
            assertThat(gpu.memoryBytes()).isEmpty();
        }
    }

    @Test
    void makesAndRemovesAMigDevice() throws Exception {
        try (Nvml nvml = session.lease()) {
            Mig mig = nvml.gpu(H100).orElseThrow().mig();
            assertThat(mig.requestMode(true)).isEqualTo(ReturnCode.SUCCESS);
            GpuProfile profile = mig.gpuProfiles().get(2);
            assertThat(profile).isEqualTo(new GpuProfile(9, GpuProfile.Kind.PLAIN, 3, 2, 60, 40448));
            assertThat(mig.placements(profile)).containsExactly(new Placement(0, 4), new Placement(4, 4));

            mig.createGpuInstance(profile, new Placement(4, 4));
            GpuInstance instance = mig.gpuInstances(profile).getFirst();
            ComputeProfile whole = mig.computeProfiles(instance.id()).getLast();
            mig.createComputeInstance(instance.id(), whole);

            assertThat(instance.placement()).isEqualTo(new Placement(4, 4));
            assertThat(mig.computeInstances(instance.id())).containsExactly(new ComputeInstance(0, whole));
            assertThat(mig.devices()).singleElement().satisfies(device -> {
                assertThat(device.gpuInstanceId()).isEqualTo(instance.id());
                assertThat(device.uuid()).startsWith("MIG-");
            });

            assertThat(mig.undividedDevices()).isEqualTo(mig.devices());
            assertThat(mig.undividedDevice(instance.id()))
                    .contains(mig.devices().getFirst());
            assertThat(mig.undividedDevice(instance.id() + 1)).isEmpty();

            mig.destroyComputeInstance(instance.id(), 0);
            mig.destroyGpuInstance(instance.id());
            assertThat(mig.gpuInstances(profile)).isEmpty();
        }
    }

    @Test
    void aFailureNamesItsCallAndCode() throws Exception {
        gpusim("fail", "DeviceGetName", "GPU_IS_LOST");
        try (Nvml nvml = session.lease()) {
            assertThatExceptionOfType(NvmlException.class)
                    .isThrownBy(nvml.gpu(H100).orElseThrow()::name)
                    .withMessageEndingWith("(nvmlDeviceGetName returned GPU_IS_LOST, code 15)");
        }
    }

    @Test
    void leasesShareOneInitialisationAndAFailedOneIsTriedAgain() throws Exception {
        gpusim("fail", "InitWithFlags", "DRIVER_NOT_LOADED", "--times", "1");
        assertThatExceptionOfType(NvmlException.class)
                .isThrownBy(session::lease)
                .withMessageContaining("kernel module is not loaded");

        session.lease().close();
        session.lease().close();

        assertThat(calls("InitWithFlags")).isEqualTo(2);
        assertThat(calls("Shutdown")).isZero();
    }

    @Test
    void aShutdownUnloadsTheLibraryAndLaterCallsFailCleanly() throws Exception {
        Nvml nvml = session.lease();
        NvmlDevice gpu = nvml.gpu(H100).orElseThrow();
        nvml.close();
        nvml.close();
        assertThat(libraryIsMapped()).isTrue();

        session.shutdown();

        assertThat(libraryIsMapped()).isFalse();
        assertThat(calls("Shutdown")).isOne();
        assertThatExceptionOfType(NvmlException.class).isThrownBy(gpu::uuid).withMessageContaining("UNINITIALIZED");
    }

    @Test
    void aShutdownThatFailedIsMadeUpForByTheNext() throws Exception {
        session.lease().close();
        gpusim("fail", "Shutdown", "UNKNOWN");
        session.shutdown();
        assertThat(libraryIsMapped()).isTrue();
        gpusim("clear");

        session.lease().close();
        session.shutdown();

        assertThat(libraryIsMapped()).isFalse();
        gpusim("driver", "unload");
    }

    @Test
    void aHungCallBlocksNeitherOtherGpusNorAShutdownAndSurvivesIt() throws Exception {
        gpusim("hang", "DeviceGetName", "--gpu", "0");
        FutureTask<String> hung = new FutureTask<>(() -> name(H100));
        Thread.ofPlatform().daemon().start(hung);
        await().until(() -> calls("DeviceGetName") == 1);

        assertThat(name(T4)).isEqualTo("Tesla T4");
        session.shutdown();
        assertThat(name(T4)).isEqualTo("Tesla T4");
        session.shutdown();
        assertThat(hung).isNotDone();
        assertThat(calls("InitWithFlags") - calls("Shutdown")).isOne();

        gpusim("clear");
        assertThat(hung.get()).isEqualTo("NVIDIA H100 80GB HBM3");
        assertThat(calls("Shutdown")).isEqualTo(calls("InitWithFlags"));
        assertThat(libraryIsMapped()).isFalse();
    }

    private String name(String busId) throws NvmlException {
        try (Nvml nvml = session.lease()) {
            return nvml.gpu(busId).orElseThrow().name();
        }
    }

    private boolean libraryIsMapped() throws IOException {
        return Files.readString(Path.of("/proc/self/maps")).contains(root.getFileName() + "/usr/lib");
    }

    private int calls(String name) throws IOException {
        Matcher count = Pattern.compile("\"%s\": (\\d+)".formatted(name)).matcher(gpusim("calls"));
        assertThat(count.find()).isTrue();
        return Integer.parseInt(count.group(1));
    }

    private String gpusim(String... words) throws IOException {
        return Programs.run(Stream.concat(Stream.of(GPUSIM, "--root", root), Stream.of(words))
                .toArray());
    }
}
